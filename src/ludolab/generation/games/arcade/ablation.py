"""Finds which rules matter, by playing the same actions again without each rule."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np

from ludolab.arena.building import build
from ludolab.arena.tracing import trace
from ludolab.core.game import Game
from ludolab.generation.games.arcade.draft import Draft
from ludolab.generation.games.arcade.static_analysis import is_a_win, is_boundary_rule
from ludolab.generation.playback import ActionScript, play_back
from ludolab.vgdl.checker import analyse
from ludolab.vgdl.description import Interaction, Termination

Line = Interaction | Termination


def decisive_rules(game: Game, draft: Draft, scripts: Sequence[ActionScript]) -> list[Interaction]:
    """The rules between sprites without which some script would go differently for the player."""
    differs, rules = _difference_test(game, scripts), enumerate(draft.rules.interactions)
    return [rule for n, rule in rules if not is_boundary_rule(rule) and differs(draft.without_rule(n))]


def unfired_lines(game: Game, scripts: Sequence[ActionScript]) -> set[Line]:
    """The rules and endings that none of these episodes sets off."""
    fired = sum(trace(script.on(game)).fired.sum(axis=1) for script in scripts)
    rules = analyse(game.source).rules
    lines: list[Line] = [*(one.written for one in rules.effects), *(one.written for one in rules.endings)]
    return set(lines) - {line for line, count in zip(lines, np.ravel(fired), strict=True) if count}


def without_idle_rules(game: Game, scripts: Sequence[ActionScript], spared: Collection[Line]) -> Draft:
    """Remove the rules that change none of the scripts, and the ways to lose that end none."""
    draft, differs = Draft.of(game.source), _difference_test(game, scripts)
    unfired = unfired_lines(game, scripts).difference(spared)
    for n, rule in reversed(list(enumerate(draft.rules.interactions))):
        keeps_in = is_boundary_rule(rule) and draft.index.moves(rule.first) and rule not in unfired
        if rule not in spared and not keeps_in and not differs(draft.without_rule(n)):
            draft = draft.without_rule(n)
    endings = tuple(one for one in draft.rules.terminations if is_a_win(one) or one not in unfired)
    return draft.with_rules(terminations=endings)


def _difference_test(game: Game, scripts: Sequence[ActionScript]) -> Callable[[Draft], bool]:
    originals = [play_back(game, script) for script in scripts]

    def differs(draft: Draft) -> bool:
        changed = build(replace(draft.source(), options=game.source.options))
        return any(
            play_back(changed, script) != trajectory
            for script, trajectory in zip(scripts, originals, strict=True)
        )

    return differs
