"""The course of training: try both methods, go on with the better, and keep checkpoints that are no worse."""

import math
from collections.abc import Callable
from dataclasses import replace

from ludolab.agents.expert.agent import LEVELS, Checkpoint, Expert, require_learnable
from ludolab.agents.expert.self_play import Style
from ludolab.agents.expert.sessions import METHODS, MIXING, Player, Session, Share, methods_for, playing_style
from ludolab.agents.expert.weights import DenseWeights, Weights
from ludolab.core.diagnostics import UsageError, suggest
from ludolab.core.game import Game
from ludolab.core.progress import Progress, in_threads
from ludolab.core.streams import child_seed

EFFORTS = {"quick": 4.4e6, "default": 44e6, "thorough": 440e6}  # work, in about microseconds of one core

# The rest are shares of that work. Both methods reach the first checkpoints, which are the lower levels.
_TRIAL_CHECKPOINTS = (0.001, 0.01, 0.1)
_LATER_CHECKPOINTS = (0.25, 0.5, 0.78)
_WARM_START = 0.25
_MEASURING, _MATCH, _ROUND = 0.002, 0.006, 0.01
_FORGETTING = 0.1  # of Adagrad's sums, after each round
_LAST_RATE = 0.2  # the learning rates fall to this share over the second half of training
_RECENCY = 2.0  # a checkpoint is a mean over its rounds, which cancels noise. At 2, round n has weight n.
_NEAR_TIE = 0.05  # then the first method goes on, because its play is more varied and harder to exploit
_RIVALRY = 1.0  # the most work against a weak rival, beside 1 of self-play
_PROBING, _PROBE_MATCH = 0.2, 0.05
_COPY_RATE = 0.3  # at the full rates, a copy of an expert would first lose what it knew
_ADAPTING_ROUNDS = 8


def work_of(effort: str | float) -> float:
    """An effort is one of `EFFORTS`, or an amount of work."""
    if isinstance(effort, float):
        return effort
    if effort not in EFFORTS:
        raise UsageError(f"there is no effort {effort!r}. {suggest(str(effort), EFFORTS)}")
    return EFFORTS[effort]


class _Learner:
    """One network in training."""

    def __init__(
        self, game: Game, method: str, start: Weights, work: float, seed: int, progress: Progress
    ) -> None:
        self.method, self.work, self.done = method, work, 0.0
        self.rate, self.round = 1.0, _ROUND  # shares of the full learning rates, and of the work
        self.session, self.weights = (
            Session(game, seed, progress),
            DenseWeights(start, child_seed(seed, "rows")),
        )
        self.owed, self.rival_rounds = 0.0, 0  # work that is due against the rival, and rounds played
        self.checkpoints: list[tuple[int, Weights]] = []  # each with the episodes that it learned from

    def learn_until(self, share: float, rival: Player, seat: int | None = None) -> Weights:
        """Given a seat, it learns only to beat the rival from there. Else it learns by self-play.

        Self-play teaches nothing once its results stop varying: it may always draw, or lose from one seat.
        The less they vary, the more it also plays against the rival, and learns to use its mistakes.
        """
        session, mean, rounds = self.session, self.weights.copy(), 0
        while self.done < share:
            rate = min(1, _LAST_RATE + 2 * (1 - _LAST_RATE) * (1 - self.done / _LATER_CHECKPOINTS[-1]))
            rate *= self.rate
            style = Style.from_buffer_copy(METHODS[self.method])
            style.entropy *= rate
            me, work = (self.weights, style), min(self.round, share - self.done) * self.work
            players = [me] * session.players if seat is None else session.seated(me, seat, rival)
            spent, suspense = session.learn(players, me, work, rate)
            self.owed += spent * _RIVALRY * (1 - suspense) ** 2 * (seat is None and self.method != MIXING)
            while self.owed > work / session.players / 2:
                players = session.seated(me, self.rival_rounds % session.players, rival)
                extra = session.learn(players, me, work / session.players / 2, rate).work
                self.rival_rounds, self.owed, spent = self.rival_rounds + 1, self.owed - extra, spent + extra
            self.weights.forget_gradients(_FORGETTING * min(spent / self.work / self.round, 1))
            self.done, rounds = self.done + spent / self.work, rounds + 1
            mean.blend(self.weights, min(1, _RECENCY / rounds))
        self.checkpoints.append((session.episodes, mean.sparse()))
        return self.checkpoints[-1][1]

    def player(self, weights: Weights | None = None) -> Player:
        """By default, the last checkpoint."""
        return DenseWeights(weights or self.checkpoints[-1][1]), playing_style(self.method)


