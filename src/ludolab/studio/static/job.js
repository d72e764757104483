// A tab that runs a job on the server: its progress, its report, and what it offers to do next.

import { make } from "./dom.js";
import { drop, get, post, sleep } from "./server.js";

const POLL_MILLISECONDS = [20, 40, 60, 80, 100, 150]; // many jobs are over in a moment

export class JobTab {
  job = null; // { id, key, version }, with those of the game when the job began
  status = null;

  constructor(id, draft) {
    this.root = document.getElementById(id);
    this.draft = draft;
    this.root.append(document.querySelector("#job-parts").content.cloneNode(true));
    this.form = this.root.querySelector("form");
    for (const part of ["progress", "notice", "offer", "report", "about"])
      this[part] = this.root.querySelector(`.${part}`);
    this.form.onsubmit = (event) => {
      event.preventDefault();
      this.start(id);
    };
    this.progress.querySelector("button").onclick = () => {
      this.form.querySelector("button").focus();
      post(`jobs/${this.job.id}/cancel`).catch(() => {}); // the next poll says what is wrong
    };
    draft.on("open", () => this.resume());
    draft.on("change", () => this.update());
    draft.on("checked", () => this.update());
  }

  get isStale() {
    return this.job !== null && this.job.version !== this.draft.version;
  }

  // A job outlives a reload of the page.
  resume() {
    const job = JSON.parse(sessionStorage.getItem(this.root.id));
    this.watch(job?.key === this.draft.key ? job : null);
  }

  async start(task) {
    const fields = Object.fromEntries(new FormData(this.form));
    const { draft } = this;
    const { key, version } = draft;
    const replaced = JSON.parse(sessionStorage.getItem(this.root.id)) ?? this.job;
    if (replaced) drop(`jobs/${replaced.id}`);
    this.watch(null);
    const mine = (this.starting = {});
    try {
      const job = { id: await post("jobs", { ...fields, task, draft }), key, version };
      if (mine !== this.starting || key !== draft.key) return drop(`jobs/${job.id}`);
      this.watch(job);
      sessionStorage.setItem(this.root.id, JSON.stringify(job));
    } catch (error) {
      if (!this.job) this.notice.textContent = error.message; // else it runs, but is too large to remember
    }
  }

  async watch(job) {
    Object.assign(this, { job, status: null, shownFacts: null });
    this.update();
    for (let polls = 0; job && job === this.job; polls++) {
      const status = await get(`jobs/${job.id}`).catch((error) =>
        error.status === 404 ? null : { state: "failed", error: error.message },
      );
      if (job !== this.job) return;
      if (!status) return this.watch(null); // the studio has been restarted since
      this.status = status;
      this.update();
      if (status.state !== "running") return;
      await sleep(POLL_MILLISECONDS[polls] ?? POLL_MILLISECONDS.at(-1));
    }
  }

  update() {
    const { state, label, done, total, error, facts = {}, pages = 0 } = this.status ?? {};
    this.about.hidden = pages > 0;
    this.progress.hidden = state !== "running";
    const [bar, words] = this.progress.children;
    if (total) Object.assign(bar, { max: total, value: done });
    else bar.removeAttribute("value");
    if (words.textContent !== label) words.textContent = label ?? "";
    const staleness = pages && this.isStale ? "This report is of the game before its last change." : "";
    const notice = { failed: error, cancelled: "Cancelled." }[state] ?? staleness;
    if (this.notice.textContent !== notice) this.notice.textContent = notice;
    if (this.shownFacts !== JSON.stringify(facts)) this.offer.replaceChildren(...this.offers(facts));
    this.shownFacts = JSON.stringify(facts);
    this.showReport(pages ? `/api/jobs/${this.job.id}/page?number=${pages}` : null);
  }

  // Charts cost a browser much work, so a report is loaded only once it is in view.
  showReport(src) {
    if (src === this.shownReport || (src && !this.root.offsetParent)) return;
    this.shownReport = src;
    this.report.replaceChildren(...(src ? [make("iframe", { src, title: "Report", sandbox: "allow-scripts" })] : []));
  }

  offers() {
    return [];
  }
}
