// What was done in Paint, so that its Undo takes back that and nothing else. A map may lie in the rules, where a
// parameter may have changed since.

export class PaintHistory {
  steps = []; // functions, each of which undoes one

  // `read` makes a level from a file.
  constructor(draft, read) {
    Object.assign(this, { draft, read });
    for (const event of ["open", "rekey"]) draft.on(event, () => (this.steps = []));
  }

  undo() {
    this.steps.pop()?.();
  }

  // `joinsLast` makes this edit part of the last step, as within one stroke of the brush.
  edit(file, text, joinsLast = false) {
    if (text === file.text) return;
    const { draft } = this;
    if (!joinsLast) {
      const before = { name: file.name, text: file.text, level: this.read(file) };
      this.steps.push(Object.assign(() => this.restore(before), { before }));
    }
    this.steps.at(-1).before.edited = text;
    draft.edit(file.name, text, joinsLast);
  }

  restore({ name, text, level, edited }) {
    const file = this.draft.files.find((one) => one.name === name);
    if (file) this.draft.edit(name, file.text === edited ? text : this.read(file).withCellsOf(level));
  }

  addLevel(text) {
    const { draft } = this;
    const [rules, count] = [draft.rules.text, draft.levels.length];
    draft.addLevel(text);
    const [added, rulesAfter] = [draft.levels.slice(count).map(({ name }) => name), draft.rules.text];
    this.steps.push(() => {
      // The game's own map may have moved out into the first of them. It goes back if the rules are as they were.
      const goesBack = draft.rules.text === rulesAfter;
      for (const name of goesBack ? added : added.slice(-1)) draft.removeLevel(name);
      if (goesBack) draft.edit(draft.rules.name, rules);
    });
  }

  removeLevel(file) {
    this.draft.removeLevel(file.name);
    this.steps.push(() => this.draft.putBackLevel(file));
  }
}