def train(
    game: Game,
    seed: int,
    effort: str | float,
    start: Expert | None,
    workers: int | None,
    progress: Progress,
    keep: Callable[[Expert], None],
) -> Expert:
    """`keep` is given the best expert so far at each checkpoint.

    Only a named effort ends by measuring the learning curve. An amount of work is for a judge, whose curve is
    never shown.
    """
    require_learnable(game)
    work = work_of(effort) * (_WARM_START if start else 1)
    progress.begin(f"Training an expert at {game.name}", work / 1e6)
    referee, first = Session(game, child_seed(seed, "matches"), progress), Weights.untrained()
    if not start:
        referee.measure_scales(measured := DenseWeights(first), _MEASURING * work)
        first = measured.sparse()
    novice = DenseWeights(start.levels["novice"] if start else first), playing_style(methods_for(game)[0])

    def lead(player: Player, rival: Player) -> tuple[float, float]:
        """How much better a player does against a rival than the rival against it, and the standard error."""
        pairs = (player, rival), (rival, player)
        own, other = (referee.match(*pair, _MATCH * work, breaks_ties=True) for pair in pairs)
        return own.mean - other.mean, 0.5 * math.sqrt(1 / own.episodes + 1 / other.episodes)

    def begin(method: str) -> _Learner:
        origin = start.levels["expert"] if start else first
        learner = _Learner(game, method, origin, work, child_seed(seed, method), progress)
        for share in _TRIAL_CHECKPOINTS:
            learner.learn_until(share, novice)
        return learner

    methods = (start.method,) if start and start.method in methods_for(game) else methods_for(game)
    learner, *others = in_threads(begin, methods, workers, progress)
    for other in others:
        gain, error = lead(other.player(), learner.player())
        # In a costly game the match is too short to tell, and more episodes are the safer way to learn.
        doubt = error if other.session.episodes > learner.session.episodes else 0
        learner = other if gain + doubt > _NEAR_TIE else learner
    del others
    levels = dict(zip(LEVELS, (weights for _, weights in learner.checkpoints), strict=False))
    levels = dict(start.levels) if start else levels
    best = learner.checkpoints[-1][1]
    for share in _LATER_CHECKPOINTS:
        keep(Expert(game.name, learner.method, {**levels, "expert": best}))
        if learner.done < share:  # in a costly game, one round may pass several checkpoints
            latest = learner.learn_until(share, novice)
            gain, error = lead(learner.player(), learner.player(best))
            best = latest if gain > -2 * error else best
    expert = Expert(game.name, learner.method, {**levels, "expert": best}, warm_started=bool(start))
    if isinstance(effort, float):
        return expert
    final = learner.player(best)
    history = [(0, start.levels["expert"] if start else first), *learner.checkpoints]
    curve = [Checkpoint(at, referee.match(learner.player(one), final, _MATCH * work)) for at, one in history]
    return replace(expert, curve=tuple(curve))


def adapted(expert: Expert, game: Game, seed: int, work: float, progress: Progress) -> Expert:
    """The expert after a short training at another version of its game. Its lower levels stay as they are."""
    share = _LATER_CHECKPOINTS[-1]
    learner = _Learner(game, expert.method, expert.levels["expert"], work / share, seed, progress)
    learner.rate, learner.round = _COPY_RATE, share / _ADAPTING_ROUNDS
    weights = learner.learn_until(share, learner.player(expert.levels["novice"]))
    return replace(expert, levels={**expert.levels, "expert": weights}, curve=(), warm_started=True)


def probe(
    game: Game, expert: Expert, seed: int, effort: str, workers: int | None, progress: Progress
) -> tuple[Share, Share]:
    """The shares of wins against the frozen expert: of a learner that trains to beat it, and of itself.

    Each seat has its own learner. It begins as a copy of the expert, so that it need only find weaknesses.
    """
    work, weights = work_of(effort) / game.players, expert.levels["expert"]
    progress.begin(
        f"Probing the expert at {game.name}", (_PROBING + 2 * _PROBE_MATCH) * work_of(effort) / 1e6
    )
    frozen = DenseWeights(weights), playing_style(expert.method)

    def probe_seat(seat: int) -> tuple[Share, Share]:
        scale = _PROBING / _LATER_CHECKPOINTS[-1]
        learner = _Learner(
            game, expert.method, weights, scale * work, child_seed(seed, "probe", seat), progress
        )
        learner.rate = _COPY_RATE
        learner.learn_until(_LATER_CHECKPOINTS[-1], frozen, seat)
        match = learner.session.match
        return match(learner.player(), frozen, _PROBE_MATCH * work, [seat]), match(
            frozen, frozen, _PROBE_MATCH * work, [seat]
        )

    def pooled(shares: tuple[Share, ...]) -> Share:
        """Each seat weighs alike, so the episodes are those that would give the same error."""
        episodes = len(shares) ** 2 / sum(1 / one.episodes for one in shares)
        return Share(sum(one.mean for one in shares) / len(shares), round(episodes))

    gained, usual = map(
        pooled, zip(*in_threads(probe_seat, range(game.players), workers, progress), strict=True)
    )
    return gained, usual
