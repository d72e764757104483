// A game in play: the reports' replay player, which asks the server for a new frame when it runs out.

import { Chooser } from "./chooser.js";
import { button, make } from "./dom.js";
import { Field } from "./field.js";
import { Keyboard } from "./keyboard.js";
import { drop, get, post, sleep } from "./server.js";

const PERSON = "human";
const TICK_MILLISECONDS = 40;
const TURN_MILLISECONDS = 350;
const SLOW_MILLISECONDS = 700; // after this, say what the agent is doing

export class LiveGame extends Player {
  // `host` has fired(lines), showLine(line), complain(error), restart() and, if there is one, nextLevel().
  constructor(root, sitting, host) {
    super(root, { header: sitting.header, frames: [sitting.position.frame] });
    Object.assign(this, { sitting, host, position: sitting.position, path: `sittings/${sitting.id}` });
    this.people = sitting.players.flatMap((name, seat) => (name === PERSON ? [seat] : []));
    this.keyboard = new Keyboard(sitting.inTurns ? [] : this.people);
    this.screen = root.querySelector(".screen");
    this.chooser = new Chooser(new Field(this.board, sitting.cells), (...parts) => this.prompt(...parts));
    root.querySelector(".zoom").hidden = sitting.inTurns;
    root.querySelector("#keys").textContent = sitting.inTurns
      ? "The arrows or Tab go from choice to choice, Enter takes one, and Escape goes back."
      : `${this.keyboard.help}P pauses, R restarts, + and − zoom.`;
    root.querySelector(".download").href = `/api/${this.path}/replay`;
    root.onkeydown = (event) => this.onKey(event);
    this.screen.onkeyup = (event) => this.keyboard.release(event);
    this.screen.onblur = ({ relatedTarget }) =>
      this.isByKeyboard && relatedTarget !== this.control("play") && this.pause();
    this.control("play").onclick = () => this.toggle();
    this.control("forward").onclick = () => (this.pause(), this.advance());
    this.pause();
    if (sitting.inTurns && this.people.length) this.play();
  }

  get isByKeyboard() {
    return this.keyboard.hands.size > 0;
  }

  get isAtEnd() {
    return this.tick === this.last;
  }

  get isWaiting() {
    return this.isAtEnd && (this.position.over || this.position.choices !== null);
  }

  close() {
    this.request = null;
    this.isClosed = true;
    drop(this.path);
  }

  toggle() {
    if (this.request) return this.pause();
    if (this.isAtEnd && this.position.over) this.seek(0);
    this.play();
  }

  // `request` is whatever identifies the present run, as in Player, and null while paused.
  async play() {
    if (this.isByKeyboard) this.screen.focus({ preventScroll: true });
    if (this.request) return;
    const run = (this.request = {});
    this.control("play").textContent = "Pause";
    this.showPrompt();
    let due = performance.now();
    while (this.request === run && !this.isWaiting) {
      const speed = Number(this.control("speed").value);
      const isHeldUp = !speed && this.isByKeyboard && this.isAtEnd && !this.keyboard.hasTaps;
      due = Math.max(
        due + (this.sitting.inTurns ? TURN_MILLISECONDS : TICK_MILLISECONDS) / (speed || 1),
        performance.now() - TICK_MILLISECONDS,
      );
      await sleep(due - performance.now());
      if (this.request === run && !isHeldUp) await this.advance();
    }
    if (this.request === run) this.pause();
  }

  pause() {
    this.request = null;
    this.keyboard.releaseAll();
    this.control("play").textContent = "Play";
    this.showPrompt();
  }

  // Goes on by one tick: through what has been played, and then into what has not.
  async advance(chosen = null) {
    if (!this.isAtEnd) return this.seek(this.tick + 1);
    if (this.isStepping || (this.isWaiting && chosen === null)) return;
    const actions = this.sitting.players.map((_, seat) => chosen ?? this.keyboard.take(seat));
    const explain = setInterval(() => this.showDoing(), SLOW_MILLISECONDS);
    this.isStepping = true;
    try {
      const position = await post(`${this.path}/step`, actions);
      if (this.isClosed) return;
      const wasAtEnd = this.isAtEnd;
      this.position = position;
      this.add(position.frame);
      this.seek(wasAtEnd ? this.last : this.tick);
    } catch (error) {
      if (this.isClosed) return;
      this.pause();
      this.host.complain(error);
    } finally {
      clearInterval(explain);
      this.isStepping = false;
    }
  }

