// A tab that shows something made from the game. It is made again when the text has changed and been
// checked, but only while the tab is in view.

import { fill } from "./dom.js";
import { levelNumber } from "./draft.js";
import { oneAtATime } from "./server.js";

export class Tool {
  madeFrom = null;

  // `settle` is how many milliseconds typing must pause for.
  constructor(id, draft, settle = 0) {
    this.root = document.getElementById(id);
    this.draft = draft;
    this.form = this.root.querySelector("form");
    this.notice = this.root.querySelector(".notice");
    draft.on("open", () => (this.madeFrom = null));
    draft.on("checked", () => {
      clearTimeout(this.timer);
      this.timer = setTimeout(this.update, this.madeFrom ? settle : 0);
    });
  }

  // Differs whenever there is something else to show.
  get version() {
    return this.draft.version;
  }

  update = oneAtATime(async () => {
    const { version } = this;
    if (!this.root.offsetParent || !this.draft.check || version === this.madeFrom) return;
    this.madeFrom = version;
    await this.attempt(() => this.render());
  });

  renew() {
    this.madeFrom = null;
    return this.update();
  }

  async attempt(work) {
    try {
      await work();
      this.notice.textContent = "";
    } catch (error) {
      this.complain(error);
    }
  }

  complain(error) {
    const isListed = error.status === 400 && this.draft.check?.ok === false; // beside the editor
    this.notice.textContent = isListed
      ? "The game has errors. This is brought up to date once they are fixed."
      : error.message;
  }
}

// A tool that shows the level in hand, and has a menu to pick another.
export class LevelTool extends Tool {
  constructor(id, draft, settle) {
    super(id, draft, settle);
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
