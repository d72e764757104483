// The Play tab: who sits where, on which level. Each edit starts the game afresh.

import { address, fill, make } from "./dom.js";
import { baseName, stem } from "./draft.js";
import { LiveGame } from "./live.js";
import { post } from "./server.js";
import { LevelTool } from "./tool.js";

const SETTLE_MILLISECONDS = 300; // starting a game at every key would hold up the checker

export class Play extends LevelTool {
  game = null;

  constructor(draft, editor) {
    super("play", draft, SETTLE_MILLISECONDS);
    this.editor = editor;
    this.table = this.root.querySelector(".table");
    this.seats = this.form.querySelector(".seats");
    this.form.seed.value = address.get("seed") ?? "";
    this.form.onchange = () => this.renew();
    this.form.onsubmit = (event) => {
      event.preventDefault();
      this.restart();
    };
    draft.on("open", () => {
      this.leave();
      this.table.hidden = true;
      this.seats.replaceChildren();
    });
  }

  leave() {
    this.game?.close();
    this.game = null;
  }

  async restart() {
    await this.renew();
    this.focus();
  }

  focus() {
    this.table.querySelector(".screen").focus({ preventScroll: true });
  }

  async render() {
    const { draft, form } = this;
    const chosen = (name) => [...this.seats.querySelectorAll(`[name=${name}]`)].map((select) => select.value);
    const seating = {
      players: chosen("player"),
      materials: chosen("material").map((index) => (index === "" ? null : Number(index))),
      seed: form.seed.value ? Math.trunc(form.seed.valueAsNumber) : Math.floor(Math.random() * 2 ** 31),
    };
    const { key, level } = draft;
    if (!this.game)
      this.notice.textContent = "Starting the engine. The very first start compiles it, which takes a minute.";
    const sitting = await post("sittings", { draft: draft.atLevel, seating });
    if (key !== draft.key) return;
    this.leave();
    this.showSeats(sitting, seating);
    this.table.hidden = false;
    this.table.querySelector(".download").download = `${stem(baseName(draft.rules.name))}.replay.json`;
    this.game = new LiveGame(this.table, sitting, this.host(level));
    this.editor.markFiring([]);
    if (document.activeElement === document.body) this.focus();
  }

  host(level) {
    const nextLevel = async () => {
      this.draft.chooseLevel(level + 1);
      await this.update();
      this.focus();
    };
    return {
      fired: (lines) => this.editor.markFiring(lines),
      showLine: (line) => this.editor.goTo(this.draft.rules.name, line),
      complain: (error) => this.complain(error),
      restart: () => this.restart(),
      nextLevel: level + 1 < this.draft.levels.length ? nextLevel : null,
    };
  }

  showSeats({ players, candidates, materials }, seating) {
    const offered = JSON.stringify([players.length, candidates, materials]);
    if (this.seats.children.length && offered === this.offered) return; // which keeps the focus where it is
    this.offered = offered;
    const agents = candidates.map((name) => [name, name]);
    const armies = [["", "at random"], ...materials.entries()];
    const seat = (player, index) => {
      const title = `Player ${index + 1}`;
      const who = make("select", { name: "player", ariaLabel: title });
      const army = make("select", { name: "material", ariaLabel: `Material of seat ${index + 1}` });
      fill(who, agents, player);
      fill(army, armies, seating.materials[index] ?? "");
      return make("label", {}, title, make("span", {}, who, ...(materials.length ? [army] : [])));
    };
    this.seats.replaceChildren(...players.map(seat));
  }
}
