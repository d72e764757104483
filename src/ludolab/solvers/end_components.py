"""End components: sets of states in which play can go on for ever.

There the value equations have many solutions, so value iteration does not close the bounds. And a move that
keeps the value need not bring the win any nearer.
"""

from ludolab.core.native import kernel
from ludolab.solvers.components import Search, find_components, together
from ludolab.solvers.graph import Links
from ludolab.solvers.subgraph import ROUNDING, Part, enable, is_tied, move_bounds, state_bounds


@kernel
def _escapes(part: Part, move: int) -> bool:
    """Whether a move may leave the component, or reach a flagged state."""
    if part.leak[move] > 0:
        return True
    for term in range(part.first_term[move], part.first_term[move + 1]):
        if part.flag[part.target[term]]:
            return True
    return False


@kernel
def can_last(part: Part, size: int) -> bool:
    """Whether the players together could stay for ever. Flags the states from which they could not."""
    for state in range(size):
        part.flag[state] = False
    left, before = size, size + 1
    while 0 < left < before:
        before = left
        for state in range(size):
            move, end = part.first_move[state], part.first_move[state + 1]
            while not part.flag[state] and _escapes(part, move):
                move += 1
                if move == end:
                    part.flag[state] = True
                    left -= 1
    return left > 0


@kernel
def close_loops(part: Part, size: int, search: Search, endless: float) -> bool:
    """Tighten bounds that only hold each other up, as Kelmendi et al. (2018) do, but from both sides.

    Take a set of states in which the move that looks best to each mover stays inside. Either player can keep
    to such moves, so the other gets no more than the worth of endless play or of its own best way out.
    Returns whether any bound moved.
    """
    for state in range(size):
        low, high = state_bounds(part, state)
        for move in range(part.first_move[state], part.first_move[state + 1]):
            move_low, move_high = move_bounds(part, move)
            regret = high - move_high if part.sign[state] > 0 else move_low - low
            enable(part, move, part.leak[move] == 0 and regret <= ROUNDING)
    found, tightened = search.found, False
    for loop in range(_find_loops(part, size, search)):
        floor = ceiling = endless
        closed = False
        for at in range(found.ends[loop], found.ends[loop + 1]):
            state = found.states[at]
            for move in range(part.first_move[state], part.first_move[state + 1]):
                if _is_enabled(part, move):
                    closed = True
                elif part.sign[state] > 0:
                    ceiling = max(ceiling, move_bounds(part, move)[1])
                else:
                    floor = min(floor, move_bounds(part, move)[0])
        if closed:
            for at in range(found.ends[loop], found.ends[loop + 1]):
                state = found.states[at]
                tightened |= part.low[state] < floor or part.high[state] > ceiling
                part.low[state] = max(part.low[state], floor)
                part.high[state] = min(part.high[state], ceiling)
    return tightened


@kernel
def _is_enabled(part: Part, move: int) -> bool:
    return bool(part.leak[move] == 0 and part.enabled[part.first_term[move]])


@kernel
def _find_loops(part: Part, size: int, search: Search) -> int:
    """Disable moves until each that is left stays in its component: those are the maximal end components."""
    while True:
        count = find_components(Links(part.first_link, part.target), part.enabled, size, size, search)
        stable = True
        for state in range(size):
            for move in range(part.first_move[state], part.first_move[state + 1]):
                for term in range(part.first_term[move], part.first_term[move + 1]):
                    if part.enabled[term] and not together(search, state, part.target[term]):
                        enable(part, move, False)
                        stable = False
        if stable:
            return count


@kernel
def choose_progress(part: Part, size: int, endless: float, tie: float) -> bool:
    """Where a player can do better than endless play, give it a best move that brings the end nearer.

    False if the other can stall somewhere, which proves the values wrong there. It then gets the moves to.
    """
    for state in range(size):
        part.flag[state] = part.low[state] - tie <= endless <= part.high[state] + tie
    spreading = stuck = True
    while spreading:  # flags spread back from the ways out
        spreading = stuck = False
        for state in range(size):
            if not part.flag[state] and _makes_progress(part, state, endless, tie):
                part.flag[state] = spreading = True
            stuck |= not part.flag[state]
    return not stuck


@kernel
def _makes_progress(part: Part, state: int, endless: float, tie: float) -> bool:
    """Whether a mover who is ahead can escape by a best move, which it then takes, or one behind must."""
    ahead = part.sign[state] * (part.low[state] - endless) > 0
    for move in range(part.first_move[state], part.first_move[state + 1]):
        if is_tied(part, state, move, tie) and _escapes(part, move) == ahead:
            part.choice[state] = move
            return bool(ahead)
    return not ahead
