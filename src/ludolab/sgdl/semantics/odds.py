"""The constants that go straight into `chance`. They must lie from 0 to 1, which is known before play."""

from collections.abc import Iterator

from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.ontology import Ontology
from ludolab.sgdl.semantics.program import Program
from ludolab.sgdl.semantics.terms import find


def rolled(program: Program) -> Iterator[tuple[op.ValueOf, int]]:
    """Each attribute or table that `chance` takes as it stands, with the line."""
    for chance in find(op.Chance, program.everything):
        if isinstance(odds := op.unwidened(chance.odds), op.ValueOf):
            yield odds, chance.line


def rolled_constants(program: Program, ontology: Ontology, *, changing: bool = False) -> dict[str, int]:
    """The names of the constants that `chance` takes unchanged, each with a line that does so.

    With `changing`, it is instead those that are only the start of an attribute, which rules may change.
    """
    concrete = {kind.index for kind in ontology.classes.values() if kind.concrete}
    lines: dict[int, int] = {}  # by slot of data
    for odds, line in rolled(program):
        attribute = odds.attribute
        if changing != (isinstance(odds, op.Read) and attribute in program.stored):
            continue
        if isinstance(odds, op.Lookup):
            rows, columns = (key.classes & concrete for key in (odds.row, odds.column))
            offsets = {attribute.rows[one] for one in rows}, {attribute.columns[one] for one in columns}
            used = {row + column for row in offsets[0] for column in offsets[1]}
        else:
            used = set(odds.parts[0].classes & concrete) if attribute.classes else {0}
        lines |= dict.fromkeys((attribute.slot + offset for offset in used), line)
    names = list(ontology.constants)
    return {names[program.sources[slot]]: line for slot, line in lines.items() if program.sources[slot] >= 0}


def chance_hint(value: float) -> str:
    if 2 <= value <= 100:
        return (
            f"A chance goes from 0 to 1. Write {value:g}% or {value / 100:g}, or divide by 100 in the rule."
        )
    return "A chance goes from 0 to 1. To keep a value within that, write: chance(max(0, min(x, 1)))."
