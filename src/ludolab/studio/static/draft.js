// The open game. It is the only place that holds unsaved work: the editor, the painter and the parameter
// boxes all show it and change it. Each change goes to the browser's storage at once, and to disk on saving.
//
// A game's key is "file:NAME", "bundled:NAME", "sheet:NAME", "given:NAME" (by the command line) or "new:NAME".
//
// Events:
//   open     another game was opened
//   change   a text or the list of files has changed
//   status   what is unsaved has changed, but no text has
//   checked  the server has checked the present text
//   refused  a typed value was not valid, and has been dropped
//   level    another level was chosen
//   rekey    saving has given the game a new key; the event's detail is the old one

import { get, oneAtATime, post } from "./api.js";
import { OwnMap } from "./level-text.js";

const RECONNECT_MILLISECONDS = 1000;

const isEdited = (file) => file.text !== file.saved;
export const levelNumber = (name) => Number(name.match(/(\d+)\.txt$/i)?.[1] ?? 0);
export const stem = (name) => name.replace(/\.[^./]*$/, "");
export const baseName = (name) => name.split("/").pop();

// The files as the server has them now, with our edits laid over them. A file that has gone from the disk
// is kept and marked, since ours may be its last copy.
function merge(ours, theirs, removed) {
  const kept = theirs.filter((file) => !removed.some(({ name }) => name === file.name));
  const files = new Map(kept.map((file) => [file.name, file]));
  for (const { name, text, saved } of ours) {
    if (!files.has(name)) files.set(name, { name, text, saved, isMissing: saved !== null });
    else if (text !== saved && text !== files.get(name).text) files.set(name, { name, text, saved });
  }
  const [rules, ...levels] = files.values();
  return [rules, ...levels.sort((one, other) => levelNumber(one.name) - levelNumber(other.name))];
}

export class Draft extends EventTarget {
  key = null;
  files = []; // the rules, then each level: { name, text, saved, isMissing }. A new file's `saved` is null.
  removed = []; // levels that saving will delete from the disk
  typedValues = {}; // by parameter name: what was typed in its box, until the server has written it into the rules
  level = 0; // the index of the one that is played and painted
  options = {};
  check = null; // the server's check of the present text, once it has answered
  digests = null; // of the present text and sheets, once the server has answered: { game, rules }
  isStored = true; // false if the browser's storage is full
  reads = 0; // counts the reads from disk, so that the answer to an outdated one is ignored

  constructor(folder) {
    super();
    this.folder = folder;
    this.prefix = `ludolab ${folder} `;
    addEventListener("focus", () => this.refresh());
    addEventListener("storage", (event) => event.key === this.prefix + this.key && this.refresh());
    addEventListener("beforeunload", (event) => this.isStored || event.preventDefault());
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

  get missingFiles() {
    return this.files.filter((file) => file.isMissing);
  }

  get isUnsaved() {
    const lists = [this.files.filter(isEdited), this.missingFiles, this.removed, Object.keys(this.typedValues)];
    return lists.some((list) => list.length > 0);
  }

  get hasEdits() {
    return !this.isStored || this.stored(this.key) !== null;
  }

  // The game with only the chosen level, if it has any.
  get atLevel() {
    return this.withLevels(this.levels.slice(this.level, this.level + 1));
  }

  // The game as the server takes it.
  toJSON() {
    return this.withLevels(this.levels);
  }

  withLevels(levels) {
    return { ...this.options, files: [this.rules, ...levels].map(({ name, text }) => ({ name, text })) };
  }

  on(type, listener) {
    this.addEventListener(type, (event) => listener(event.detail));
  }

  emit(type, detail = {}) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }

  unsavedKeys() {
    const ours = Object.keys(localStorage).filter((key) => key.startsWith(this.prefix));
    return ours.map((key) => key.slice(this.prefix.length));
  }

  stored(key) {
    return JSON.parse(localStorage.getItem(this.prefix + key));
  }

  // Resolves to the game as the server has it, or to null if it has none.
  async fetch(key, query = {}) {
    const [, origin, name] = key.match(/^(\w+):(.*)$/s) ?? [];
    if (origin === "new") return null;
    return get(`games/${origin}`, { name, ...query }).catch((error) => {
      if (error.status === 404) return null;
      throw error;
    });
  }

  async open(key, query = {}) {
    const fresh = await this.fetch(key, query).catch((error) => {
      if (!this.stored(key)) throw error;
      return { files: this.stored(key).files }; // the edits can still be saved under another name
    });
    const stored = this.stored(key);
    if (!fresh && !stored) throw new Error(`There is no game ${key.replace(/^\w+:/, "")}. It may have been moved.`);
    const files = merge(stored?.files ?? [], fresh?.files ?? [], stored?.removed ?? []);
    this.become(key, { ...stored, ...fresh, files });
  }

  // Opens a game that exists nowhere else, under a key that no other unsaved game has.
  openNew(game) {
    let key = `new:${game.files[0].name}`;
    for (let copy = 2; this.stored(key); copy++) key = `new:${game.files[0].name} (${copy})`;
    this.become(key, game);
    this.store();
  }

  become(key, { files, removed = [], typedValues = {}, ...options }) {
    this.reads++;
    Object.assign(this, { key, files, removed, typedValues, options, level: 0, check: null, digests: null, isStored: true });
    this.emit("open");
    this.changed();
  }

