// The Play tab: who plays in each seat, and on which level. Each edit starts the game afresh.
//
// The moves of a turn-based game are remembered, so that it resumes after a reload or a restart of the server.

import { drop, post } from "./api.js";
import { address, ask, fill, make } from "./dom.js";
import { baseName, stem } from "./draft.js";
import { GameStorage } from "./game-storage.js";
import { LiveGame } from "./live-game.js";
import { LevelTab } from "./tab.js";

const TYPING_PAUSE_MILLISECONDS = 300; // starting a game at every key would hold up the checker

export class Play extends LevelTab {
  game = null;

  constructor(draft, editor) {
    super("play", draft, TYPING_PAUSE_MILLISECONDS);
    this.editor = editor;
    this.progress = new GameStorage(sessionStorage, "play", draft); // { digest, level, setup }
    this.view = this.root.querySelector(".game");
    this.seats = this.form.querySelector(".seats");
    this.form.seed.value = this.form.seed.defaultValue = address.get("seed") ?? "";
    this.form.onchange = () => this.restart();
    this.form.onsubmit = (event) => {
      event.preventDefault();
      this.restart().then(() => this.focus());
    };
    draft.on("open", () => {
      this.close();
      this.view.hidden = true;
      this.seats.replaceChildren();
      draft.level = this.progress.get()?.level ?? 0;
    });
  }

  close() {
    this.game?.close();
    this.game = null;
  }

  async restart() {
    if (document.querySelector("#dialog").open) return;
    if (this.game?.isInProgress) {
      const warning = make("p", {}, "The game that you are playing will be lost.");
      if ((await ask("Start a new game?", [warning], ["Keep playing", "Start again"])) !== "Start again") {
        this.form.seed.value = this.form.seed.defaultValue;
        return this.showSeats(this.game.session, this.setup);
      }
    }
    this.form.seed.defaultValue = this.form.seed.value;
    this.game?.close();
    this.progress.set(null);
    await this.renderAgain();
  }

  focus() {
    this.view.querySelector(".screen").focus({ preventScroll: true });
  }

  get newSetup() {
    const { seed } = this.form;
    const chosen = (name) => [...this.seats.querySelectorAll(`[name=${name}]`)].map((select) => select.value);
    return {
      players: chosen("player"),
      materials: chosen("material").map((index) => (index === "" ? null : Number(index))),
      seed: seed.value ? Math.trunc(seed.valueAsNumber) : Math.floor(Math.random() * 2 ** 31),
      moves: [],
    };
  }

  async render() {
    const { draft } = this;
    const [level, digest, earlier] = [draft.level, draft.digests?.game, this.progress.get()];
    const setup = earlier && earlier.digest === digest && earlier.level === level ? earlier.setup : this.newSetup;
    if (!this.game)
      this.notice.textContent = "Starting the engine. The very first start compiles it, which takes a minute.";
    const session = await post("sessions", { draft: draft.atLevel, setup });
    if (this.renderedVersion === null) return drop(`sessions/${session.id}`); // another game is wanted by now
    this.close();
    this.setup = setup;
    this.showSeats(session, setup);
    this.view.hidden = false;
    this.view.querySelector(".download").download = `${stem(baseName(draft.rules.name))}.replay.json`;
    this.game = new LiveGame(this.view, session, this.callbacks({ digest, level, setup }));
    this.editor.markFiring([]);
    if (document.activeElement === document.body) this.focus();
  }

  callbacks(progress) {
    const { level, setup } = progress;
    const nextLevel = async () => {
      this.draft.chooseLevel(level + 1);
      await this.update();
      this.focus();
    };
    let isWorthKeeping = setup.moves.length > 0;
    return {
      moved: (move, byHuman) => {
        setup.moves.push(move);
        if ((isWorthKeeping ||= byHuman)) this.progress.set(progress);
      },
      isWorthKeeping: () => isWorthKeeping,
      fired: (lines) => this.editor.markFiring(lines),
      showLine: (line) => this.editor.goTo(this.draft.rules.name, line),
      showError: (error) => this.showError(error),
      restart: () => this.restart().then(() => this.focus()),
      nextLevel: level + 1 < this.draft.levels.length ? nextLevel : null,
    };
  }

  showSeats({ players, candidates, materials }, setup) {
    const menu = (name, ariaLabel) => make("select", { name, ariaLabel });
    const seat = (_, index) => {
      const title = `Player ${index + 1}`;
      const material = materials.length ? [menu("material", `Material of seat ${index + 1}`)] : [];
      return make("label", {}, title, make("span", {}, menu("player", title), ...material));
    };
    // The menus are kept if they can be, so that the focus stays where it is.
    const menus = (name) => this.seats.querySelectorAll(`[name=${name}]`);
    if (menus("player").length !== players.length || !menus("material").length !== !materials.length)
      this.seats.replaceChildren(...players.map(seat));
    const agents = candidates.map((name) => [name, name]);
    const armies = [["", "at random"], ...materials.entries()];
    menus("player").forEach((select, index) => fill(select, agents, players[index]));
    menus("material").forEach((select, index) => fill(select, armies, setup.materials[index] ?? ""));
  }
}
