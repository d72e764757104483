"""What the rules prove to make no difference, which lets the exact solver skip or reuse work."""

from ludolab.sgdl.semantics.terms import Attribute, Program, operations, subterms

_READS = ("attribute", "starting", "lookup")


def seats_alike(program: Program) -> bool:
    """Whether swapping the seats changes nothing: chance picks who starts, and no rule tells them apart."""
    names_a_seat = operations(*program.terms()) & {"player", "seat_number"}
    return program.first_by_chance and not program.grid and not names_a_seat


def only_odds(program: Program) -> set[Attribute]:
    """The attributes that are read by nothing but `chance`."""
    reads: dict[Attribute, int] = {}
    odds = set()
    for term in subterms(program.terms()):
        if term.operation in _READS:
            reads[term.detail] = reads.get(term.detail, 0) + 1
        elif term.operation == "chance" and (given := term.parts[0]).operation in _READS:
            reads[given.detail] = reads.get(given.detail, 0) - 1
            odds.add(given.detail)
    return {attribute for attribute in odds if not reads[attribute]}


def only_through_material(program: Program) -> set[Attribute]:
    """The attributes whose value for a class matters only where some player's material holds that class."""
    if program.grid or operations(*program.terms()) & {"create", "change"}:
        return set()
    reads = [term for term in subterms(program.terms()) if term.operation == "starting"]
    by_class_name = {term.detail for term in reads if term.parts[0].operation != "class_of"}
    return {attribute for attribute in program.attributes if attribute.holder == "piece"} - by_class_name
