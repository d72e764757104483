"""The worth of each class, action and opening, by experiment: what a player loses when it is barred."""

import itertools
import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ludolab.agents.catalogue import prepared
from ludolab.arena.episodes import Series
from ludolab.arena.tracing import recordings
from ludolab.core.game import Game
from ludolab.core.model import NO_ACTION
from ludolab.core.player import Agent
from ludolab.core.streams import child_seed
from ludolab.evaluation.barring import NO_OPTION, Option, options_of, without
from ludolab.evaluation.branching import Batch, play_batch
from ludolab.evaluation.judges import has_luck
from ludolab.evaluation.run_options import RunOptions
from ludolab.evaluation.sample_sizes import SampleSizer
from ludolab.measures.estimates import ERROR_RATE, Estimate, proportion, running_mean, with_players_error
from ludolab.measures.outcomes import mixed_armies, teams

Standing = Literal["too strong", "perhaps too strong", "too weak", "never worth choosing", "dominant"]

WORK = 12e6  # at the default effort
_NOTHING, _NEGLIGIBLE, _SMALL, _LARGE = 0.001, 0.01, 0.04, 0.15  # shares of wins
_STRONG, _WEAK = 2, 1 / 3  # multiples of the typical class's worth
_IN_USE = 0.25  # a class counts as typical only if it is chosen in this share of the episodes that offer it
_BASIC = 0.02  # the share of episodes in which a basic action is at some time the only one
_BOTH_PLAYERS = 0.5**0.5  # standard deviations that reach from the mean of two figures to each of them
_NEARLY = 0.75  # of a limit: a class whose worth is surely this high may be too strong
_REPLACED = 1 / 3  # an option's equals take its place in more than this share of the cases
_ONCE = 1.5  # uses in an episode
_PRECISE = 0.04  # the width of an interval that is not worth narrowing, unless a finding hangs on it
_LOPSIDED, _CONTESTED = 0.8, 0.65  # shares of wins before and after a handicap
_HANDICAPS = (0.05, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8)
_PILOT_EPISODES, _FIRST_EPISODES, _MOST_EPISODES, _BATCH_EPISODES = 100, 8, 40_000, 256
_MOST_OPENINGS = 20  # that are each tried
_MOST_ADAPTED, _ADAPTING, _CONFIRMING = 3, 0.2, 0.15  # and the shares of the work for each


@dataclass(frozen=True)
class Worth:
    """All figures are for a player who is offered the option at some time in an episode."""

    option: Option
    loss: Estimate  # the share of wins that it loses if the option is barred
    chosen: Estimate  # the share of such episodes in which it chooses the option
    uses: float  # in an episode in which it does
    ends_games: bool  # most of those episodes end with it
    is_basic: bool  # at times there is nothing else to choose
    # What tells if it is too strong. An expert that wins anyway need not make the best move every time, so
    # with a handicap this is the loss in the episodes in which it does. Otherwise it is `loss`.
    strength: Estimate
    substitutes: Mapping[Option, float]  # what it chooses in its place, and in what share of the cases
    adapted: bool = False  # whether the loss was measured again, by a player trained for the bar
    standing: Standing | None = None

    def to_json(self) -> dict[str, Any]:
        named = {"name": self.option.name, "sort": self.option.sort, "standing": self.standing}
        return named | {
            "worth": self.loss.to_json(),
            "chosen": self.chosen.to_json(),
            "adapted": self.adapted,
        }


