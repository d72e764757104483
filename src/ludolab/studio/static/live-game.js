// A game in play. It is the replay player of the reports, and asks the server for each new frame.

import { get, post, sleep } from "./api.js";
import { BoardOverlay } from "./board-overlay.js";
import { button, make } from "./dom.js";
import { Keyboard } from "./keyboard.js";
import { MoveChooser } from "./move-chooser.js";
import { Previews } from "./previews.js";

const HUMAN = "human";
const TICK_MILLISECONDS = 40;
const ON_KEY_MILLISECONDS = 120; // between the repeats of a held key, when time passes only on a key
const TURN_MILLISECONDS = 350;
const SLOW_MILLISECONDS = 700; // after this, say what the agent is doing

export class LiveGame extends Player {
  // `callbacks` has moved(), fired(lines), showLine(line), showError(error), restart(), hint(), isOutOfDate(),
  // replace(session) and, if there is another level, nextLevel().
  constructor(root, session, callbacks) {
    super(root, session);
    const { header, position } = session;
    Object.assign(this, { session, header, callbacks, position, path: `sessions/${session.id}` });
    this.humans = session.players.flatMap((name, seat) => (name === HUMAN ? [seat] : []));
    this.keyboard = new Keyboard(header.turnBased ? [] : this.humans);
    this.screen = root.querySelector(".screen");
    this.overlay = new BoardOverlay(this.board, header.cells);
    if (header.turnBased) this.screen.append(make("div", { className: "side" }, this.log.root, this.board.legend));
    this.previews = new Previews(this.path);
    this.chooser = new MoveChooser(this.board, this.overlay, this.previews, (...parts) => this.prompt(...parts));
    root.querySelector("#keys").textContent = header.turnBased
      ? "Point at anything to read about it. The arrows or Tab go from choice to choice, Enter takes one, and " +
        "Escape goes back. U undoes, H gives a hint, + and − zoom."
      : `${this.keyboard.help}P pauses, R restarts, + and − zoom.`;
    root.querySelector(".download").href = `/api/${this.path}/replay`;
    root.onkeydown = (event) => this.onKey(event);
    this.screen.onkeyup = (event) => this.keyboard.release(event);
    this.screen.onblur = ({ relatedTarget }) =>
      this.isByKeyboard && relatedTarget !== this.control("play") && this.pause();
    const actions = {
      play: () => this.toggle(),
      forward: () => (this.pause(), this.advance()),
      in: () => this.zoomBy(1.5),
      out: () => this.zoomBy(1 / 1.5),
      undo: () => this.reload("undo"),
      hint: callbacks.hint,
    };
    for (const [name, action] of Object.entries(actions)) this.control(name).onclick = action;
    this.pause();
    this.seek(this.last);
    if (header.turnBased && this.humans.length && !this.isWaiting) this.play();
  }

  get isOutOfDate() {
    return this.callbacks.isOutOfDate();
  }

  get isByKeyboard() {
    return this.keyboard.players.size > 0;
  }

  get isAtEnd() {
    return this.tick === this.last;
  }

  get awaitsExpert() {
    return this.position.needsExpert && !this.hasExpert;
  }

  get isWaiting() {
    const { over, choices, passTo } = this.position;
    return this.isAtEnd && (over || choices !== null || passTo !== null || this.awaitsExpert);
  }

  // Whether a person has moved in a turn-based game that is not over.
  get isInProgress() {
    return this.position.canUndo && !this.position.over && !this.isClosed;
  }

  close() {
    this.request = null;
    this.isClosed = true;
    this.chooser.clear();
  }

  zoomBy(factor) {
    (this.header.turnBased ? this.overlay : this.board).zoomBy(factor);
  }

  // Asks for something after which the server sends the whole game again.
  async reload(command) {
    this.pause();
    await post(`${this.path}/${command}`).then(
      (session) => this.isClosed || this.callbacks.replace(session),
      this.callbacks.showError,
    );
  }

  expertArrived() {
    const wasWaiting = this.awaitsExpert;
    this.hasExpert = true;
    if (wasWaiting && this.isAtEnd) this.play();
  }

  showChances(hint) {
    this.seek(this.last);
    this.chooser.showChances(hint);
  }

