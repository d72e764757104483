// What each move of the present position would cost and do. The server is asked once for each.

import { get } from "./api.js";
import { make } from "./dom.js";

export class Previews {
  known = new Map();

  constructor(path) {
    this.path = path;
  }

  forget() {
    this.known.clear();
  }

  // Resolves to null if the game has moved on.
  get(action) {
    if (!this.known.has(action)) this.known.set(action, get(`${this.path}/previews/${action}`).catch(() => null));
    return this.known.get(action);
  }

  async lines(action) {
    const { costs = [], effects = [], note } = (await this.get(action)) ?? {};
    const line = (className) => ([text, odds]) =>
      make("span", { className }, ...(odds ? [make("span", { className: "odds" }, `${odds}: `)] : []), text);
    return [...costs.map(line("effect cost")), ...effects.map(line("effect")), ...(note ? [line("effect note")([note])] : [])];
  }

  async box(action, ...advice) {
    const name = make("strong", {}, (await this.get(action))?.name ?? "");
    return make("div", { className: "preview" }, name, ...(await this.lines(action)), ...advice.map((text) => make("em", {}, text)));
  }
}