@dataclass(frozen=True)
class Experiment:
    """The players must be levels of the expert with no search."""

    game: Game
    players: Sequence[Agent]  # each plays against itself, and their disagreement widens the intervals
    sizer: SampleSizer
    options: RunOptions
    choices: Sequence[Option] = ()
    blunders: tuple[float, ...] = ()  # each seat's share of random moves
    opening: Option | None = None  # the first move of every episode, where the players miss the best one

    @classmethod
    def of(
        cls, game: Game, players: Sequence[Agent], sizer: SampleSizer, options: RunOptions
    ) -> "Experiment":
        """On every option of a game. A side that nearly always wins gets a handicap: else nothing matters."""
        experiment = cls(game, players, sizer, options, [*options_of(game)], (0.0,) * game.players)
        openings, experiment = experiment._usual_opening(), experiment._handicapped()
        if any(experiment.blunders) and (best := experiment._better_opening()):
            openings, experiment = [best], replace(experiment, opening=best)._handicapped()
        return replace(experiment, choices=[*experiment.choices, *openings])

    def _handicapped(self) -> "Experiment":
        experiment = replace(self, blunders=(0.0,) * self.game.players)
        shares = experiment._shares()
        favoured = next(side for side in teams(self.game) if shares[side[0]] == shares.max())
        for rate in _HANDICAPS if shares.max() > _LOPSIDED else ():
            blunders = tuple(rate * (seat in favoured) for seat in range(self.game.players))
            experiment = replace(experiment, blunders=blunders)
            if experiment._shares()[favoured[0]] < _CONTESTED:
                break
        return experiment

    def _better_opening(self) -> Option | None:
        """A first move that does far better than the players' own. One who wins anyway may never find it."""
        if self.game.materials or len(self.game.levels) > 1 or has_luck(self.game):
            return None  # the games do not all begin alike
        state = self.game.start()
        if not 2 < len(actions := state.legal_actions()) <= _MOST_OPENINGS:
            return None
        openings = [Option("opening", state.action_name(action), action) for action in actions]
        shares = {one: replace(self, opening=one)._shares()[state.mover] for one in (None, *openings)}
        best = max(openings, key=shares.__getitem__)
        return best if shares[best] > shares[None] + _LARGE else None

    def measure(self, work: float) -> list[Worth]:
        """Every option that was ever offered, the most valuable first, with its standing.

        Those that seem too strong are measured again on new episodes, by players who have adapted to the bar.
        """
        found = self._sample("worth", self.choices, None, work)
        suspects = [one for one in found if one.standing in ("too strong", "dominant")]
        for suspect in suspects[:_MOST_ADAPTED] if self.options.effort.scale >= 1 else ():
            option, others = suspect.option, [one for one in found if one.option != suspect.option]
            again = self._sample(f"{option.name}, adapted", [option], option, _CONFIRMING * work, others)
            # A finding must hold for the old ways and for the new.
            least = min([suspect, *again], key=lambda one: one.strength.value)
            found = _judged([*others, replace(least, adapted=True)])
        return found

    def _sample(
        self,
        stage: str,
        wanted: Sequence[Option],
        adapted_to: Option | None,
        work: float,
        peers: Sequence[Worth] = (),
    ) -> list[Worth]:
        """Rounds that double. Half of each round's work is shared among the options that are still open."""
        tick_cost, tables, found = self.sizer.tick_cost(self.players[0]), [], list[Worth]()
        is_open = np.array([one in wanted for one in self.choices])
        branch_work, branched = np.zeros((2, len(is_open)))
        size, played, main_work = min(_FIRST_EPISODES, self.sizer.episodes or _MOST_EPISODES), 0, 0.0
        quotas = size * is_open
        for number in itertools.count(1):
            tables.append(table := self._play(f"{stage}, round {number}", size, quotas, adapted_to))
            ticks = np.bincount(table["option"] + 1, table["ticks"], len(is_open) + 1) * tick_cost
            main_work, branch_work = main_work + ticks[0] + size * tick_cost, branch_work + ticks[1:]
            played, branched = played + size, branched + quotas
            judged = _judged([*peers, *self._summed_up(pl.concat(tables))])
            found = [one for one in judged if one.option in wanted]
            settled = [one.option for one in found if _is_settled(one, judged)]
            is_open = np.array([one in wanted and one not in settled for one in self.choices])
            left = work - main_work - branch_work.sum()
            most = (self.sizer.episodes or _MOST_EPISODES) - played
            size = int(min(2 * played, most, 0.5 * left * played / main_work))
            is_unseen = all(
                self.choices[n] not in [one.option for one in found] for n in np.flatnonzero(is_open).tolist()
            )
            if size < max(0.1 * played, 1) or not is_open.any() or (is_unseen and played > _PILOT_EPISODES):
                break
            allowance = min(0.5 * left, 2 * (work - left)) / is_open.sum()
            quotas = np.minimum(size, allowance * branched / np.maximum(branch_work, 1)).astype(int) * is_open
        return found

    def _summed_up(self, table: pl.DataFrame) -> list[Worth]:
        table = table.filter(pl.col("option") != NO_OPTION, pl.col("loss").is_not_nan())
        found = []
        for (index,), rows in sorted(table.partition_by("option", as_dict=True).items()):
            used = rows.filter(pl.col("uses") > 0)
            instead = Counter(used["substitute"].filter(used["substitute"] != NO_OPTION))
            loss, chosen = self._loss(rows), proportion(rows["uses"] > 0)
            is_optional = (
                any(self.blunders) and self.choices[index].sort != "class" and chosen.value >= _IN_USE
            )
            worth = Worth(
                self.choices[index],
                loss,
                chosen,
                float(used["uses"].sum()) / max(len(used), 1),
                2 * used["ended"].sum() > len(used) / len(teams(self.game)),
                rows["forced"].sum() > _BASIC * len(rows),
                self._loss(used) if is_optional else loss,
                {self.choices[other]: times / len(used) for other, times in instead.items()},
            )
            found.append(worth)
        return found

    def _loss(self, rows: pl.DataFrame) -> Estimate:
        """The seats of one episode share its luck, so together they make one observation."""
        episodes = rows.group_by("player", "episode").agg(pl.mean("loss")).sort("player", "episode")
        loss = running_mean(episodes["loss"], ERROR_RATE / len(self.choices), (-1, 1))
        by_player = [one["loss"].to_numpy() for one in episodes.partition_by("player")]
        return with_players_error(loss, by_player, _BOTH_PLAYERS).clipped(-1, 1)

    def _play(self, stage: str, size: int, quotas: NDArray[Any], adapted_to: Option | None) -> pl.DataFrame:
        """A row for each seat and option that was offered, and one with NO_OPTION for all the main lines."""

        def play() -> pl.DataFrame:
            batches = self._batches(stage, size, quotas, adapted_to)
            results = self.options.workers.map(play_batch, [one for _, one in batches], self.options.progress)
            tables = []
            for (player, batch), (trials, _, _) in zip(batches, results, strict=True):
                is_counted = (trials["offered"] > 0) & (np.arange(len(trials))[:, None, None] < batch.quotas)
                episode, _, option = np.nonzero(is_counted)
                columns = {name: trials[name][is_counted] for name in trials.dtype.names or ()}
                labels = {"player": np.full(len(option), player), "episode": episode + batch.seed // 2}
                tables.append(pl.DataFrame({**labels, "option": option, **columns}))
            total = pl.DataFrame({"option": [NO_OPTION], "ticks": [sum(ticks for *_, ticks in results)]})
            return pl.concat([*tables, total], how="diagonal_relaxed")

        self.options.progress.begin(f"{self.game.name}: {stage}")
        return self.options.once(stage, play)

    def _batches(
        self, stage: str, size: int, quotas: NDArray[Any], adapted_to: Option | None
    ) -> list[tuple[int, Batch]]:
        """Each with its player's number. Their number never depends on the workers."""
        game, options = self.game, self.options
        players = [prepared(one, game, 1, options.progress) for one in self.players]
        adapted = self._adapted(players[0], adapted_to) if adapted_to else None
        kinds = list(itertools.product(range(1 if adapted else len(players)), game.levels))
        parts = len(kinds) * max(size // (_BATCH_EPISODES * len(kinds)), 2 // len(kinds), 1)
        armies, batches = mixed_armies(game.materials, game.players), []
        opening = NO_ACTION if self.opening is None or self.opening.action is None else self.opening.action
        for part, (player, level) in zip(range(min(parts, size)), itertools.cycle(kinds)):
            episodes, own = (
                len(range(part, size, parts)),
                (quotas.astype(np.int64) + parts - 1 - part) // parts,
            )
            seed, rules = child_seed(options.seed, stage, part), (self.blunders, armies, options.max_ticks)
            batch = Batch(level, list(self.choices), players[player], adapted, *rules, seed, episodes, own)
            batches.append((player, replace(batch, opening=opening)))
        return batches

    def _adapted(self, player: Agent, option: Option) -> Agent:
        """The expert after some more training, in a game in which nobody has the option."""
        from ludolab.agents.expert.agent import FAST, Expert
        from ludolab.agents.expert.cache import trained

        assert isinstance(player, Expert)
        work, progress = _ADAPTING * WORK * self.options.effort.scale, self.options.progress.muted()
        return trained(without(self.game, option), 0, work, player, 1, progress).at(FAST)

    def _shares(self) -> NDArray[np.float64]:
        """Each seat's side's share of wins, with the handicap so far."""
        stage, none = f"handicap of {max(self.blunders)}", np.zeros(len(self.choices))
        stage += f", opening with {self.opening.name}" if self.opening else ""

        def play() -> pl.DataFrame:
            batches = [one for _, one in self._batches(stage, self._pilot_episodes, none, None)]
            results = self.options.workers.map(play_batch, batches, self.options.progress)
            shares = np.nan_to_num(np.concatenate([shares for _, shares, _ in results]))
            return pl.DataFrame({"share": shares.mean(axis=0)})

        return self.options.once(stage, play)["share"].to_numpy()

    @property
    def _pilot_episodes(self) -> int:
        return self.sizer.fitting(0.02 * WORK * self.options.effort.scale, self.players[0], _PILOT_EPISODES)

    def _usual_opening(self) -> list[Option]:
        """The first move of most games, if there is one, and it is a choice among three or more."""
        game, seed = self.game, child_seed(self.options.seed, "openings")
        armies = mixed_armies(game.materials, game.players)
        series = [
            Series(game, (one,) * game.players, _PILOT_EPISODES // 2, seed, armies) for one in self.players
        ]
        table = replace(self.options, max_ticks=1).play("openings", series, actions=True)
        openings = Counter[Option]()
        for one in recordings(game, table):
            state = one.game.start(one.seed, one.materials)
            for action in one.actions.tolist() if len(state.legal_actions()) > 2 else ():
                openings[Option("opening", state.action_name(action), action)] += 1
        return [option for option, times in openings.items() if 2 * times > len(table)]


def limits(worth: Worth, everything: Sequence[Worth]) -> tuple[float, float]:
    """Below the first it is not worth having, and above the second it is worth too much."""
    peers = [one for one in everything if one.option.sort == "class" and one.option != worth.option]
    in_use = [one for one in peers if one.chosen.value >= _IN_USE]
    usual = [one.loss.value for one in in_use] or [0]
    typical = statistics.median(usual)
    # Some families matter more than others by design, such as the cards that score.
    related = [one.loss.value for one in in_use if one.option.family == worth.option.family]
    typical_here = max(typical, statistics.median_high(related or [0]))
    # Nobody can lose more than all of its wins, so a clear lead over every other class is also too much.
    strong = max(min(_STRONG * typical_here, max(usual) + _LARGE), _LARGE)
    if worth.option.sort == "class":
        return min(max(_WEAK * typical, _NEGLIGIBLE), _SMALL), strong if peers else 1
    if worth.option.sort == "opening":
        return -1, strong
    if worth.is_basic:
        return -1, 1
    # An action that is used all the time, or to finish, is how the game is played.
    return _NEGLIGIBLE, strong if worth.uses <= _ONCE and not worth.ends_games else 1


def in_doubt(everything: Sequence[Worth]) -> list[str]:
    """The classes that were not shown to be too strong, but may well be."""
    return [
        one.option.name
        for one in everything
        if one.option.sort == "class"
        and one.standing != "too strong"
        and (one.standing == "perhaps too strong" or one.loss.high > limits(one, everything)[1] + _LARGE)
    ]


def _is_settled(worth: Worth, everything: Sequence[Worth]) -> bool:
    (weak, strong), loss = limits(worth, everything), worth.loss
    is_clear = not (loss.low < weak <= loss.high or worth.strength.low <= strong < worth.strength.high)
    return is_clear and loss.high - loss.low < max(_PRECISE, abs(loss.value) / 2)


def _judged(everything: Sequence[Worth]) -> list[Worth]:
    """With their standings, the most valuable first."""
    costless = {one.option for one in everything if one.loss.high < limits(one, everything)[0]}
    equals = {option for one in everything if one.option in costless for option in _equals(one, costless)}
    # If nothing is shown to matter, as where all games are drawn, the experiment says nothing.
    matters = any(one.loss.low > _NEGLIGIBLE for one in everything)

    def standing(worth: Worth) -> Standing | None:
        _, strong = limits(worth, everything)
        # An option that was measured again has passed the strict test once already.
        if (worth.strength.value if worth.adapted else worth.strength.low) > strong:
            return "dominant" if worth.option.sort == "opening" else "too strong"
        if worth.option.sort == "class" and min(worth.loss.value, worth.loss.low / _NEARLY) > strong:
            return "perhaps too strong"
        if worth.option not in costless - equals or not matters:
            return None
        if worth.option.sort == "class":
            return "too weak"
        return "never worth choosing" if worth.loss.low <= 0 and worth.loss.value < _NOTHING else None

    judged = (replace(one, standing=standing(one)) for one in everything)
    return sorted(judged, key=lambda one: -one.loss.value)


def _equals(worth: Worth, costless: set[Option]) -> list[Option]:
    """Of several equal options, any one can be barred at no cost, since the others take its place."""
    others = {one: share for one, share in worth.substitutes.items() if one in costless}
    if worth.chosen.value < _IN_USE or sum(others.values()) <= _REPLACED:
        return []
    return [worth.option, *(one for one, share in others.items() if share > _REPLACED / len(costless))]
