// A tab that runs a job. Everything that it shows is worked out from the job's status and the draft's digests.

import { make, setText } from "./dom.js";
import { Job } from "./job.js";

const OUT_OF_DATE = "Out of date: the game has changed since this was started.";

export class JobTab {
  constructor(id, draft) {
    this.root = document.getElementById(id);
    this.draft = draft;
    this.root.append(document.querySelector("#job-parts").content.cloneNode(true));
    this.form = this.root.querySelector("form");
    for (const part of ["progress", "notice", "actions", "report", "about"])
      this[part] = this.root.querySelector(`.${part}`);
    this.job = new Job(id, draft, () => this.update());
    this.form.onsubmit = (event) => {
      event.preventDefault();
      this.start();
    };
    this.progress.querySelector("button").onclick = () => {
      this.form.querySelector("button").focus();
      this.shownJob.cancel();
    };
    for (const event of ["change", "status", "checked"]) draft.on(event, () => this.update());
  }

  get shownJob() {
    return this.job;
  }

  get fields() {
    return Object.fromEntries(new FormData(this.form));
  }

  // The sentences above the report.
  get notices() {
    const { status, isOutOfDate } = this.shownJob;
    return [{ failed: status.error, cancelled: "Cancelled." }[status.state], isOutOfDate && OUT_OF_DATE];
  }

  start() {
    this.job.start(this.fields);
  }

  show() {
    this.update();
  }

  update() {
    const job = this.shownJob;
    const { label, done, total } = job.status;
    this.about.hidden = job.reportUrl !== null;
    this.progress.hidden = !job.isRunning || !job.id;
    const [bar, words] = this.progress.children;
    if (total) Object.assign(bar, { max: total, value: done });
    else bar.removeAttribute("value");
    setText(words, label ?? "");
    setText(this.notice, this.notices.filter(Boolean).join(" "));
    this.showActions();
    this.showReport(job.reportUrl);
  }

  // The buttons between the notice and the report.
  makeActions() {
    return [];
  }

  // They are replaced only if they look different, so that a button keeps the focus, and a click on it lands.
  showActions() {
    const actions = this.makeActions();
    const markup = this.shownJob.id + actions.map((element) => element.outerHTML).join("");
    if (markup !== this.shownActions) this.actions.replaceChildren(...actions);
    this.shownActions = markup;
  }

  // Charts cost a browser much work, so a report is loaded only once it is in view.
  showReport(wanted) {
    if (wanted === this.shownReport) return;
    const src = (this.shownReport = this.root.offsetParent ? wanted : null);
    this.report.replaceChildren(...(src ? [make("iframe", { src, title: "Report", sandbox: "allow-scripts" })] : []));
  }
}