  // Takes in what another program, or another tab of the browser, has changed.
  async refresh() {
    if (!this.key) return;
    const read = ++this.reads;
    const fresh = await this.fetch(this.key).catch(() => undefined); // the check, or saving, says what is wrong
    if (read !== this.reads) return;
    if (fresh === undefined) return this.recheck();
    const stored = this.isStored ? this.stored(this.key) : this;
    // With nothing stored there are no edits, or another tab has just saved or discarded them.
    const unedited = this.files.filter((file) => file.saved !== null).map((file) => ({ ...file, text: file.saved }));
    const ours = stored?.files ?? unedited;
    if (!ours.length && !fresh) return this.recheck();
    const before = JSON.stringify(this);
    this.removed = stored?.removed ?? [];
    this.files = merge(ours, fresh?.files ?? [], this.removed);
    this.typedValues = stored?.typedValues ?? {};
    // Another tab may be typing into the storage, so it is written here only if that is needed.
    const hasLostMore = this.missingFiles.length > ours.filter((file) => file.isMissing).length;
    if (hasLostMore || (stored && !this.isUnsaved)) this.store();
    if (before !== JSON.stringify(this)) return this.changed();
    this.emit("status");
    this.recheck(); // a sheet may have changed
  }

  // `joinsUndo` makes this edit part of the same undo step as the last, as within one stroke of the brush.
  edit(name, text, joinsUndo = false) {
    const file = this.files.find((one) => one.name === name);
    if (!file || file.text === text) return;
    file.text = text;
    this.store();
    this.changed({ joinsUndo });
  }

  typeValue(name, value) {
    this.typedValues[name] = value;
    this.store();
  }

  // Writes the typed values into the rules. One that the server refuses is dropped, and the refusal is thrown.
  writeTypedValues = oneAtATime(async () => {
    while (Object.keys(this.typedValues).length) {
      const [[name, value]] = Object.entries(this.typedValues);
      const [key, before] = [this.key, this.rules.text];
      const text = await post("parameters/set", { draft: this, name, value: value.trim() }).catch((error) => error);
      if (text.isOffline) throw text;
      if (key !== this.key || before !== this.rules.text || value !== this.typedValues[name]) continue;
      delete this.typedValues[name];
      this.store();
      if (text instanceof Error) {
        this.emit("refused");
        throw new Error(`${name} was not changed: ${text.message}`);
      }
      this.edit(this.rules.name, text);
    }
  });

  addLevel(text) {
    const add = (text) => {
      const number = Math.max(-1, ...[...this.levels, ...this.removed].map(({ name }) => levelNumber(name))) + 1;
      const last = this.levels.at(-1)?.name ?? `${stem(this.rules.name)}_lvl.txt`;
      this.files.push({ name: last.replace(/\d*\.txt$/i, `${number}.txt`), text, saved: null });
    };
    // Level files replace the map in the rules, so that map moves out and becomes the first of them.
    const ownMap = this.language === "sgdl" && !this.levels.length && new OwnMap(this.rules.text);
    if (ownMap?.rows) {
      add(ownMap.asLevelFile);
      this.rules.text = ownMap.rulesWithoutMap;
    }
    add(text);
    this.store();
    this.changed();
  }

  removeLevel(name) {
    const file = this.levels.find((level) => level.name === name);
    if (!file) return;
    this.files = this.files.filter((other) => other !== file);
    // A game that is not in the folder yet gets its levels from elsewhere each time that it is opened.
    if (file.saved !== null || this.rules.saved === null) this.removed.push(file);
    this.store();
    this.changed();
  }

  putBackLevel(file) {
    if (this.files.some(({ name }) => name === file.name)) return;
    const isOnDisk = this.removed.some(({ name }) => name === file.name);
    this.removed = this.removed.filter(({ name }) => name !== file.name);
    this.files.push({ ...file, saved: isOnDisk ? file.saved : null });
    this.files = merge([], this.files, []); // in order of number
    this.store();
    this.changed();
  }

  chooseLevel(index) {
    this.level = index;
    this.emit("level");
  }

  store() {
    const { options, files, removed, typedValues } = this;
    try {
      if (!this.isUnsaved) this.forget(this.key);
      else localStorage.setItem(this.prefix + this.key, JSON.stringify({ ...options, files, removed, typedValues }));
      this.isStored = true;
    } catch {
      this.isStored = false;
    }
    this.emit("status");
  }

  forget(key) {
    localStorage.removeItem(this.prefix + key);
  }

  // Notes that files are on disk. `written` has each one's new name and its text, by its old name.
  // Whatever was typed while they were being written stays an edit.
  markSaved(written, deleted) {
    const oldKey = this.key;
    this.removed = this.removed.filter((file) => !deleted.some(({ name }) => name === file.name));
    this.files = this.files.map((file) => {
      const { name, text: saved } = written.get(file.name) ?? {};
      return name ? { name, text: file.text, saved } : file;
    });
    this.key = `file:${this.rules.name}`;
    this.forget(oldKey);
    this.store();
    if (oldKey !== this.key) {
      this.emit("rekey", oldKey);
      this.emit("change");
    }
    this.refresh();
  }

  changed(detail) {
    if (this.level >= this.levels.length) this.level = 0;
    this.check = this.digests = null;
    this.emit("change", detail);
    this.recheck();
  }

  recheck = oneAtATime(async () => {
    const asked = JSON.stringify(this);
    const check = await post("check", this).catch(({ message, isOffline }) => ({
      ok: false,
      isOffline,
      diagnostics: [{ severity: "error", message, file: this.rules.name, line: 0 }],
    }));
    clearTimeout(this.reconnect);
    if (check.isOffline) this.reconnect = setTimeout(() => this.refresh(), RECONNECT_MILLISECONDS);
    if (asked !== JSON.stringify(this)) return;
    this.check = check;
    if (!check.isOffline) this.digests = check.digests ?? null;
    this.emit("checked");
  });
}
