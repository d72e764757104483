// The Play tab: who plays in each seat, and on which level. Each edit starts the game afresh.
//
// The server keeps a turn-based game in progress. Its key is remembered here, so that it resumes after a reload.

import { drop, post } from "./api.js";
import { address, ask, fill, make } from "./dom.js";
import { baseName, stem } from "./draft.js";
import { ExpertPanel } from "./expert-panel.js";
import { GameStorage } from "./game-storage.js";
import { LiveGame } from "./live-game.js";
import { LevelTab } from "./tab.js";

const TYPING_PAUSE_MILLISECONDS = 300; // starting a game at every key would hold up the checker

export class Play extends LevelTab {
  game = null;

  constructor(draft, editor) {
    super("play", draft, TYPING_PAUSE_MILLISECONDS);
    this.editor = editor;
    this.progress = new GameStorage(sessionStorage, "play", draft); // { digest, level, setup, key }
    this.view = this.root.querySelector(".game");
    this.seats = this.form.querySelector(".seats");
    this.expert = new ExpertPanel(this.view, draft, (error) => this.showError(error));
    for (const event of ["change", "checked"]) draft.on(event, () => this.markFiring());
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
    this.endSession();
    this.game = null;
    this.expert.follow(null);
  }

  endSession() {
    this.game?.close();
    if (this.game) drop(this.game.path);
  }

  // The lines are right only in the text that is being played.
  markFiring(lines = this.firedLines) {
    this.firedLines = lines;
    this.editor.markFiring(this.game && !this.game.isOutOfDate ? lines : []);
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
    this.endSession();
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
      seed: seed.value ? Math.trunc(seed.valueAsNumber) : null,
    };
  }

  async render() {
    const { draft } = this;
    const [level, digest, earlier] = [draft.level, draft.digests?.game, this.progress.get()];
    const resumes = earlier && earlier.digest === digest && earlier.level === level;
    const setup = resumes ? { ...earlier.setup, resume: earlier.key } : this.newSetup;
    if (!this.game)
      this.notice.textContent = "Starting the engine. The very first start compiles it, which takes a minute.";
    const session = await post("sessions", { draft: draft.atLevel, setup });
    if (this.renderedVersion === null) return drop(`sessions/${session.id}`); // another game is wanted by now
    this.close();
    this.setup = setup;
    this.showSeats(session, setup);
    this.view.hidden = false;
    this.view.querySelector(".download").download = `${stem(baseName(draft.rules.name))}.replay.json`;
    this.view.querySelector(".about-game").hidden = !session.about.length;
    this.view.querySelector(".about-game div").replaceChildren(...session.about.map((line) => make("p", {}, line)));
    this.showSession(session, { digest, level, setup });
    if (document.activeElement === document.body) this.focus();
  }

  // Also after an undo, and when the screen has been passed on.
  showSession(session, progress) {
    const zoom = this.game?.overlay.zoom;
    this.game?.close();
    this.firedLines = [];
    this.game = new LiveGame(this.view, session, this.callbacks(progress, session.id));
    if (zoom) this.game.overlay.zoomBy(zoom);
    else if (session.header.turnBased) this.game.overlay.zoomToFingers();
    this.expert.follow(this.game);
    this.game.callbacks.moved();
    this.markFiring();
  }

  callbacks(progress, key) {
    const { level, digest } = progress;
    const nextLevel = async () => {
      this.draft.chooseLevel(level + 1);
      await this.update();
      this.focus();
    };
    return {
      moved: () => {
        if (this.game.position.canUndo) this.progress.set({ ...progress, key });
        this.expert.moved();
      },
      replace: (session) => {
        this.progress.set({ ...progress, key });
        this.showSession(session, progress);
        this.focus();
      },
      hint: () => this.expert.askForHint(),
      isOutOfDate: () => digest !== this.draft.digests?.game || level !== this.draft.level,
      fired: (lines) => this.markFiring(lines),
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
