// Lets a person choose a move, one click at a time, from the server's tree of legal moves.

import { button, make } from "./dom.js";

const onBoard = (choice) => choice.cell !== null;

export class MoveChooser {
  constructor(overlay, prompt) {
    Object.assign(this, { overlay, prompt, path: [] });
  }

  offer(title, choices, play) {
    const [only] = choices;
    if (choices.length === 1 && only.next && !onBoard(only))
      return this.offer(`${title} › ${only.label}`, only.next, play);
    Object.assign(this, { title, choices, play, path: [] });
    this.show();
  }

  clear() {
    this.path = [];
    this.overlay.layer.replaceChildren();
  }

  back() {
    if (this.path.pop()) this.show();
  }

  pick(choice, path = this.path) {
    this.overlay.root.closest(".screen").focus({ preventScroll: true }); // the button is about to go
    if (!choice.next) return this.play(choice.action);
    this.path = [...path, choice];
    this.show();
  }

  show() {
    const { path, overlay } = this;
    const open = path.at(-1)?.next ?? this.choices;
    const spot = ({ label, detail, cell }, className, onclick, tabIndex = -1) => {
      const title = `${label}\n${detail}`.trim();
      return overlay.place(button("", onclick, { className, tabIndex, title, ariaLabel: label }), cell);
    };
    const role = (choice) => (path.length || !choice.next ? "target" : "actor");
    // The other units stay clickable under the targets, so that changing one's mind takes one click.
    const others = path.length ? this.choices.filter((choice) => choice.next && choice !== path[0]) : [];
    overlay.layer.replaceChildren(
      ...others.filter(onBoard).map((choice) => spot(choice, "spot", () => this.pick(choice, []))),
      ...path.filter(onBoard).map((choice) => spot(choice, "spot chosen", () => this.back())),
      ...open.filter(onBoard).map((choice) => spot(choice, `spot open ${role(choice)}`, () => this.pick(choice), 0)),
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