  async showDoing() {
    const doing = await get(`${this.path}/doing`).catch(() => "");
    if (this.isStepping && !this.isClosed) this.prompt(make("span", {}, `${doing || "Getting the agent ready"}…`));
  }

  seek(tick) {
    super.seek(tick);
    if (!this.sitting) return; // Player's constructor seeks too
    this.host.fired(this.scene.fired.map(([rule]) => this.board.header.rules[rule].line));
    this.showPrompt();
  }

  firing(rule, times) {
    const item = super.firing(rule, times);
    const { line } = this.board.header.rules[rule];
    item.firstChild.replaceWith(button(`line ${line}`, () => this.host.showLine(line), { className: "quiet" }));
    return item;
  }

  showPrompt() {
    const { over, mover, choices } = this.position;
    const hadFocus = this.root.contains(document.activeElement) && !document.activeElement.closest(".controls, .fired");
    if (hadFocus) this.screen.focus({ preventScroll: true });
    this.chooser.clear();
    if (!this.isAtEnd) {
      this.prompt(
        make("span", {}, "Looking back."),
        button("Return to the present", () => (this.pause(), this.seek(this.last)), { className: "quiet" }),
      );
    } else if (over) {
      this.showEnding();
    } else if (choices) {
      const play = (action) => this.advance(action).then(() => this.play());
      this.chooser.offer(`Player ${mover + 1}, your move`, choices, play);
    } else if (!this.request) {
      const start = this.isByKeyboard ? "Click the board and press a key" : "Press Play";
      this.prompt(make("span", {}, `${start} to ${this.tick ? "go on" : "start"}.`));
    } else {
      this.prompt(
        make("span", {}, mover === null ? "" : `Player ${mover + 1} (${this.sitting.players[mover]}) is thinking…`),
      );
    }
  }

  showEnding() {
    const { winners } = this.position;
    const hasWon = winners.some((seat) => this.people.includes(seat));
    const named = winners.length ? `Player ${winners.map((seat) => seat + 1).join(" and ")} wins.` : "Game over.";
    const leadsOn = this.host.nextLevel && (hasWon || (winners.length && !this.people.length));
    this.prompt(
      make("strong", {}, hasWon && this.people.length === 1 ? "You win!" : named),
      ...(leadsOn ? [button("Next level", this.host.nextLevel, { className: "primary" })] : []),
      button("Play again", this.host.restart, { className: leadsOn ? "" : "primary" }),
      make("span", {}, "or press Enter"),
    );
  }

  prompt(...parts) {
    const prompt = this.root.querySelector(".prompt");
    const isSame = parts.length === 1 && prompt.children.length === 1 && parts[0].textContent === prompt.textContent;
    if (!isSame) prompt.replaceChildren(...parts); // or a screen reader says it again on every tick
  }

  onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest(".controls")) return;
    const isOnScreen = event.target === this.screen;
    const zoom = (factor) => this.sitting.inTurns || this.board.zoomBy(factor);
    const name = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const commands = {
      p: () => this.toggle(),
      r: this.host.restart,
      Escape: () => (this.sitting.inTurns ? (this.screen.focus(), this.chooser.back()) : this.pause()),
      "+": () => zoom(1.5),
      "=": () => zoom(1.5),
      "-": () => zoom(1 / 1.5),
    };
    if (isOnScreen && event.key === "Enter" && this.isAtEnd && this.position.over) {
      if (!event.repeat) this.root.querySelector(".prompt .primary").click();
    } else if (isOnScreen && this.keyboard.press(event)) {
      if (!this.isAtEnd && !this.request) this.seek(this.last);
      this.play();
    } else if (commands[name]) {
      commands[name]();
    } else if (event.key.startsWith("Arrow")) {
      const open = [...this.root.querySelectorAll(".open")];
      const step = ["ArrowLeft", "ArrowUp"].includes(event.key) ? -1 : 1;
      open.at((open.indexOf(event.target) + step) % open.length)?.focus();
    } else {
      return;
    }
    event.preventDefault();
  }
}
