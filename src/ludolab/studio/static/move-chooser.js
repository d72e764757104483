// Lets a person choose a move, one click at a time, from the server's tree of legal moves. A choice is a spot on
// the board, a card on the table, or else a button.

import { bringIntoView, button, make, percent } from "./dom.js";

const MOST_PREVIEWED_BUTTONS = 16; // the others show their previews when they are pointed at
const MOST_LINES_ON_A_BUTTON = 2;

const actionsOf = (choice) => (choice.next ? choice.next.flatMap(actionsOf) : [choice.action]);

export class MoveChooser {
  path = []; // the choices made so far
  chances = null; // by action, once the expert has given a hint

  constructor(board, overlay, previews, prompt) {
    Object.assign(this, { board, overlay, previews, prompt });
  }

  offer(title, choices, play) {
    const [only] = choices;
    if (choices.length === 1 && only.next && only.cell === null)
      return this.offer(`${title} › ${only.label}`, only.next, play);
    if (choices !== this.choices) Object.assign(this, { path: [], chances: null });
    Object.assign(this, { title, choices, play });
    this.show();
  }

  clear() {
    for (const spot of this.board.panels.root.querySelectorAll(".spot")) spot.remove();
    this.overlay.layer.replaceChildren();
    this.stopExplaining();
  }

  stopExplaining() {
    this.explained = null;
    this.board.highlight([]);
    Tip.hide();
  }

  back() {
    if (this.path.pop()) this.show();
  }

  showChances(hint) {
    this.chances = new Map(hint.map(({ action, value }) => [action, value]));
    this.show();
  }

  pick(choice, path = this.path) {
    this.overlay.root.closest(".screen").focus({ preventScroll: true }); // what was clicked is about to go
    if (!choice.next) return this.play(choice.action);
    this.path = [...path, choice];
    this.show();
  }

  show() {
    this.clear();
    const { path } = this;
    const open = path.at(-1)?.next ?? this.choices;
    // The other units stay clickable under the targets, so that changing one's mind takes one click.
    for (const choice of path.length ? this.choices : []) {
      const isFree = ![...open, ...path].some(({ cell, face }) => cell === choice.cell && face === choice.face);
      if (choice.next && isFree) this.place(choice, [], () => this.pick(choice, []));
    }
    for (const choice of path) {
      if (!open.some(({ face }) => face && face === choice.face)) this.place(choice, ["chosen"], () => this.back());
    }
    const placed = open.filter((choice) => this.place(choice, ["open", choice.role], () => this.pick(choice)));
    // A target on the unit's own cell is easy to overlook, so it is a button too.
    const here = placed.filter(({ cell }) => cell !== null && cell === path[0]?.cell);
    const buttons = open.filter((choice) => !placed.includes(choice));
    this.prompt(
      make("strong", {}, [this.title, ...path.map((choice) => choice.label)].join(" › ")),
      ...this.key(placed),
      ...here.map((choice) => this.button(choice, path.length > 1 ? "Without moving" : `${choice.asks} here`, true)),
      ...buttons.map((choice, index) => this.button(choice, choice.label, index < MOST_PREVIEWED_BUTTONS)),
      ...(path.length ? [button("Back", () => this.back(), { className: "quiet" })] : []),
    );
    this.overlay.bringIntoView(".chosen, .open");
    bringIntoView(this.board.panels.root, ".open");
  }

  // Says what the marks on the table mean.
  key(placed) {
    if (!placed.length) return [];
    const onlyActors = placed.every(({ asks }) => !asks);
    const what = placed[0].cell === null ? "card" : onlyActors ? "piece" : "cell";
    const marks = [...Map.groupBy(placed, ({ role }) => role)].map(([role, choices]) => {
      const meanings = [...new Set(choices.map(({ asks }) => asks))].filter(Boolean).join(", ");
      return make("span", { className: `key ${role} on-${what}` }, meanings);
    });
    return [make("span", {}, `Click a marked ${what}${onlyActors ? "." : ":"}`), ...marks.filter((mark) => mark.textContent)];
  }

  // Puts a choice on its cell or its card. Returns whether it has one.
  place(choice, classes, onclick) {
    const target = choice.cell === null ? this.board.panels.faceOf(choice.face) : null;
    if (choice.cell === null && !target) return false;
    const isOpen = classes.includes("open");
    const spot = make("button", { className: ["spot", ...classes].join(" "), ariaLabel: choice.label, tabIndex: isOpen - 1 });
    if (isOpen) spot.append(...this.chance(choice));
    if (target) target.append(spot);
    else this.overlay.layer.append(this.overlay.place(spot, choice.cell));
    const details = () => (target ? target.details() : this.board.details(choice.cell));
    this.listen(spot, onclick, isOpen ? choice : null, details);
    return true;
  }

  button(choice, label, isPreviewed) {
    const made = make("button", { className: `open choice ${choice.role}`, ariaLabel: label }, make("b", {}, label));
    made.append(...this.chance(choice));
    if (isPreviewed && !choice.next)
      this.previews.lines(choice.action).then((lines) => {
        made.append(...lines.slice(0, MOST_LINES_ON_A_BUTTON));
        made.classList.toggle("shortened", lines.length > MOST_LINES_ON_A_BUTTON);
      });
    this.listen(made, () => this.pick(choice), choice, () => []);
    return made;
  }

  // Pointing at an open choice shows its preview. So does a first tap, unless the preview is in view already.
  listen(target, onclick, choice, details) {
    const explain = async (...advice) => {
      const explained = (this.explained = {});
      const [action] = choice && (choice.asks || !choice.next) ? actionsOf(choice) : [];
      if (choice?.next) advice.push("This is one way to go on. You choose the rest next.");
      const preview = action === undefined ? [] : [await this.previews.box(action, ...advice)];
      const cells = preview.length ? (await this.previews.get(action))?.cells : null;
      if (this.explained !== explained) return;
      Tip.show(target.getBoundingClientRect(), ...preview, ...details());
      this.board.highlight(cells ?? []);
    };
    target.onpointerenter = (event) => event.pointerType === "touch" || explain();
    target.onpointerleave = (event) => event.pointerType === "touch" || this.stopExplaining();
    target.onfocus = () => target.matches(":focus-visible") && explain();
    target.onclick = (event) => {
      const isPreviewed = target.matches(":has(.effect):not(.shortened)");
      if (event.pointerType === "touch" && choice && !choice.next && !isPreviewed) {
        const isConfirmed = this.tapped === target;
        this.tapped = target;
        return isConfirmed ? onclick() : explain("Tap again to play it.");
      }
      if (event.detail < 2) onclick(); // the second click of a double click would land on the next move
    };
  }

  // The best chance of winning among the moves that begin with a choice.
  chance(choice) {
    if (!this.chances) return [];
    const best = Math.max(...actionsOf(choice).map((action) => this.chances.get(action)));
    const isBest = best === Math.max(...this.chances.values());
    return [make("span", { className: isBest ? "chance best" : "chance" }, percent(best))];
  }
}
