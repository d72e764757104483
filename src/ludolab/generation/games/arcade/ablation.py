"""Finds which rules matter, by playing the same actions again without each rule."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from ludolab.arena.building import build
from ludolab.core.game import Game
from ludolab.generation.games.arcade.draft import Draft
from ludolab.generation.games.arcade.static_analysis import is_boundary_rule
from ludolab.generation.playback import ActionScript, play_back
from ludolab.vgdl.description import Interaction


def decisive_rules(game: Game, draft: Draft, scripts: Sequence[ActionScript]) -> list[Interaction]:
    """The rules between sprites without which some script would go differently for the player."""
    differs, rules = _difference_test(game, scripts), enumerate(draft.rules.interactions)
    return [rule for n, rule in rules if not is_boundary_rule(rule) and differs(draft.without_rule(n))]


def without_idle_rules(game: Game, scripts: Sequence[ActionScript], spared: Collection[Interaction]) -> Draft:
    """Remove the rules that change none of the scripts, such as those that never fire."""
    draft, differs = Draft.of(game.source), _difference_test(game, scripts)
    for n, rule in reversed(list(enumerate(draft.rules.interactions))):
        keeps_in = is_boundary_rule(rule) and draft.index.moves(rule.first)
        if rule not in spared and not keeps_in and not differs(draft.without_rule(n)):
            draft = draft.without_rule(n)
    return draft


def _difference_test(game: Game, scripts: Sequence[ActionScript]) -> Callable[[Draft], bool]:
    originals = [play_back(game, script) for script in scripts]

    def differs(draft: Draft) -> bool:
        changed = build(replace(draft.source(), options=game.source.options))
        return any(
            play_back(changed, script) != trajectory
            for script, trajectory in zip(scripts, originals, strict=True)
        )

    return differs
