"""Which rules matter, found by playing the same actions again without each."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from ludolab.arena.building import build
from ludolab.core.game import Game
from ludolab.search.games.arcade.draft import EDGE, Draft, named_in
from ludolab.search.games.arcade.surgery import without_sprites
from ludolab.search.scripts import Script, follow
from ludolab.vgdl.description import Interaction, walk


def decisive_rules(game: Game, scripts: Sequence[Script]) -> list[Interaction]:
    """The rules between sprites without which some script would go differently for the player."""
    draft = Draft.of(game.source)
    rules, differs = draft.rules.interactions, _test(game, scripts)
    return [
        rule
        for n, rule in enumerate(rules)
        if not _is_fence(rule) and differs(draft.with_rules(interactions=rules[:n] + rules[n + 1 :]))
    ]


def stripped(game: Game, scripts: Sequence[Script], keep: Callable[[Any], bool]) -> Draft:
    """The game without the rules that change none of the scripts, and the sprites that this leaves idle.

    A rule or sprite for which `keep` holds stays regardless.
    """
    draft, differs = Draft.of(game.source), _test(game, scripts)
    for n, rule in reversed(list(enumerate(draft.rules.interactions))):
        rules = draft.rules.interactions
        without = draft.with_rules(interactions=rules[:n] + rules[n + 1 :])
        if not keep(rule) and not differs(without):
            draft = without
    return without_sprites(draft, [name for name in _idle_sprites(draft) if not keep(name)])


def _test(game: Game, scripts: Sequence[Script]) -> Callable[[Draft], bool]:
    courses = [follow(game, script) for script in scripts]

    def differs(draft: Draft) -> bool:
        changed = build(replace(draft.source(), options=game.source.options))
        return any(follow(changed, script) != course for script, course in zip(scripts, courses, strict=True))

    return differs


def _is_fence(rule: Interaction) -> bool:
    return set(rule.seconds) <= {"wall", EDGE}


def _idle_sprites(draft: Draft) -> list[str]:
    """Those that no ending and no rule between sprites names, and that make nothing which one does."""
    cast, rules = draft.cast, draft.rules
    used = {"wall", *cast.avatars}.union(*(named_in(line.settings) for line in (rules, *rules.terminations)))
    for rule in rules.interactions:
        if not _is_fence(rule) or len(rule.settings) > 0:
            used |= {rule.first, *rule.seconds, *named_in(rule.settings)}
    used = {leaf for name in used for leaf in cast.leaves.get(name, ())}
    refers = {line.name: named_in(line.settings) & set(cast.names) for line in walk(rules.sprites)}
    makers = [name for name in cast.things if any(field.makes for field in cast.entries[name].references)]
    while True:
        more = used.union(
            *(refers.get(name, ()) for name in used), (name for name in makers if refers[name] & used)
        )
        if more == used:
            return [name for name in cast.things if name not in used]
        used = more
