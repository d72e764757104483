// A game in play. It is the replay player of the reports, and asks the server for each new frame.

import { MoveChooser } from "./move-chooser.js";
import { button, make } from "./dom.js";
import { BoardOverlay } from "./board-overlay.js";
import { Keyboard } from "./keyboard.js";
import { drop, get, post, sleep } from "./api.js";

const HUMAN = "human";
const TICK_MILLISECONDS = 40;
const TURN_MILLISECONDS = 350;
const SLOW_MILLISECONDS = 700; // after this, say what the agent is progress

export class LiveGame extends Player {
  // `callbacks` has moved(move, byHuman), isWorthKeeping(), fired(lines), showLine(line), showError(error),
  // restart() and, if there is another level, nextLevel().
  constructor(root, session, callbacks) {
    super(root, { header: session.header, frames: session.frames });
    Object.assign(this, { session, callbacks, position: session.position, path: `sessions/${session.id}` });
    this.humans = session.players.flatMap((name, seat) => (name === HUMAN ? [seat] : []));
    this.keyboard = new Keyboard(session.turnBased ? [] : this.humans);
    this.screen = root.querySelector(".screen");
    this.chooser = new MoveChooser(new BoardOverlay(this.board, session.cells), (...parts) => this.prompt(...parts));
    root.querySelector(".zoom").hidden = session.turnBased;
    root.querySelector("#keys").textContent = session.turnBased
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
    this.seek(this.last);
    if (session.turnBased && this.humans.length) this.play();
  }

  get isByKeyboard() {
    return this.keyboard.players.size > 0;
  }

  get isAtEnd() {
    return this.tick === this.last;
  }

  get isWaiting() {
    return this.isAtEnd && (this.position.over || this.position.choices !== null);
  }

  // Whether a person has moved in a turn-based game that is not over.
  get isInProgress() {
    return this.callbacks.isWorthKeeping() && !this.position.over && !this.isClosed;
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
      const waitsForKey = !speed && this.isByKeyboard && this.isAtEnd && !this.keyboard.hasTaps;
      due = Math.max(
        due + (this.session.turnBased ? TURN_MILLISECONDS : TICK_MILLISECONDS) / (speed || 1),
        performance.now() - TICK_MILLISECONDS,
      );
      await sleep(due - performance.now());
      if (this.request === run && !waitsForKey) await this.advance();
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
    const actions = this.session.players.map((_, seat) => chosen ?? this.keyboard.take(seat));
    const explain = setInterval(() => this.showProgress(), SLOW_MILLISECONDS);
    this.isStepping = true;
    try {
      const position = await post(`${this.path}/step`, actions);
      if (this.isClosed) return;
      const wasAtEnd = this.isAtEnd;
      if (this.session.turnBased) this.callbacks.moved(position.move, chosen !== null);
      this.position = position;
      this.add(position.frame);
      this.seek(wasAtEnd ? this.last : this.tick);
    } catch (error) {
      if (this.isClosed) return;
      this.pause();
      this.callbacks.showError(error);
    } finally {
      clearInterval(explain);
      this.isStepping = false;
    }
  }

  async showProgress() {
    const progress = await get(`${this.path}/progress`).catch(() => "");
    if (this.isStepping && !this.isClosed) this.prompt(make("span", {}, `${progress || "Getting the agent ready"}…`));
  }

  seek(tick) {
    super.seek(tick);
    if (!this.session) return; // Player's constructor seeks too
    this.callbacks.fired(this.scene.fired.map(([rule]) => this.board.header.rules[rule].line));
    this.showPrompt();
  }

  firing(rule, times) {
    const item = super.firing(rule, times);
    const { line } = this.board.header.rules[rule];
    item.firstChild.replaceWith(button(`line ${line}`, () => this.callbacks.showLine(line), { className: "quiet" }));
    return item;
  }

  showPrompt() {
    const { over, mover, choices, secret } = this.position;
    this.root.querySelector(".download").hidden = secret;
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
        make("span", {}, mover === null ? "" : `Player ${mover + 1} (${this.session.players[mover]}) is thinking…`),
      );
    }
  }

  // Whether the game has ended in a way that leads on to the next level.
  get leadsOn() {
    const { winners } = this.position;
    const isWon = winners.some((seat) => this.humans.includes(seat) || !this.humans.length);
    return this.position.over && isWon && this.callbacks.nextLevel !== null;
  }

  // No key that plays the game also leaves the ending, since a player may still be pressing it.
  showEnding() {
    const { winners } = this.position;
    const hasWon = winners.some((seat) => this.humans.includes(seat));
    const named = winners.length ? `Player ${winners.map((seat) => seat + 1).join(" and ")} wins.` : "Game over.";
    const { leadsOn } = this;
    this.prompt(
      make("strong", {}, hasWon && this.humans.length === 1 ? "You win!" : named),
      ...(leadsOn ? [button("Next level", this.callbacks.nextLevel, { className: "primary" })] : []),
      button("Play again", this.callbacks.restart, { className: leadsOn ? "" : "primary" }),
      make("span", {}, leadsOn ? "or press N or R" : "or press R"),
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
    const zoom = (factor) => this.session.turnBased || this.board.zoomBy(factor);
    const name = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const commands = {
      p: () => this.toggle(),
      r: () => event.repeat || this.callbacks.restart(),
      n: () => this.leadsOn && this.callbacks.nextLevel(),
      Escape: () => (this.session.turnBased ? (this.screen.focus(), this.chooser.back()) : this.pause()),
      "+": () => zoom(1.5),
      "=": () => zoom(1.5),
      "-": () => zoom(1 / 1.5),
    };
    if (isOnScreen && this.keyboard.press(event)) {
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
