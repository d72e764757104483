// The latest job of one kind for the open game. It goes on running on the server through edits, reloads and
// visits to other games. Only its own Cancel button, or a new job of its kind for its game, stops it.

import { drop, get, post, sleep } from "./api.js";
import { GameStorage } from "./game-storage.js";

const POLL_MILLISECONDS = [20, 40, 60, 80, 100, 150]; // many jobs are over in a moment
const RECONNECT_MILLISECONDS = 1000;
const STARTING = { state: "running", label: "Starting" };
const LOST = "The studio has been restarted, so this job is gone. Start it again.";

export class Job {
  id = null;
  status = {}; // from the server: { state, label, done, total, error, facts, pages, digest, fixedDigest }

  constructor(task, draft, onChange) {
    Object.assign(this, { task, draft, onChange, ids: new GameStorage(localStorage, task, draft) });
    draft.on("open", () => this.watch(this.ids.get()));
    draft.on("checked", () => this.status.isOffline && !draft.check.isOffline && this.show(null, {}));
  }

  get isRunning() {
    return this.status.state === "running";
  }

  // Whether the server has yet to say anything about it.
  get isLoading() {
    return this.status === STARTING;
  }

  get facts() {
    return this.status.facts ?? {};
  }

  get reportUrl() {
    return this.status.pages ? `/api/jobs/${this.id}/page?number=${this.status.pages}` : null;
  }

  // Whether the game is now exactly what this job's fix made it.
  get isApplied() {
    return Boolean(this.status.fixedDigest) && this.status.fixedDigest === this.draft.digests?.game;
  }

  // Whether the game differs from the one that the job was made from. A text that is not checked yet differs.
  get isOutOfDate() {
    const { digest } = this.status;
    return Boolean(digest) && !Object.values(this.draft.digests ?? {}).includes(digest) && !this.isApplied;
  }

  // `isAskedFor` is false for a job that starts by itself, while the user may be in the middle of typing a value.
  async start(fields, isAskedFor = true) {
    const { draft, task } = this;
    const { key } = draft;
    const watching = this.show(null, STARTING);
    try {
      if (isAskedFor) await draft.writeTypedValues();
      if (watching !== this.watching) return;
      if (this.ids.get()) drop(`jobs/${this.ids.get()}`);
      const id = await post("jobs", { ...fields, task, draft });
      if (watching === this.watching) {
        this.ids.set(id);
        this.watch(id);
        if (isAskedFor) draft.recheck(); // the job may have read a newer sheet than the last check did
      } else if (key === draft.key) {
        drop(`jobs/${id}`); // it was started again meanwhile
      } else {
        this.ids.set(id, key); // another game was opened meanwhile
      }
    } catch (error) {
      if (watching === this.watching) this.show(null, { state: "failed", error: error.message, isOffline: error.isOffline });
      if (error.isOffline) draft.recheck();
    }
  }

  cancel() {
    post(`jobs/${this.id}/cancel`).catch(() => {}); // the next poll says what is wrong
  }

  forget() {
    if (this.id) drop(`jobs/${this.id}`);
    this.show(null, {});
  }

  // Returns a token that stays in `watching` until something else is shown.
  show(id, status) {
    Object.assign(this, { id, status, watching: {} });
    this.onChange();
    return this.watching;
  }

  async watch(id) {
    const watching = this.show(id, id ? STARTING : {});
    for (let polls = 0; id; polls++) {
      const answer = await get(`jobs/${id}`).catch((error) => error);
      if (watching !== this.watching) return;
      if (answer.status === 404) {
        if (this.ids.get() === id) this.ids.set(null);
        return this.show(null, polls ? { state: "failed", error: LOST } : {});
      }
      const isAnswered = !(answer instanceof Error);
      this.status = isAnswered ? answer : { ...this.status, state: "running", label: answer.message };
      this.onChange();
      if (!this.isRunning) return;
      await sleep(isAnswered ? (POLL_MILLISECONDS[polls] ?? POLL_MILLISECONDS.at(-1)) : RECONNECT_MILLISECONDS);
    }
  }

  // Resolves to the rules with this job's fix. The server refuses if the game or a sheet has changed.
  async apply() {
    const { id } = this;
    const text = await post(`jobs/${id}/apply`, this.draft);
    const status = await get(`jobs/${id}`); // it now has the digest of the fixed game
    if (id === this.id) this.status = status;
    return text;
  }
}
