"""Analyses and tidies a game's rules without playing it, so that a random game makes sense to a player."""

import re
from collections.abc import Collection, Iterable

from ludolab.core.files import Text
from ludolab.generation.games.arcade.draft import EDGE, Draft, named_in, with_setting
from ludolab.generation.games.arcade.editing import without_sprites
from ludolab.vgdl.description import Interaction, Termination
from ludolab.vgdl.dialects import entry_for
from ludolab.vgdl.reachability import dead_rules
from ludolab.vgdl.reporter import WordReporter
from ludolab.vgdl.resolve import resolve
from ludolab.vgdl.vocabulary import EFFECTS, Entry, Trait

GOALS = ("clear", "reach", "make", "survive")


def goal(draft: Draft) -> str:
    """Of `GOALS`: remove several things, remove a single one, bring a count up, or outlast a clock."""
    wins = {one.name for one in draft.rules.terminations if is_a_win(one)}
    if "Timeout" in wins or "SpriteCounterMore" in wins:
        return "survive" if "Timeout" in wins else "make"
    targets, cells = win_targets(draft), "".join(draft.levels[0]) if draft.levels else ""
    count = sum(not targets.isdisjoint(draft.symbols.get(cell, ())) for cell in cells)
    return "reach" if count == 1 and targets.isdisjoint(made_sprites(draft)) else "clear"


def is_a_win(ending: Termination) -> bool:
    return "true" in dict(ending.settings).get("win", "").lower()


def is_boundary_rule(rule: Interaction) -> bool:
    """Whether a rule is only about walls or the edge of the screen."""
    return set(rule.seconds) <= {"wall", EDGE} and not rule.settings


def win_targets(draft: Draft) -> set[str]:
    """The sprites that are counted for a win."""
    wins = filter(is_a_win, draft.rules.terminations)
    return _members(draft, (name for ending in wins for name in named_in(ending.settings)))


def farmable_rules(draft: Draft) -> set[Interaction]:
    """The rules that could pay without end, because they use up nothing that cannot come back."""
    rules = draft.rules.interactions
    healed = _members(draft, (rule.first for rule in rules if rule.effect.startswith("addHealth")))
    lasting = made_sprites(draft) | healed | set(draft.index.avatars)

    def is_farmable(rule: Interaction) -> bool:
        settings = dict(rule.settings)
        used_up = removed_by(rule, draft) & _members(draft, (rule.first, *rule.seconds))
        pays = any(re.match(r"0*\.?0*[1-9]", points) for points in settings.get("scoreChange", "").split(","))
        return pays and (used_up <= lasting or settings.get("killResource") == "False")

    return set(filter(is_farmable, rules))


def removed_by(rule: Interaction, draft: Draft) -> set[str]:
    """The sprites that a rule may remove."""
    entry, settings = _effect(rule), dict(rule.settings)
    names = [settings.get(field.name, "") for field in entry.references if field.removes]
    if entry.traits & Trait.KILLS_FIRST and not entry.traits & Trait.MOVES_FIRST:
        names.append(rule.first)
    if entry.traits & Trait.KILLS_SECOND or settings.get("killSecond") == "True":
        names += rule.seconds
    return _members(draft, names)


def is_deadly(name: str, draft: Draft) -> bool:
    avatars = set(draft.index.avatars)
    return any(
        name in (rule.first, *rule.seconds) and removed_by(rule, draft) & avatars
        for rule in draft.rules.interactions
    )


def mechanic(rule: Interaction, draft: Draft) -> str:
    """The kind of a rule: its effect and the roles of its sprites, without their names."""

    def part(name: str) -> str:
        index = draft.index
        return (
            "weapon" if name in index.weapons else index.entries[name].role if name in index.entries else name
        )

    effect = "spawn" if rule.effect.startswith("spawn") else rule.effect
    return f"{part(rule.first)} {part(rule.seconds[0])} {effect}"


def indirection(draft: Draft, rules: Iterable[Interaction]) -> float:
    """How directly the game is won, from 0 to 1.

    It is 0 for touching the targets, 1/3 for shooting them, 2/3 for touching them on a condition, and 1
    otherwise.
    """
    index, ways = draft.index, [1.0]
    for rule in rules:
        if removed_by(rule, draft) & win_targets(draft):
            parties = _members(draft, (rule.first, *rule.seconds))
            if parties & set(index.avatars):
                has_condition = _effect(rule).traits & Trait.CONDITIONAL and rule.effect != "collectResource"
                ways.append(2 / 3 if has_condition else 0)
            elif parties & set(index.weapons):
                ways.append(1 / 3)
    return min(ways)


