"""The commonest decisions of an equilibrium, in the terms of the player who makes them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ludolab.core.game import State
from ludolab.core.progress import Progress
from ludolab.solvers.cfr import Equilibrium, information_set_chances
from ludolab.solvers.tree import Move

View = Callable[[State, int], Sequence[str]]  # what a seat sees, in words

_OTHER_DEALS = 30


@dataclass(frozen=True)
class Decision:
    seat: int
    materials: tuple[tuple[str, ...], ...]  # of the two seats, if they have any
    sees: tuple[str, ...]  # of what chance has decided
    after: tuple[str, ...]  # the moves so far, as far as the seat knows them
    frequency: float  # how often it comes up in a game of its matchup
    chances: dict[str, float]  # of each action


def commonest_decisions(
    equilibrium: Equilibrium, most: int, view: View, progress: Progress
) -> list[Decision]:
    """Those that offer a choice, in the order of play."""
    tree, policy, first = equilibrium.tree, equilibrium.policy, equilibrium.tree.sets.first
    frequencies = information_set_chances(equilibrium) * (np.diff(first) > 1)
    wanted = np.zeros(tree.information_sets, bool)
    wanted[np.argsort(-frequencies, kind="stable")[:most]] = True
    materials = tuple(tree.game.materials[one] for one in tree.matchup if tree.game.materials)
    found = []
    for number, moves, state in tree.visit(wanted & (frequencies > 0), progress):
        seat, own = state.header.mover, tree.sequences_at(number)
        chances = dict(
            zip(map(state.action_name, tree.actions[own].tolist()), policy[own].tolist(), strict=True)
        )
        after = tuple(
            before.action_name(action)
            if before.mover == seat or _is_seen(moves[index:], seat)
            else "a hidden move"
            for index, (before, action) in enumerate(moves)
        )
        found.append(
            Decision(
                seat, materials, _chance_lines(moves, state, view), after, float(frequencies[number]), chances
            )
        )
    return sorted(found, key=lambda decision: (len(decision.after), decision.seat, decision.after))


def _chance_lines(moves: Sequence[Move], state: State, view: View) -> tuple[str, ...]:
    """What the mover sees and saw, without the lines that are the same in every deal that has these moves."""
    game, seat, actions = state.game, state.header.mover, [action for _, action in moves]
    turns = [index for index, (before, _) in enumerate(moves) if before.mover == seat]
    seen = {turn: view(moves[turn][0], seat) for turn in turns} | {len(moves): view(state, seat)}
    implied = {turn: set(lines) for turn, lines in seen.items()}
    for seed in range(_OTHER_DEALS):
        replay, done = game.start(seed, state.header.materials[:2] if game.materials else None), 0
        for turn in seen:
            _replay(replay, actions[done:turn])
            implied[turn], done = implied[turn] & set(view(replay, seat)), turn
    now = [line for line in seen[len(moves)] if line not in implied[len(moves)]]
    earlier = (line for turn in turns for line in seen[turn] if line not in {*implied[turn], *now})
    return *now, *dict.fromkeys(f"earlier {line}" for line in earlier)


def _replay(state: State, actions: Sequence[int]) -> None:
    """For as long as the actions are legal."""
    for action in actions:
        if action not in state.legal_actions():
            return
        state.game.native.step(state.address, action)


def _is_seen(moves: Sequence[Move], seat: int) -> bool:
    """Whether, after these moves, a seat could tell the first of them from each other that was legal."""
    (state, chosen), later = moves[0], [action for _, action in moves[1:]]

    def key_after(first: int) -> str:
        replay = state.copy()
        _replay(replay, [first, *later])
        return replay.information_key(seat)

    keys = {action: key_after(action) for action in state.legal_actions()}
    return list(keys.values()).count(keys[chosen]) == 1