  async choose(action) {
    if (!this.isAtEnd) this.seek(this.last);
    await this.advance(action);
    if (!this.isClosed && !this.isWaiting) this.play();
  }

  toggle() {
    if (this.request) return this.pause();
    if (this.isAtEnd && this.position.over) this.seek(0);
    this.play();
  }

  // `request` is whatever identifies the present run, as in Player, and null while paused. A run that starts in
  // the past stops at the present.
  async play() {
    if (this.isByKeyboard) this.screen.focus({ preventScroll: true });
    if (this.request) return;
    const run = (this.request = {});
    this.control("play").textContent = "Pause";
    this.showPrompt();
    let due = performance.now();
    const isLookingBack = !this.isAtEnd;
    while (this.request === run && !this.isWaiting && !(isLookingBack && this.isAtEnd)) {
      const speed = Number(this.control("speed").value);
      const interval = (this.header.turnBased ? TURN_MILLISECONDS : TICK_MILLISECONDS) / (speed || 1);
      due = Math.max(due + interval, performance.now() - TICK_MILLISECONDS);
      await sleep(due - performance.now());
      const isOnKey = !speed && this.isByKeyboard && this.isAtEnd;
      if (this.request !== run || (isOnKey && !this.keyboard.hasInput)) continue;
      await this.advance();
      if (isOnKey) due += ON_KEY_MILLISECONDS - interval;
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
      this.position = position;
      this.previews.forget();
      this.add(position.frame);
      this.seek(wasAtEnd ? this.last : this.tick);
      if (this.header.turnBased) this.callbacks.moved();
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
    const { over, mover, choices, secret, passTo, canUndo } = this.position;
    this.root.querySelector(".download").hidden = secret;
    this.root.classList.toggle("covered", passTo !== null);
    this.control("undo").disabled = !canUndo;
    this.control("hint").disabled = !choices && !over && this.humans.length > 0;
    const hadFocus = this.root.contains(document.activeElement) && !document.activeElement.closest(".controls, .options, details, .fired");
    if (hadFocus) this.screen.focus({ preventScroll: true });
    this.chooser.clear();
    if (passTo !== null) {
      this.prompt(
        make("strong", {}, `Pass the screen to player ${passTo + 1}.`),
        button(`I am player ${passTo + 1}`, (event) => event.detail < 2 && this.reload("screen"), { className: "primary open" }),
      );
    } else if (!this.isAtEnd) {
      this.prompt(
        make("span", {}, "Looking back."),
        button("Return to the present", () => (this.pause(), this.seek(this.last)), { className: "quiet" }),
      );
    } else if (over) {
      this.showEnding();
    } else if (choices) {
      this.chooser.offer(`Player ${mover + 1}, your move`, choices, (action) => this.choose(action));
    } else if (this.awaitsExpert) {
      this.prompt(
        make("span", {}, `Player ${mover + 1} (${this.session.players[mover]}) will move when the expert is trained.`),
        button("Train it", this.callbacks.hint, { className: "quiet" }),
      );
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
      button("Play again", (event) => event.detail < 2 && this.callbacks.restart(), { className: leadsOn ? "" : "primary" }),
      make("span", {}, leadsOn ? "or press N or R" : "or press R"),
    );
  }

  prompt(...parts) {
    const prompt = this.root.querySelector(".prompt");
    const isSame = parts.length === 1 && prompt.children.length === 1 && parts[0].textContent === prompt.textContent;
    if (!isSame) prompt.replaceChildren(...parts); // or a screen reader says it again on every tick
  }

  onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest(".controls, .options")) return;
    const isOnScreen = event.target === this.screen;
    const name = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const commands = {
      p: () => this.toggle(),
      r: () => event.repeat || this.callbacks.restart(),
      n: () => this.leadsOn && this.callbacks.nextLevel(),
      Escape: () => (this.header.turnBased ? (this.screen.focus(), this.chooser.back()) : this.pause()),
      u: () => this.control("undo").click(),
      h: () => this.header.turnBased && this.control("hint").click(),
      "+": () => this.zoomBy(1.5),
      "=": () => this.zoomBy(1.5),
      "-": () => this.zoomBy(1 / 1.5),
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
