// Walks the server's tree of legal moves, one click at a time: on the board where a choice has a cell.

import { button, make } from "./dom.js";

export class Chooser {
  constructor(field, prompt) {
    Object.assign(this, { field, prompt, path: [] });
  }

  offer(title, choices, play) {
    Object.assign(this, { title, choices, play, path: [] });
    this.show();
  }

  clear() {
    this.path = [];
    this.field.layer.replaceChildren();
  }

  back() {
    if (this.path.pop()) this.show();
  }

  pick(choice, path = this.path) {
    this.field.root.closest(".screen").focus({ preventScroll: true }); // the button is about to go
    if (!choice.next) return this.play(choice.action);
    this.path = [...path, choice];
    this.show();
  }

  show() {
    const { path, field } = this;
    const open = path.at(-1)?.next ?? this.choices;
    const onBoard = (choice) => choice.cell !== null;
    const spot = ({ label, detail, cell }, className, onclick) =>
      field.place(button("", onclick, { className, ariaLabel: label, title: `${label}\n${detail}`.trim() }), cell);
    // The other units stay clickable under the targets, so that changing one's mind takes one click.
    const others = path.length
      ? this.choices.filter((choice) => onBoard(choice) && choice.next && choice !== path[0])
      : [];
    field.layer.replaceChildren(
      ...others.map((choice) =>
        Object.assign(
          spot(choice, "spot", () => this.pick(choice, [])),
          { tabIndex: -1 },
        ),
      ),
      ...path.filter(onBoard).map((choice) =>
        Object.assign(
          spot(choice, "spot chosen", () => this.back()),
          { tabIndex: -1 },
        ),
      ),
      ...open
        .filter(onBoard)
        .map((choice) =>
          spot(choice, `spot open ${path.length || !choice.next ? "target" : "actor"}`, () => this.pick(choice)),
        ),
    );
    const hint = open.some(onBoard) ? [make("span", {}, "Choose on the board")] : [];
    this.prompt(
      make("strong", {}, [this.title, ...path.map((choice) => choice.label)].join(" › ")),
      ...hint,
      ...open
        .filter((choice) => !onBoard(choice))
        .map((choice) => button(choice.label, () => this.pick(choice), { className: "open" })),
      ...(path.length ? [button("Back", () => this.back(), { className: "quiet" })] : []),
    );
  }
}
