"""One seeded random episode of each bundled game, kept as text, so that a change of meaning shows as a diff.

After a change that is meant, write the texts again with: python tests/test_playthroughs.py
"""

import textwrap
import zlib
from pathlib import Path
from random import Random

import pytest

import ludolab
from ludolab.api.loading import bundled_games

FOLDER = Path(__file__).with_name("playthroughs")
DETAILED_STEPS, MOST_STEPS, MOST_LISTED = 6, 150, 8


def position(state):
    """Everything in play, as a list of phrases."""
    if hasattr(state, "sprites"):
        return [f"{kind} {x},{y}" for kind, x, y in sorted(state.sprites())] + state.captions()
    things = [*state.pieces(), *(cell for cell in state.cells() if cell.kind)]
    return [f"{one.name} {one.kind} {one.owner} {one.attributes}" for one in things] + state.captions()


def digest(phrases):
    """A long list in a few characters, so that a change anywhere in it still changes the text."""
    return f"{zlib.crc32(';'.join(phrases).encode()):08x}"


def action_names(state, seat):
    named = {} if state.mover is None else {"seat": seat}  # an arcade game's names are the same for all
    return [state.action_name(action, **named) for action in state.legal_actions(seat)]


def playthrough(name):
    game, rng = ludolab.load(name), Random(0)
    state = game.start(seed=1)
    yield f"{name}: {game.players} player(s), seed 1"
    while not state.is_over and state.tick < MOST_STEPS:
        seats = state.movers
        legal = [action_names(state, seat) for seat in seats]
        chosen = [rng.choice(names) for names in legal]
        if state.tick < DETAILED_STEPS:
            yield from ("", *(f"  | {caption}" for caption in state.captions()[:MOST_LISTED]))
            for seat, names in zip(seats, legal, strict=True):
                listed = "; ".join(names[:MOST_LISTED]) + "; ..." * (len(names) > MOST_LISTED)
                yield textwrap.fill(f"  player {seat + 1} has {len(names)}: {listed}", 110)
        state.step(*chosen)
        scores = " ".join(f"{score:g}" for score in state.scores)
        checks = digest(sum(legal, [])), digest(position(state))  # noqa: RUF017
        yield f"{state.tick}. {' + '.join(chosen)} | scores {scores} | choices {checks[0]} | then {checks[1]}"
    yield f"\n{state.ending}: {', '.join(state.results)}\n"


@pytest.mark.parametrize("name", bundled_games())
def test_a_bundled_game_plays_as_it_did(name):
    assert "\n".join(playthrough(name)) == (FOLDER / f"{name}.txt").read_text(encoding="utf-8")


if __name__ == "__main__":
    for name in bundled_games():
        (FOLDER / f"{name}.txt").write_text("\n".join(playthrough(name)), encoding="utf-8")
