"""What an action did by itself, and whether it failed."""

from collections.abc import Sequence

from ludolab.report.changes import Change, changes
from ludolab.sgdl.onlooker import Seen, WatchedAction, full_name
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.program import Verb
from ludolab.sgdl.semantics.terms import Part, contains, find


def results_of(actions: Sequence[WatchedAction], before: Seen, after: Seen) -> list[Change]:
    """`actions` holds one action, or everyone's in a simultaneous move. `after` is from `step_alone`."""
    found = changes(before, after)
    if len(actions) > 1 or not (verb := actions[0].verb):
        return found
    failures = _failures(actions[0], verb, before, found)
    if not (failures or found) and before.view.zones == after.view.zones:
        return [
            Change("", "a choice follows" if after.awaits_choice else "no effect can be seen", Part.CHANCE)
        ]
    return failures + found


def _failures(action: WatchedAction, verb: Verb, before: Seen, found: Sequence[Change]) -> list[Change]:
    """An action that depends on a chance has failed if nothing changed that its success would change."""
    gains = [one.then.writes for one in find(op.If, verb.body) if contains(op.Chance, one.condition)]
    if not gains:
        return []
    touched = {one.piece for one in found}
    targets = {record: before.pieces[record] for record in action.targets if record in before.pieces}
    foes = {record: piece for record, piece in targets.items() if piece.owner != action.seat}
    if foes:
        missed = {record: piece for record, piece in foes.items() if record not in touched}
        return [Change(full_name(one), "is missed", Part.CHANCE, one.cell) for one in missed.values()]
    has_worked = any(one.about in writes for one in found for writes in gains)
    return [] if has_worked else [Change("", "the attempt fails", Part.CHANCE)]
