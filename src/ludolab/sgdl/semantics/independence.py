"""What the rules prove to make no difference, which lets the exact solver skip or reuse work."""

from collections import Counter

from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.odds import rolled
from ludolab.sgdl.semantics.program import Program
from ludolab.sgdl.semantics.terms import Attribute, Part, Term, contains, find


def seats_alike(program: Program) -> bool:
    """Whether swapping the seats changes nothing: chance picks who starts, and no rule tells them apart."""
    return program.first_by_chance and not program.grid and not names_seats(program, program.everything)


def names_seats(program: Program, rules: Term) -> bool:
    """Whether some rules tell the seats apart, or a state holds seats by number."""
    refers = any(attribute.sort in ("player", "piece") for attribute in program.attributes)
    waits = program.zones or program.tasks or program.simultaneous or contains(op.PassTurn, rules)
    return refers or bool(waits) or Part.SEATS in rules.reads


def order_is_arbitrary(program: Program) -> bool:
    """Whether all players always choose at once, and neither a board nor a rule tells them apart by seat."""
    is_together = program.simultaneous == op.literal(True)
    return is_together and not program.grid and Part.SEATS not in program.everything.reads


def only_odds(program: Program) -> set[Attribute]:
    """The attributes that are read by nothing but `chance`."""
    reads = Counter(value.attribute for value in find(op.ValueOf, program.everything))
    rolls = Counter(value.attribute for value, _ in rolled(program))
    return {attribute for attribute, count in rolls.items() if count == reads[attribute]}


def only_through_material(program: Program) -> set[Attribute]:
    """The attributes whose value for a class matters only where some player's material holds that class."""
    rules = program.everything
    if program.grid or program.zones or contains(op.Create, rules) or contains(op.Change, rules):
        return set()
    by_class_name = {
        one.attribute for one in find(op.Starting, rules) if not isinstance(one.kind, op.ClassOf)
    }
    return {attribute for attribute in program.attributes if attribute.holder == "piece"} - by_class_name
