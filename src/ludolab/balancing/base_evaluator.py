"""What a balancing search and its report need of the thing that is balanced: a game, or a simulator."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from ludolab.balancing.goal import Estimates
from ludolab.balancing.parameters import Changes
from ludolab.core.game import Parameter
from ludolab.measures.findings import Finding
from ludolab.search.loop import Search


class Subject(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def parameters(self) -> Sequence[Parameter]: ...


@dataclass(frozen=True)
class Trial:
    """One request to an evaluator. Trials with the same seed get the same random numbers."""

    changes: Changes
    seed: int = 0
    effort: int = 1  # times the usual sample
    second_opinion: bool = False
    excluding: bool = False  # measure only how a side does when it never buys a unit


class Failure(NamedTuple):
    """Why a trial could not be measured."""

    reason: str
    error: Exception  # to raise, if the answer depends on this trial
    is_too_large: bool = False  # for the solver


class BaseEvaluator(ABC):
    game: Subject

    @abstractmethod
    def measure(self, search: Search, stage: str, trials: Sequence[Trial]) -> list[Estimates | Failure]:
        """The estimates of each trial, which the search computes in parallel and stores."""

    @abstractmethod
    def method(self, evaluations: int) -> str:
        """A few sentences on how the values were measured."""

    @property
    def players(self) -> int:
        return 2

    @property
    def second_agent(self) -> str | None:
        """The agent that checks the answer, if there is one."""
        return None

    def doubts(self) -> list[Finding]:
        """Reasons not to trust its measurements."""
        return []

    def has_unknown_scale(self, metric: str) -> bool:
        return False

    def with_derived(self, changes: Changes) -> Changes:
        """The changes, and any others that follow from them."""
        return changes
