// Turns keys into an action for each person, tick by tick. A tap is one action however long the tick,
// and a key that is held repeats.

const ARROWS = { ArrowUp: "UP", ArrowLeft: "LEFT", ArrowDown: "DOWN", ArrowRight: "RIGHT", Enter: "USE" };
const LETTERS = { KeyW: "UP", KeyA: "LEFT", KeyS: "DOWN", KeyD: "RIGHT", Space: "USE" };
const TAP_MILLISECONDS = 140;
const MOST_WAITING = 3;

export class Keyboard {
  constructor(people) {
    const sets = people.length === 1 ? [{ ...ARROWS, ...LETTERS }] : [ARROWS, LETTERS];
    this.hands = new Map(
      people.slice(0, 2).map((seat, index) => [seat, { keys: sets[index], taps: [], held: new Map() }]),
    );
  }

  get help() {
    const [first, second] = this.hands.keys();
    if (first === undefined) return "";
    if (second === undefined) return "Arrows or W A S D move, Space uses. ";
    return `Player ${first + 1}: arrows and Enter. Player ${second + 1}: W A S D and Space. `;
  }

  get hasTaps() {
    return [...this.hands.values()].some((hand) => hand.taps.length);
  }

  // Returns whether the key is one of the game's.
  press({ code }) {
    const hand = [...this.hands.values()].find(({ keys }) => keys[code]);
    if (hand && !hand.held.has(code)) {
      hand.held.set(code, performance.now());
      if (hand.taps.length < MOST_WAITING) hand.taps.push(hand.keys[code]);
    }
    return Boolean(hand);
  }

  release({ code }) {
    for (const { held } of this.hands.values()) held.delete(code);
  }

  releaseAll() {
    for (const hand of this.hands.values()) Object.assign(hand, { taps: [], held: new Map() });
  }

  // A seat's action for this tick, or null. Of several held keys, the last pressed counts.
  take(seat) {
    const hand = this.hands.get(seat);
    if (!hand) return null;
    const [code] = [...hand.held].findLast(([, since]) => performance.now() - since > TAP_MILLISECONDS) ?? [];
    return hand.taps.shift() ?? hand.keys[code] ?? null;
  }
}
