// The Evaluate tab, and the verdict at the foot of the page. It has two jobs, so that the quick verdict after
// an edit never replaces a full evaluation.

import { button, make, sign } from "./dom.js";
import { findingList, movedWords } from "./findings.js";
import { JobTab } from "./job-tab.js";
import { Job } from "./job.js";

const TYPING_PAUSE_MILLISECONDS = 250;
const LIVE = "ludolab live verdict";

// Whether a job has, or will have, a verdict on the present game.
const isCurrent = (job) => !job.isOutOfDate && (job.isRunning || Boolean(job.facts.verdict));

export class Evaluate extends JobTab {
  prefersQuick = false; // whether the user has asked for the quick report in place of an outdated full one
  judged = null; // the last version of the game that got a verdict, with which the next is compared

  constructor(draft, showTab, visit) {
    super("evaluate", draft);
    this.visit = visit;
    // A quick verdict is soon made again, so it must not hold up the verdict of the next game.
    draft.on("open", () => {
      if (this.quick.isRunning) this.quick.forget();
      this.prefersQuick = false;
      this.judged = null;
    });
    this.quick = new Job("verdict", draft, () => this.update());
    this.footer = document.querySelector("#verdict");
    this.footer.onclick = () => {
      this.prefersQuick = this.footerJob === this.quick;
      showTab("evaluate");
    };
    const { live } = this.form;
    live.checked = localStorage.getItem(LIVE) !== "false";
    live.onchange = () => (localStorage.setItem(LIVE, live.checked), this.renewVerdict());
    draft.on("checked", () => (this.checked = draft.toJSON())); // the version to which the digests belong
    draft.on("checked", () => this.renewVerdictIn(this.quick.id || this.job.id ? TYPING_PAUSE_MILLISECONDS : 0));
  }

  // The full evaluation, unless the quick verdict is of a newer text or is all that there is.
  get footerJob() {
    const { job, quick } = this;
    const isQuickNewer = isCurrent(quick) || (this.form.live.checked && quick.status.state);
    return !job.status.state || (!isCurrent(job) && isQuickNewer) ? quick : job;
  }

  get shownJob() {
    return !this.job.status.state || (this.prefersQuick && this.footerJob === this.quick) ? this.quick : this.job;
  }

  get fields() {
    return { seed: Math.trunc(this.form.seed.valueAsNumber) || 0 };
  }

  start() {
    this.prefersQuick = false;
    if (this.quick.isRunning) this.quick.forget();
    super.start();
  }

  renewVerdictIn(milliseconds) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.renewVerdict(), milliseconds);
  }

  renewVerdict() {
    if (this.job.isLoading || this.quick.isLoading) return this.renewVerdictIn(TYPING_PAUSE_MILLISECONDS);
    const isDue = !isCurrent(this.job) && !isCurrent(this.quick);
    if (this.form.live.checked && this.draft.check?.ok && isDue) {
      const isEdited = this.judged && JSON.stringify(this.judged) !== JSON.stringify(this.draft);
      this.quick.start({ ...this.fields, earlier: isEdited ? this.judged : null }, false);
    }
  }

  makeActions() {
    const findings = findingList(this.shownJob, this.visit);
    if (!this.job.status.state || this.footerJob !== this.quick) return findings;
    const toggle = () => {
      this.prefersQuick = !this.prefersQuick;
      this.update();
    };
    return [button(this.prefersQuick ? "Show the full evaluation" : "Show the newer, rough verdict", toggle), ...findings];
  }

  update() {
    super.update();
    const { status, facts, isRunning, isOutOfDate } = this.footerJob;
    const { check } = this.draft;
    if (facts.findings && !isOutOfDate) this.judged = this.checked;
    const moved = facts.moved && !isOutOfDate && check?.ok ? movedWords(facts.moved) : "";
    const aside = isOutOfDate ? ", out of date" : isRunning ? ", still playing…" : "";
    let [tone, headline, note] = ["note", isRunning ? "Playing the game…" : "No verdict yet.", ""];
    if (check?.isOffline) [tone, headline] = ["bad", "No verdict while the studio is not running."];
    else if (check?.ok === false) [tone, headline] = ["bad", "No verdict until the errors are fixed."];
    else if (status.state === "failed" && !isOutOfDate) [tone, headline] = ["bad", status.error.split("\n")[0]];
    else if (facts.verdict) [tone, headline, note] = [facts.verdict.tone, facts.verdict.headline, facts.stage + aside];
    if (this.footer.textContent.slice(1) === headline + moved + note) return;
    this.footer.className = tone;
    this.footer.replaceChildren(sign(tone), make("div", {}, make("strong", {}, headline), make("div", {}, moved)), make("span", {}, note));
  }
}