def pruned(draft: Draft, spared: Iterable[str] = ()) -> Draft:
    """Remove the sprites and rules that cannot affect the avatar, the score or an ending."""
    index, rules = draft.index, draft.rules
    relevant = _members(draft, (*index.avatars, *draft.counted, *spared))
    refers = {
        name: _members(draft, ",".join(index.settings[name].values()).split(",")) for name in index.names
    }
    makers = [name for name in index.things if any(field.makes for field in index.entries[name].references)]

    def matters(rule: Interaction) -> bool:
        affected = _members(draft, (rule.first, *named_in(rule.settings))) | removed_by(rule, draft)
        if rule.effect.startswith("collect"):
            affected |= _members(draft, rule.seconds)
        return "scoreChange" in dict(rule.settings) or not affected.isdisjoint(relevant)

    while True:
        named = (
            name
            for rule in filter(matters, rules.interactions)
            for name in (rule.first, *rule.seconds, *named_in(rule.settings))
        )
        found = relevant.union(_members(draft, named), *(refers[name] for name in relevant))
        found.update(name for name in makers if refers[name] & relevant)
        if found == relevant:
            break
        relevant = found
    kept = draft.with_rules(interactions=tuple(dict.fromkeys(filter(matters, rules.interactions))))
    return without_sprites(kept, set(index.things) - relevant - {"wall"})


def with_sensible_scores(draft: Draft) -> Draft:
    """Give points for each step toward a win, and otherwise only when the player removes something.

    Nothing pays that could be farmed. The rules between the avatar and its own shots are dropped.
    """
    index, wanted = draft.index, win_targets(draft)
    avatars, players = set(index.avatars), {*index.avatars, *index.weapons}
    pushed = {rule.first for rule in draft.rules.interactions if rule.effect == "bounceForward"}

    def scored(rule: Interaction) -> Interaction:
        points, gone = int(dict(rule.settings).get("scoreChange", 0)), removed_by(rule, draft)
        if gone & avatars:
            points = min(points, 0)
        elif not gone - players or (players | pushed).isdisjoint((rule.first, *rule.seconds)):
            points = 0
        elif gone & wanted:
            points = max(points, 1)
        return priced(rule, points)

    def priced(rule: Interaction, points: int) -> Interaction:
        others = tuple(one for one in rule.settings if one.key != "scoreChange")
        return rule._replace(settings=with_setting(others, "scoreChange", str(points)) if points else others)

    rules = (rule for rule in draft.rules.interactions if not {rule.first, *rule.seconds} <= players)
    draft = draft.with_rules(interactions=tuple(map(scored, rules)))
    farmable = farmable_rules(draft)
    return draft.with_rules(
        interactions=tuple(priced(rule, 0) if rule in farmable else rule for rule in draft.rules.interactions)
    )


def without_dead_rules(draft: Draft, spared: Collection[Interaction] = ()) -> Draft:
    """Remove the rules that the checker knows can never fire."""
    rules = resolve(draft.rules, WordReporter(Text("", "")))
    dead = {rules.effects[number].written for number in dead_rules(rules)} if rules else set()
    return draft.with_rules(
        interactions=tuple(rule for rule in draft.rules.interactions if rule not in dead or rule in spared)
    )


def made_sprites(draft: Draft) -> set[str]:
    """The sprites that some sprite or rule creates, or copies."""
    index, rules = draft.index, draft.rules.interactions
    lines = [(index.entries[name], index.settings[name]) for name in index.names]
    lines += [(_effect(rule), dict(rule.settings)) for rule in rules]
    made = [given.get(field.name, "") for entry, given in lines for field in entry.references if field.makes]
    made += [
        rule.first
        for rule in rules
        if _effect(rule).traits & Trait.COPIES_FIRST and rule.first in draft.placed
    ]
    made += [name for name in draft.placed & {*index.things} if index.entries[name].name == "Spreader"]
    return _members(draft, ",".join(made).split(","))


def unplaced_sprites(draft: Draft) -> list[str]:
    """The sprites that are in no level, and that nothing creates."""
    present = made_sprites(draft) | draft.placed
    return [name for name in draft.index.things if name not in present]


def _effect(rule: Interaction) -> Entry:
    return entry_for(rule.effect, EFFECTS) or EFFECTS["nothing"]


def _members(draft: Draft, names: Iterable[str]) -> set[str]:
    return {leaf for name in names for leaf in draft.index.leaves.get(name, ())}
