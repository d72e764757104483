// Turns keys into an action for each person, tick by tick. A tap is one action however long the tick,
// and a key that is held repeats.

const ARROWS = { ArrowUp: "UP", ArrowLeft: "LEFT", ArrowDown: "DOWN", ArrowRight: "RIGHT", Enter: "USE" };
const LETTERS = { KeyW: "UP", KeyA: "LEFT", KeyS: "DOWN", KeyD: "RIGHT", Space: "USE" };
const TAP_MILLISECONDS = 140;
const REPEAT_MILLISECONDS = 300;
const MOST_WAITING = 3;

export class Keyboard {
  constructor(people) {
    const sets = people.length === 1 ? [{ ...ARROWS, ...LETTERS }] : [ARROWS, LETTERS];
    this.players = new Map(
      people.slice(0, 2).map((seat, index) => [seat, { keys: sets[index], taps: [], held: new Map() }]),
    );
  }

  get help() {
    const [first, second] = this.players.keys();
    if (first === undefined) return "";
    if (second === undefined) return "Arrows or W A S D move, Space uses. ";
    return `Player ${first + 1}: arrows and Enter. Player ${second + 1}: W A S D and Space. `;
  }

  // Whether a key was tapped, or has been held for long enough to repeat when the game waits for keys.
  get hasInput() {
    const isRepeating = (since) => performance.now() - since > REPEAT_MILLISECONDS;
    return [...this.players.values()].some(({ taps, held }) => taps.length || [...held.values()].some(isRepeating));
  }

  // Returns whether the key is one of the game's.
  press({ code }) {
    const player = [...this.players.values()].find(({ keys }) => keys[code]);
    if (player && !player.held.has(code)) {
      player.held.set(code, performance.now());
      if (player.taps.length < MOST_WAITING) player.taps.push(player.keys[code]);
    }
    return Boolean(player);
  }

  release({ code }) {
    for (const { held } of this.players.values()) held.delete(code);
  }

  releaseAll() {
    for (const player of this.players.values()) Object.assign(player, { taps: [], held: new Map() });
  }

  // A seat's action for this tick, or null. Of several held keys, the last pressed counts.
  take(seat) {
    const player = this.players.get(seat);
    if (!player) return null;
    const [code] = [...player.held].findLast(([, since]) => performance.now() - since > TAP_MILLISECONDS) ?? [];
    return player.taps.shift() ?? player.keys[code] ?? null;
  }
}
