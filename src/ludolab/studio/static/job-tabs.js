// What is particular to the Evaluate, Balance and Generate tabs.

import { button, diffListing, make, sign } from "./dom.js";
import { stem } from "./draft.js";
import { JobTab } from "./job.js";
import { save } from "./saving.js";
import { post } from "./server.js";

const SETTLE_MILLISECONDS = 400; // a pause in typing
const LIVE = "ludolab live verdict";

// It also keeps the verdict at the foot of the page up to date.
export class Evaluate extends JobTab {
  constructor(draft, showTab) {
    super("evaluate", draft);
    const { live } = this.form;
    this.strip = document.querySelector("#verdict");
    this.strip.onclick = () => showTab("evaluate");
    live.checked = localStorage.getItem(LIVE) !== "false";
    live.onchange = () => (localStorage.setItem(LIVE, live.checked), this.judge());
    draft.on("checked", () => {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.judge(), this.job ? SETTLE_MILLISECONDS : 0);
    });
  }

  judge() {
    const isDue = !this.job || this.isStale || this.status?.state === "failed";
    if (this.form.live.checked && this.draft.check?.ok && isDue) this.start("verdict");
  }

  update() {
    super.update();
    const { state, error, facts: { verdict, stage } = {} } = this.status ?? {};
    const isRunning = this.job && (!state || state === "running");
    const aside = this.isStale ? ", before your edit" : isRunning ? ", sharpening…" : "";
    let [tone, headline, note] = ["note", isRunning ? "Playing the game…" : "No verdict yet.", ""];
    if (this.draft.check?.ok === false) [tone, headline] = ["bad", "No verdict until the errors are fixed."];
    else if (state === "failed") [tone, headline] = ["bad", error.split("\n")[0]];
    else if (verdict) [tone, headline, note] = [verdict.tone, verdict.headline, stage + aside];
    if (this.strip.textContent.slice(1) === headline + note) return;
    this.strip.className = tone;
    this.strip.replaceChildren(sign(tone), make("strong", {}, headline), make("span", {}, note));
  }
}

export class Balance extends JobTab {
  constructor(draft) {
    super("balance", draft);
  }

  // The report is about the fix, so applying that does not outdate it.
  get isStale() {
    return !this.job?.applied && super.isStale;
  }

  offers({ diff, met }) {
    if (!diff?.length) return [];
    const outcome = make("span", { role: "status" });
    const apply = async ({ target }) => {
      outcome.textContent = await this.apply().catch((error) => error.message);
      target.disabled = this.job?.applied === true;
    };
    const title = met ? "Proposed fix" : "The closest found, which misses the goal";
    return [
      make("h3", {}, title),
      button("Apply and save", apply, { className: "primary" }),
      outcome,
      diffListing(diff),
    ];
  }

  async apply() {
    const { draft, job } = this;
    const fix = this.isStale ? null : await post(`jobs/${job.id}/adopt`);
    if (this.isStale) return "The game has changed since. Find a fix again.";
    job.applied = true;
    draft.edit(draft.rules.name, fix.text);
    if (!(await save(draft))) return "Applied, but not saved.";
    return `Saved in ${[...fix.sheets, draft.rules.name].join(" and ")}.`;
  }
}

export class Generate extends JobTab {
  constructor(draft, showTab) {
    super("generate", draft);
    this.showTab = showTab;
  }

  // The list of new games stays while one after another is tried.
  resume() {
    if (!this.draft.key.startsWith("new:") || !this.status?.facts?.games) super.resume();
  }

  get isStale() {
    return false;
  }

  offers({ games = [], levels = {} }) {
    const open = (game) => () => {
      this.draft.openNew(structuredClone(game));
      this.showTab("play");
    };
    const add = (text) => (event) => {
      this.draft.addLevel(text);
      Object.assign(event.target, { disabled: true, textContent: `Added as ${this.draft.levels.at(-1).name}` });
    };
    return [
      ...games.map((game) => button(`Open ${stem(game.files[0].name)}`, open(game))),
      ...Object.entries(levels).map(([name, text]) => button(`Add ${stem(name)}`, add(text))),
    ];
  }
}
