"""Crossover: a mechanic of one game, moved into another."""

from collections import Counter
from collections.abc import Mapping
from random import Random

from ludolab.generation.games.arcade.draft import EDGE, Draft, named_in
from ludolab.generation.games.arcade.names import new_name, sort_of
from ludolab.generation.games.arcade.placing import grounds, placed
from ludolab.generation.games.arcade.surgery import renamed
from ludolab.vgdl.description import Setting, Sprite


def crossover(draft: Draft, donor: Draft, rng: Random) -> Draft:
    """Graft one of the donor's sprites: its line, those that it refers to, and the rules among them.

    The donor's rules about its avatar, its avatar's weapons and its walls come to be about the draft's.
    """
    theirs, ours = donor.cast, draft.cast
    counterparts = {EDGE: EDGE, "wall": "wall"} if "wall" in ours.names else {EDGE: EDGE}
    for their_names, our_names in ((theirs.avatars, ours.avatars), (theirs.weapons, ours.weapons)):
        counterparts |= {name: ours.group_of(our_names) for name in their_names if our_names}
    offered = [
        name for name in theirs.things if name in donor.placed - {*counterparts, *grounds(donor), "wall"}
    ]
    if not offered or donor.rules.variables != draft.rules.variables or theirs.players != ours.players:
        return draft
    grafted = [rng.choice(offered)]
    for name in grafted:  # grows as it goes
        wanted = named_in(tuple(Setting(*pair) for pair in theirs.settings[name].items()))
        grafted += [other for other in theirs.names if other in wanted - {*grafted, *counterparts}]
    if not set(grafted) <= set(theirs.things):
        return draft
    names = dict(counterparts)
    for name in grafted:
        taken = [*ours.names, *names.values()]
        names[name] = new_name(sort_of(theirs.entries[name]), taken) if name in taken else name

    part = renamed(_excerpt(donor, grafted, names), names)
    draft = draft.with_rules(
        sprites=draft.rules.sprites + part.rules.sprites,
        interactions=draft.rules.interactions + part.rules.interactions,
    )
    characters = Counter("".join(donor.levels[0]))
    for name in grafted:
        if count := sum(characters[key] for key, made in donor.symbols.items() if name in made):
            draft = placed(draft, names[name], count, rng)
    return draft


def _excerpt(donor: Draft, grafted: list[str], known: Mapping[str, str]) -> Draft:
    """These sprites, each with all that it inherits, and their rules that name none but the known."""
    cast = donor.cast
    sprites = [
        Sprite(name, cast.entries[name].name, tuple(Setting(*pair) for pair in cast.settings[name].items()))
        for name in grafted
    ]

    def members(name: str) -> list[str]:
        return [name] if name in known else [leaf for leaf in cast.leaves.get(name, ()) if leaf in known]

    rules = [
        rule._replace(first=first, seconds=(second,))
        for rule in donor.rules.interactions
        if named_in(rule.settings) & set(cast.names) <= set(grafted)
        for first in members(rule.first)
        for second in (member for name in rule.seconds for member in members(name))
        if first in grafted or second in grafted
    ]
    return Draft(donor.rules._replace(sprites=tuple(sprites), symbols=(), interactions=tuple(rules)))
