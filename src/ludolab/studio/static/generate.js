// The Generate tab: new games to open, or new levels to add to this game.

import { button } from "./dom.js";
import { stem } from "./draft.js";
import { JobTab } from "./job-tab.js";

export class Generate extends JobTab {
  origin = null; // the job whose game is open. Its list stays in view while one game after another is tried.

  constructor(draft, showTab) {
    super("generate", draft);
    this.showTab = showTab;
    draft.on("open", () => (this.origin = null));
  }

  get shownJob() {
    return this.origin ?? this.job;
  }

  start() {
    this.origin = null;
    super.start();
  }

  makeActions() {
    const { games = [], levels = {} } = this.shownJob.facts;
    return [
      ...games.map((game) => button(`Open ${stem(game.files[0].name)}`, () => this.open(game))),
      ...Object.entries(levels).map(([name, text]) => {
        const added = this.draft.levels.find((level) => level.text === text);
        const label = added ? `Added as ${added.name}` : `Add ${stem(name)}`;
        return button(label, () => this.draft.addLevel(text), { disabled: Boolean(added) || this.job.isOutOfDate });
      }),
    ];
  }

  open(game) {
    const { id, status, facts, reportUrl, isOutOfDate } = this.shownJob;
    this.draft.openNew(structuredClone(game));
    this.origin = { id, status, facts, reportUrl, isOutOfDate };
    this.showTab("play");
  }
}
