"""Lists the habits that are worth trying in a game, the simplest first."""

import itertools
from collections import Counter
from collections.abc import Iterator
from random import Random

from ludolab.agents.habits import Greedy, Habit, Line, Preference, Walk, action_ids
from ludolab.arena.episodes import seat_actions
from ludolab.arena.tracing import Recording
from ludolab.core.game import Game, State

_GREEDY = Greedy("one-step-score", "take whatever scores most at once")
_AGGRESSIVE = Greedy("aggressive", "take whatever scores most at once, or else close in on the enemy")
_LOOKS, _STEPS_A_LOOK = 40, 3  # at random play, to see which actions and things there are
_MOST_ACTIONS, _MOST_ALTERNATED, _MOST_VERBS, _MOST_GOALS = 12, 6, 8, 8
_LONGEST_ROUTE = 3


def simple_habits(game: Game) -> list[Habit]:
    """Those that need no example to learn from."""
    if game.type.is_real_time:
        return [*_repeats(action_ids(game), is_keys=True), *_walks(game), _GREEDY]
    return [*_repeats(_usual_actions(game), is_keys=False), *_preferences(game), _GREEDY, _AGGRESSIVE]


def longer_walks(game: Game, habit: Habit) -> list[Habit]:
    """The same walk with one more goal, at its end or before its last."""
    if not isinstance(habit, Walk) or len(habit.goals) == _LONGEST_ROUTE:
        return []
    others = [kind for kind in _goals(game) if kind not in habit.goals]
    *early, last = habit.goals
    routes = [route for kind in others for route in ((*early, last, kind), (*early, kind, last))]
    return [
        _walk(game, route, habit.fires) for route in routes if not habit.fires or _stand_still(game, route)
    ]


def line_of(recording: Recording, seat: int) -> Line:
    """What one seat did in an episode, as a line to repeat without looking."""
    game, actions, names = recording.game, [], []
    state = game.start(recording.seed, recording.materials if game.materials else None)
    for move in recording.actions.tolist():
        if state.mover in (seat, None):
            actions.append(move if state.mover == seat else seat_actions(move, seat))
            names.append(state.action_name(actions[-1]))
        game.native.step(state.address, move)
    return Line(tuple(actions), tuple(names), game.type.is_real_time)


def _repeats(actions: dict[str, int], *, is_keys: bool) -> Iterator[Line]:
    """Each action alone, and each two of the first few in turn."""
    few = list(actions)[:_MOST_ALTERNATED]
    for names in (*zip(actions), *itertools.combinations(few, 2)):
        yield Line(tuple(actions[name] for name in names), names, is_keys)


def _random_states(game: Game) -> Iterator[State]:
    rng = Random(0)
    for level in game.levels[:_MOST_GOALS]:
        state = level.start()
        for step in range(_LOOKS * _STEPS_A_LOOK):
            state = level.start(step) if state.is_over else state
            if not state.is_over:
                if step % _STEPS_A_LOOK == 0:
                    yield state
                state.step(*(rng.choice(state.legal_actions(seat)) for seat in state.movers))


def _usual_actions(game: Game) -> dict[str, int]:
    """The actions that are legal most often, by name."""
    counts: Counter[int] = Counter()
    example: dict[int, State] = {}
    for state in _random_states(game):
        counts.update(legal := state.legal_actions())
        example = dict.fromkeys(legal, state.copy()) | example
    return {example[one].action_name(one): one for one, _ in counts.most_common(_MOST_ACTIONS)}


def _preferences(game: Game) -> Iterator[Preference]:
    yield from (Preference(last) for last in (False, True))
    if sum(rule.sort == "action" for rule in game.rules) > 1:
        for verb, (name, _) in enumerate(game.brief_features.verbs[:-1][:_MOST_VERBS]):
            yield from (Preference(last, verb, name) for last in (False, True))


def _goals(game: Game) -> list[int]:
    """The kinds of thing that one could walk to, the rarest first. Floors and walls are the commonest."""
    counts = Counter(kind for state in _random_states(game) for kind in state.things()["kind"].tolist())
    kinds = [kind for kind in counts if game.kinds[kind].role not in ("avatar", "wall")]
    return sorted(kinds, key=counts.__getitem__)[:_MOST_GOALS]


def _walks(game: Game) -> Iterator[Walk]:
    """To each kind of thing, and from there to each exit. Reaching a key may score nothing by itself."""
    goals = _goals(game)
    exits = [kind for kind in goals if game.kinds[kind].role == "portal"][:2]
    routes = [*zip(goals), *((kind, door) for door in exits for kind in goals if kind != door)]
    yield from (_walk(game, route, False) for route in routes)
    if "USE" in action_ids(game):
        yield from (_walk(game, route, True) for route in routes if _stand_still(game, route))


def _stand_still(game: Game, route: tuple[int, ...]) -> bool:
    """To shoot at things that move is to aim, which is a skill and no habit."""
    return all(game.kinds[kind].role not in ("npc", "missile") for kind in route)


def _walk(game: Game, route: tuple[int, ...], fires: bool) -> Walk:
    return Walk(route, tuple(game.kinds[kind].name for kind in route), fires)
