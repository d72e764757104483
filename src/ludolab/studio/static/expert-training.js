// Trains the expert for the open game and level when it is first wanted, and shows how far it has come.

import { chanceGraph } from "./chance-graph.js";
import { make, setText } from "./dom.js";
import { Job } from "./job.js";

export class ExpertTraining {
  isWanted = false;

  // `effort` is the menu that says how long to train.
  constructor(root, draft, effort, onChange) {
    Object.assign(this, { root, draft, effort, onChange });
    this.job = new Job("train", draft, () => this.update());
    root.querySelector("button").onclick = () => {
      this.isWanted = false;
      this.job.cancel();
    };
    effort.onchange = () => this.isCurrent && this.start();
    draft.on("checked", () => this.update());
  }

  get isCurrent() {
    const { job, draft } = this;
    return Boolean(job.id) && !job.isOutOfDate && (job.facts.level ?? this.level ?? draft.level) === draft.level;
  }

  // Differs for each expert that is ready for this game, and is null if there is none.
  get ready() {
    return this.isCurrent && this.job.facts.effort ? `${this.job.id} ${this.job.facts.effort}` : null;
  }

  want(isWanted = true) {
    this.isWanted = isWanted;
    this.update();
  }

  start() {
    this.isWanted = false;
    this.level = this.draft.level;
    this.job.start({ level: this.level, effort: this.effort.value });
  }

  update() {
    const { job, root } = this;
    const isCovered = this.ready || (this.isCurrent && job.isRunning);
    if (this.isWanted && !job.isLoading && this.draft.check?.ok) {
      if (!isCovered) return this.start();
      this.isWanted = false;
    }
    const { done, total, error } = job.status;
    const isTraining = job.isRunning && this.isCurrent;
    root.hidden = !isTraining && !error;
    root.querySelector("button").hidden = root.querySelector("progress").hidden = !isTraining;
    Object.assign(root.querySelector("progress"), { max: total || 1, value: total ? done : 0 });
    const stage = this.ready ? "Training a stronger expert" : "Training the expert";
    setText(root.querySelector("span"), error || `${stage}: ${total ? Math.min(Math.floor((100 * done) / total), 99) : 0}%`);
    if (this.ready !== this.drawn) root.querySelector(".curve").replaceChildren(...this.curve());
    this.drawn = this.ready;
    this.onChange();
  }

  // How the expert that is ready has learned.
  curve() {
    const { curve = [] } = this.ready ? this.job.facts : {};
    if (!curve.length) return [];
    const games = curve.at(-1).episodes.toLocaleString("en");
    const label = `How often its earlier selves beat it, over ${games} games of training`;
    return [make("details", {}, make("summary", {}, `One is ready, after ${games} games`), label, chanceGraph(label, curve))];
  }
}
