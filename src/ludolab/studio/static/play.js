// The Play tab: who sits where, on which level. Each edit starts the game afresh.

import { address, fill, make } from "./dom.js";
import { baseName, levelNumber, stem } from "./draft.js";
import { LiveGame } from "./live.js";
import { post } from "./server.js";
import { Tool } from "./tool.js";

const SETTLE_MILLISECONDS = 300; // starting a game at every key would hold up the checker

export class Play extends Tool {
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
      this.form.level.replaceChildren();
      this.seats.replaceChildren();
    });
  }

  leave() {
    this.game?.close();
    this.game = null;
  }

  async restart() {
    await this.renew();
    this.table.querySelector(".screen").focus({ preventScroll: true });
  }

  async render() {
    const { draft, form } = this;
    fill(
      form.level,
      draft.levels.map(({ name }, index) => [index, levelNumber(name)]),
    );
    form.level.parentNode.hidden = !draft.levels.length;
    const level = Number(form.level.value);
    const chosen = (name) => [...this.seats.querySelectorAll(`[name=${name}]`)].map((select) => select.value);
    const seating = {
      players: chosen("player"),
      materials: chosen("material").map((index) => (index === "" ? null : Number(index))),
      seed: form.seed.value ? Math.trunc(form.seed.valueAsNumber) : Math.floor(Math.random() * 2 ** 31),
    };
    const key = draft.key;
    if (!this.game)
      this.notice.textContent = "Starting the engine. The very first start compiles it, which takes a minute.";
    const sitting = await post("sittings", { draft: draft.withLevels(draft.levels.slice(level, level + 1)), seating });
    if (key !== draft.key) return;
    this.leave();
    this.showSeats(sitting, seating);
    this.table.hidden = false;
    this.table.querySelector(".download").download = `${stem(baseName(draft.rules.name))}.replay.json`;
    this.game = new LiveGame(this.table, sitting, this.host(level));
    this.editor.markFiring([]);
    if (document.activeElement === document.body) this.game.screen.focus({ preventScroll: true });
  }

  host(level) {
    const nextLevel = () => {
      this.form.level.value = level + 1;
      this.restart();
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
    const seat = (player, index) => {
      const title = `Player ${index + 1}`;
      const who = fill(
        make("select", { name: "player", ariaLabel: title }),
        candidates.map((name) => [name, name]),
        player,
      );
      const armies = [["", "at random"], ...materials.map((names, number) => [number, names])];
      const army = fill(
        make("select", { name: "material", ariaLabel: `Material of seat ${index + 1}` }),
        armies,
        seating.materials[index] ?? "",
      );
      return make("label", {}, title, make("span", {}, who, ...(materials.length ? [army] : [])));
    };
    this.seats.replaceChildren(...players.map(seat));
  }
}
