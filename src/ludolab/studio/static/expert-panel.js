// The expert at a person's side: it is handed to the game in play, gives hints, and draws the chance of winning.

import { get, oneAtATime, post } from "./api.js";
import { chanceGraph } from "./chance-graph.js";
import { button, make, percent } from "./dom.js";
import { ExpertTraining } from "./expert-training.js";

const MOST_HINTS = 3;
const CAVEAT = "The expert's estimate. The interval covers the luck of its samples, but not its errors of judgement.";

const withInterval = ({ value, low, high }) =>
  percent(low) === percent(high) ? percent(value) : `${percent(value)} [${percent(low)}, ${percent(high)}]`;

export class ExpertPanel {
  game = null; // a LiveGame
  given = null; // which session has which expert
  hintedPosition = null; // for which a hint was asked

  constructor(view, draft, showError) {
    const [root, effort] = [view.querySelector(".expert"), view.querySelector("[name=effort]")];
    Object.assign(this, { root, showError });
    this.hints = root.querySelector(".hints");
    this.chances = root.querySelector(".chances");
    this.training = new ExpertTraining(root.querySelector(".training"), draft, effort, () => this.handOver());
  }

  get hasExpert() {
    return Boolean(this.game) && this.given?.path === this.game.path;
  }

  follow(game) {
    this.game = game;
    this.chances.replaceChildren();
    if (!game?.header.turnBased) return;
    game.log.root.after(this.root);
    this.training.want(game.session.hasLearnedPlayers);
  }

  moved() {
    this.hints.replaceChildren();
    this.drawChances();
  }

  askForHint() {
    this.hintedPosition = this.game.position;
    this.training.want();
    this.showHint();
  }

  handOver = oneAtATime(async () => {
    const { game, training } = this;
    const { ready } = training;
    if (!game?.header.turnBased || game.isOutOfDate || !ready || (this.hasExpert && this.given.ready === ready)) return;
    await this.attempt(game, async () => {
      await post(`${game.path}/expert`, { job: training.job.id });
      this.given = { path: game.path, ready };
      this.game?.expertArrived();
      this.showHint();
      this.drawChances();
    });
  });

  async showHint() {
    const { game, hintedPosition } = this;
    if (!game?.position.choices || game.position !== hintedPosition) return;
    this.hints.replaceChildren(this.hasExpert ? "The expert is thinking…" : "The hint will come when the expert is ready.");
    if (!this.hasExpert) return;
    await this.attempt(game, async () => {
      const hint = await get(`${game.path}/hint`);
      if (game.isClosed || game.position !== hintedPosition) return;
      const row = (one) => button(`${withInterval(one)} ${one.name}`, () => game.choose(one.action));
      this.hints.replaceChildren(make("strong", {}, "Best moves, by its estimate"), ...hint.slice(0, MOST_HINTS).map(row));
      game.showChances(hint);
    });
  }

  drawChances = oneAtATime(async () => {
    const { game } = this;
    if (!this.hasExpert || game.position.passTo !== null) return this.chances.replaceChildren();
    await this.attempt(game, async () => {
      const { seat, points, turningPoints } = await get(`${game.path}/chances`);
      if (game !== this.game || game.position.passTo !== null) return;
      const label = `Player ${seat + 1}'s chance of winning`;
      const pick = (tick) => (game.pause(), game.seek(tick));
      const turn = (tick, rank) => {
        const swing = `${percent(points[tick - 1].value)} → ${percent(points[tick].value)}`;
        return button(`${rank + 1}. ${swing}, ${game.frames[tick]?.entry[1] ?? ""}`, () => pick(tick), { className: "turn" });
      };
      this.chances.replaceChildren(
        make("div", { title: CAVEAT }, make("strong", {}, label), ` ${withInterval(points.at(-1))}`),
        chanceGraph(label, points, { marked: turningPoints, pick }),
        ...turningPoints.map(turn),
      );
      if (points.length <= game.last) this.drawChances();
    });
  });

  // The server refuses a question about a position that the game has left, and then nobody wants the answer.
  async attempt(game, work) {
    await work().catch((error) => game.isClosed || error.status === 400 || this.showError(error));
  }
}
