// The open game. Every edit is written to the browser's storage at once, and to disk only on saving.
//
// A game's key is "file:NAME", "bundled:NAME", "sheet:NAME", "given:NAME" (by the command line) or "new:NAME".
// Events: "open" (another game), "change" (any text, or the list of files), "checked", "saved",
// and "level" (another is in hand).

import { get, oneAtATime, post } from "./server.js";

const isEdited = (file) => file.text !== file.saved;
export const levelNumber = (name) => Number(name.match(/(\d+)\.txt$/i)?.[1] ?? 0);
export const stem = (name) => name.replace(/\.[^./]*$/, "");
export const baseName = (name) => name.split("/").pop();

export class Draft extends EventTarget {
  key = null;
  files = []; // the rules, then each level: { name, text, saved }, where saved is null if there is no file yet
  level = 0; // the one in hand, which is played and painted
  options = {};
  check = null; // of the present text, once the server has answered
  sheets = ""; // changes when a sheet that the rules read does
  isKept = true; // false if the browser's storage is full

  constructor(folder) {
    super();
    this.prefix = `ludolab ${folder} `;
    const refresh = () => this.key && this.refresh().catch(() => {}); // saving will say what is wrong
    addEventListener("focus", refresh);
    addEventListener("storage", (event) => event.key === this.prefix + this.key && refresh());
    addEventListener("beforeunload", (event) => this.isKept || event.preventDefault());
  }

  get rules() {
    return this.files[0];
  }

  get levels() {
    return this.files.slice(1);
  }

  get language() {
    return /\.sgdl$/i.test(this.rules.name) ? "sgdl" : "vgdl";
  }

  get isUnsaved() {
    return this.files.some(isEdited);
  }

  get hasEdits() {
    return !this.isKept || this.stored(this.key) !== null;
  }

  // The game with only the level in hand, if it has any.
  get atLevel() {
    return this.withLevels(this.levels.slice(this.level, this.level + 1));
  }

  // Differs between any two states of the game that could play differently.
  get version() {
    return JSON.stringify([this.files.map((file) => file.text), this.sheets]);
  }

  // As the server takes it: with every level, or with those given.
  toJSON() {
    return this.withLevels(this.levels);
  }

  withLevels(levels) {
    return { ...this.options, files: [this.rules, ...levels].map(({ name, text }) => ({ name, text })) };
  }

  on(type, listener) {
    this.addEventListener(type, listener);
  }

  emit(type) {
    this.dispatchEvent(new Event(type));
  }

  unsavedKeys() {
    const ours = Object.keys(localStorage).filter((key) => key.startsWith(this.prefix));
    return ours.map((key) => key.slice(this.prefix.length));
  }

  stored(key) {
    return JSON.parse(localStorage.getItem(this.prefix + key));
  }

  // The game as the server has it now, with any unsaved edits laid over it.
  async read(key) {
    const [, origin, name] = key.match(/^(\w+):(.*)$/s) ?? [];
    if (origin === "new" && this.stored(key)) return this.stored(key);
    const fresh = await get(`games/${origin}`, { name }).catch((error) => {
      if (!this.stored(key)) throw error;
    });
    const stored = this.stored(key);
    if (!stored || !fresh) return stored ?? fresh;
    const edited = stored.files.filter(isEdited);
    const byName = new Map([...fresh.files, ...edited].map((file) => [file.name, file]));
    return { ...fresh, files: [...byName.values()] };
  }

  async open(key) {
    this.become(key, await this.read(key));
  }

  // Opens a game that exists nowhere else, under a key that no other unsaved game has.
  openNew(game) {
    let key = `new:${game.files[0].name}`;
    for (let copy = 2; this.stored(key); copy++) key = `new:${game.files[0].name} (${copy})`;
    this.become(key, game);
    this.keep();
    this.emit("change");
  }

  become(key, { files, ...options }) {
    Object.assign(this, { key, files, options, level: 0, check: null, isKept: true });
    this.emit("open");
    this.changed();
  }

  // Takes in what another program or another tab has changed.
  async refresh() {
    const [key, before] = [this.key, JSON.stringify(this.files)];
    const { files } = await this.read(key);
    const isUntouched = this.isKept && key === this.key && before === JSON.stringify(this.files);
    if (isUntouched && before !== JSON.stringify(files)) {
      this.files = files;
      this.changed();
    } else {
      this.recheck(); // a sheet may have changed
    }
  }

  edit(name, text) {
    const file = this.files.find((one) => one.name === name);
    if (!file || file.text === text) return;
    file.text = text;
    this.keep();
    this.changed();
  }

  addLevel(text) {
    const numbers = this.levels.map(({ name }) => levelNumber(name));
    const last = this.levels.at(-1)?.name ?? `${stem(this.rules.name)}_lvl.txt`;
    this.files.push({ name: last.replace(/\d*\.txt$/i, `${Math.max(-1, ...numbers) + 1}.txt`), text, saved: null });
    this.keep();
    this.changed();
  }

  chooseLevel(index) {
    this.level = index;
    this.emit("level");
  }

  keep() {
    try {
      if (this.isUnsaved)
        localStorage.setItem(this.prefix + this.key, JSON.stringify({ ...this.options, files: this.files }));
      else this.forget(this.key);
      this.isKept = true;
    } catch {
      this.isKept = false;
    }
  }

  forget(key) {
    localStorage.removeItem(this.prefix + key);
  }

  // Notes that these files are now on disk. Whatever was typed while they were being written stays an edit.
  markSaved(written) {
    const old = this.key;
    this.files = this.files.map((file, index) =>
      written[index] ? { ...file, name: written[index].name, saved: written[index].text } : file,
    );
    this.key = `file:${this.rules.name}`;
    this.forget(old);
    this.keep();
    this.emit("saved");
    if (old !== this.key) this.changed();
  }

  changed() {
    if (this.level >= this.levels.length) this.level = 0;
    this.check = null;
    this.emit("change");
    this.recheck();
  }

  recheck = oneAtATime(async () => {
    const asked = JSON.stringify(this);
    const check = await post("check", this).catch((error) => ({
      ok: false,
      diagnostics: [{ severity: "error", message: error.message, file: this.rules.name, line: 0 }],
    }));
    if (asked !== JSON.stringify(this)) return;
    this.check = check;
    this.sheets = check.sheets ?? "";
    this.emit("checked");
  });
}
