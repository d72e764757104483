"""Strongly connected components, by Tarjan's algorithm without recursion."""

from typing import NamedTuple, Self

import numpy as np

from ludolab.core.native import kernel, routine
from ludolab.solvers.arrays import Flags, Ints, unchecked
from ludolab.solvers.graph import Links, Ordering

_UNSEEN = 0
_PLACED = 2**31 - 1  # less the number of the state's component


class Search(NamedTuple):
    """Scratch memory for a depth-first search, and its result."""

    found: Ordering
    mark: Ints  # [state]: _UNSEEN, the earliest arrival that it reaches, or _PLACED - component
    waiting: Ints  # states that the search has left, whose component is not yet complete
    path: Ints  # [depth]: a state,
    arrival: Ints  # when the search reached it,
    link: Ints  # and the next of its links to follow

    @classmethod
    def room(cls, states: int) -> Self:
        order, ends, *rest = np.empty((7, states + 1), np.int32)
        return cls(Ordering(order, ends), *rest)


def ordering(links: Links, enabled: Flags) -> Ordering:
    """The components that can be reached from state 0 along the enabled links."""
    search = Search.room(len(links.first) - 1)
    count = _order_from_root(links, enabled, search)
    ends = search.found.ends[: count + 1].copy()
    return Ordering(search.found.states[: ends[-1]].copy(), ends)


@routine
def _order_from_root(links: Links, enabled: Flags, search: Search) -> int:
    states = len(links.first) - 1
    return find_components(unchecked(links), unchecked(enabled), states, np.int64(1), unchecked(search))  # type: ignore[arg-type]


@kernel
def find_components(links: Links, enabled: Flags, states: int, roots: int, search: Search) -> int:
    """Fill `search.found` with what the first `roots` states reach, and return the number of components.

    Within a component too, a state comes after its successors wherever no cycle prevents it.
    """
    mark, found = search.mark, search.found
    for state in range(states):
        mark[state] = _UNSEEN
    clock = waiting = placed = count = found.ends[0] = 0
    for root in range(roots):
        depth = -1
        fresh = root if mark[root] == _UNSEEN else -1
        while fresh >= 0 or depth >= 0:
            if fresh >= 0:
                depth, clock = depth + 1, clock + 1
                search.path[depth], search.link[depth] = fresh, links.first[fresh]
                search.arrival[depth] = mark[fresh] = clock
            fresh = _next_unseen(links, enabled, search, depth)
            if fresh >= 0:
                continue
            state, arrival = search.path[depth], search.arrival[depth]
            depth -= 1
            search.waiting[waiting] = state
            waiting += 1
            if mark[state] == arrival:  # it reaches nothing earlier, so it heads a component
                end = waiting
                while waiting and mark[search.waiting[waiting - 1]] >= arrival:
                    waiting -= 1
                for at in range(waiting, end):
                    found.states[placed] = search.waiting[at]
                    mark[search.waiting[at]] = _PLACED - count
                    placed += 1
                count += 1
                found.ends[count] = placed
    return count


@kernel
def _next_unseen(links: Links, enabled: Flags, search: Search, depth: int) -> int:
    """Pass the links of the path's last state up to one that leads somewhere new. -1 if none does."""
    state = search.path[depth]
    earliest, unseen = search.mark[state], -1
    for link in range(search.link[depth], links.first[state + 1]):
        if enabled[link]:
            reached = search.mark[links.targets[link]]
            if reached == _UNSEEN:
                search.link[depth], unseen = link, links.targets[link]  # to be passed on the way back
                break
            earliest = min(earliest, reached)
    search.mark[state] = earliest
    return unseen


@kernel
def together(search: Search, state: int, other: int) -> bool:
    """Whether the last search put two states in one component."""
    return bool(search.mark[state] == search.mark[other])
