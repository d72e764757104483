"""What is known of a trained expert, with intervals."""

from dataclasses import dataclass

from ludolab.agents.expert.agent import FAST, Expert
from ludolab.agents.expert.sessions import Share
from ludolab.arena.episodes import Series, play
from ludolab.core.game import Game
from ludolab.core.lazy import lazy
from ludolab.measures.estimates import Estimate, proportion, wilson

VARIETY_EPISODES = 50
_VARIETY_TICKS = 100


@dataclass(frozen=True)
class TrainingRecord:
    game: Game
    expert: Expert
    seed: int
    effort: str
    probed: tuple[Share, Share] | None  # against the expert: a learner that trained to beat it, and itself

    @property
    def curve(self) -> list[tuple[int, Estimate]]:
        """For each checkpoint: the episodes it learned from, and its share of wins against the expert."""
        return [(episodes, wilson(*share)) for episodes, share in self.expert.curve]

    @property
    def gain(self) -> Estimate | None:
        """Never below 0, since copying the expert gains that much."""
        return self.probed and (wilson(*self.probed[0]) - wilson(*self.probed[1])).clipped(0, 1)

    @lazy
    def variety(self) -> Estimate:
        """The share of some games of self-play whose first moves differ from those of every earlier one."""
        series = Series(self.game, (self.expert.at(FAST),) * self.game.players, VARIETY_EPISODES, self.seed)
        games = play([series], max_ticks=_VARIETY_TICKS, actions=True, analysed=False)["actions"].to_list()
        return proportion([moves not in games[:index] for index, moves in enumerate(games)])
