// A small value that the browser remembers for each game, such as the id of a job. It follows the game when
// that is saved under a new key.

export class GameStorage {
  constructor(storage, name, draft) {
    Object.assign(this, { storage, draft, prefix: `ludolab-${name} ${draft.folder} ` });
    draft.on("rekey", (oldKey) => {
      this.set(this.get(oldKey));
      this.set(null, oldKey);
    });
  }

  get(key = this.draft.key) {
    return JSON.parse(this.storage.getItem(this.prefix + key));
  }

  set(value, key = this.draft.key) {
    try {
      if (value === null) this.storage.removeItem(this.prefix + key);
      else this.storage.setItem(this.prefix + key, JSON.stringify(value));
    } catch {
      // The storage is full. Everything still works until the page is reloaded.
    }
  }
}
