// A tab that shows something which the server makes from the game. It is rendered again when the game has
// changed and been checked, but only while the tab is in view.

import { oneAtATime } from "./api.js";
import { fill } from "./dom.js";
import { levelNumber } from "./draft.js";

export class Tab {
  renderedVersion = null;

  // `pause` is how many milliseconds typing must stop for.
  constructor(id, draft, pause = 0) {
    this.root = document.getElementById(id);
    this.draft = draft;
    this.form = this.root.querySelector("form");
    this.notice = this.root.querySelector(".notice");
    draft.on("open", () => (this.renderedVersion = null));
    draft.on("checked", () => {
      if (this.saysOffline && !draft.check.isOffline) this.notice.textContent = "";
      clearTimeout(this.timer);
      this.timer = setTimeout(this.update, this.renderedVersion ? pause : 0);
    });
  }

  // Differs whenever there is something else to render.
  get version() {
    return this.draft.digests?.game ?? "unknown";
  }

  update = oneAtATime(async () => {
    if (!this.root.offsetParent || !this.draft.check || this.version === this.renderedVersion) return;
    this.renderedVersion = this.version;
    await this.attempt(() => this.render());
  });

  show() {
    this.update();
  }

  renderAgain() {
    this.renderedVersion = null;
    return this.update();
  }

  async attempt(work) {
    try {
      await work();
      this.notice.textContent = "";
    } catch (error) {
      this.showError(error);
    }
  }

  showError(error) {
    this.saysOffline = error.isOffline;
    const isListed = error.status === 400 && this.draft.check?.ok === false; // below the editor
    this.notice.textContent = isListed
      ? "The game has errors. This is brought up to date once they are fixed."
      : error.message;
    if (!error.isOffline && error.status !== 404) return;
    // The server has stopped or restarted. The draft keeps checking, and then this is rendered again.
    this.renderedVersion = null;
    if (!this.draft.check?.isOffline) this.draft.recheck();
  }
}

// A tab that shows the chosen level, and has a menu to choose another.
export class LevelTab extends Tab {
  constructor(id, draft, pause) {
    super(id, draft, pause);
    const menu = this.form.level;
    const list = () => {
      const numbered = draft.levels.map(({ name }, index) => [index, levelNumber(name)]);
      fill(menu, numbered, draft.level).parentNode.hidden = !numbered.length;
    };
    menu.onchange = (event) => {
      event.stopPropagation();
      draft.chooseLevel(Number(menu.value));
    };
    draft.on("change", list);
    draft.on("level", () => {
      list();
      this.update();
    });
  }

  get version() {
    return `${this.draft.level} ${super.version}`;
  }
}
