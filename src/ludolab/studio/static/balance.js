// The Balance tab. Its fix is proposed, applied or out of date, according to the text that the game has now.

import { button, diffListing, make, tell } from "./dom.js";
import { JobTab } from "./job-tab.js";
import { save } from "./saving.js";

export class Balance extends JobTab {
  constructor(draft) {
    super("balance", draft);
  }

  makeActions() {
    const { facts, isApplied, isOutOfDate, isRunning } = this.job;
    if (isRunning || !facts.diff?.length) return [];
    const applied = this.draft.isUnsaved ? "Applied, but not saved." : `Saved in ${this.draft.rules.name}.`;
    return [
      make("h3", {}, facts.met ? "Proposed fix" : "The closest fix found, which misses the goal"),
      button("Apply and save", () => this.apply(), { className: "primary", disabled: isApplied || isOutOfDate }),
      make("span", { role: "status" }, isApplied ? applied : ""),
      diffListing(facts.diff),
    ];
  }

  async apply() {
    const { draft } = this;
    if (this.isApplying) return;
    this.isApplying = true;
    try {
      await draft.writeTypedValues();
      const before = JSON.stringify(draft);
      const text = await this.job.apply();
      if (before !== JSON.stringify(draft)) throw new Error("This fix is out of date: the game has just changed.");
      draft.edit(draft.rules.name, text);
      await save(draft);
    } catch (error) {
      draft.refresh();
      await tell("The fix was not applied", error);
    } finally {
      this.isApplying = false;
    }
  }
}
