"""Warns of actions and statements that cannot matter, from what each operation reads and writes.

A constant is taken to have any value, since `--set` can change it.
"""

from collections.abc import Iterator

from ludolab.core.diagnostics import Diagnostic, Reporter, Span
from ludolab.core.source import Source
from ludolab.sgdl.checker import analyses, settable
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.program import Program, Verb
from ludolab.sgdl.semantics.terms import Attribute, Part, Term, find

_ORDERS = {"<": (-1,), "<=": (-1, 0), "==": (0,), "!=": (-1, 1), ">=": (0, 1), ">": (1,)}  # that pass


def dead_rule_warnings(source: Source) -> list[Diagnostic]:
    program = next(analyses(settable(source))).program
    reporter = Reporter(source.rules.file, source.rules.content)
    for line, message, hint in sorted(set(_findings(program))) if program else ():
        reporter.warning(Span(line), message, hint)
    return reporter.diagnostics


def _findings(program: Program) -> Iterator[tuple[int, str, str]]:
    used: set[Part | Attribute] = set()
    while len(used) < len(used := _reads(program.everything, used)):
        pass
    if program.hides:  # then whatever a player does or changes may be a signal to the others
        used.update(program.attributes)
    for verb in program.verbs:
        if any(_constant(condition) is False for condition in verb.conditions):
            yield verb.line, f"'{verb.name}' is never legal", "Its 'when' is always false."
        elif not (program.hides or verb.task or _is_a_pass(verb)) and not _matters(verb.body, used):
            hint = "Give it an effect. For a way to pass, write an action with no targets and no body."
            yield verb.line, f"'{verb.name}' does nothing that the game can notice", hint
    for assignment in find(op.Assign, program.everything):
        if (attribute := assignment.target.attribute) not in used:
            hint = "Use it in a condition, an ending or the score, or remove it."
            yield assignment.line, f"this has no effect, because nothing depends on '{attribute.name}'", hint
        elif _keeps_its_value(assignment):
            yield assignment.line, f"this leaves '{attribute.name}' as it is", "Change it, or remove it."
    for branch in find(op.If, program.everything):
        if _constant(branch.condition) is False:
            for assignment in find(op.Assign, branch.then):
                yield assignment.line, "this never runs", "The condition above it is always false."


def _is_a_pass(verb: Verb) -> bool:
    return not verb.targets and verb.body == op.Block()


def _reads(term: Term, used: set[Part | Attribute]) -> set[Part | Attribute]:
    """What a term reads, other than to change an attribute that is not `used`."""
    if not term.writes:
        return set(term.reads)
    if isinstance(term, op.Assign) and term.target.attribute not in used:
        return set()
    own = term.reads.difference(*(part.reads for part in term.parts))
    return set(own).union(*(_reads(part, used) for part in term.parts))


def _matters(term: Term, used: set[Part | Attribute]) -> bool:
    """Whether running a term can change anything that is `used`. An unknown statement is taken to."""
    match term:
        case op.Assign():
            return term.target.attribute in used and not _keeps_its_value(term)
        case op.If(condition, then, otherwise):
            holds = _constant(condition)
            return (holds is not False and _matters(then, used)) or (not holds and _matters(otherwise, used))
        case op.Block() | op.ForEach() | op.AtOnce():
            return any(_matters(part, used) for part in term.parts)
    return bool(term.writes) or (
        isinstance(term, op.Statement) and not isinstance(term, op.Let | op.Require | op.Log)
    )


def _keeps_its_value(assignment: op.Assign) -> bool:
    value, neutral = op.unwidened(assignment.value), {"+": 0, "-": 0, "*": 1}.get(assignment.operator)
    if isinstance(value, op.Literal):
        return value.value == neutral
    return not assignment.operator and value == assignment.target and Part.CHANCE not in value.reads


def _constant(test: Term) -> bool | None:
    """The value of a test, if it is the same in every state."""
    match test:
        case op.Literal(_, value):
            return bool(value)
        case op.Not(operand):
            return None if (inner := _constant(operand)) is None else not inner
        case op.Logic(operator, operands):
            values, deciding = set(map(_constant, operands)), operator == "or"
            return deciding if deciding in values else None if None in values else not deciding
        case op.Compare(operator, op.Literal(_, left), op.Literal(_, right)):
            return (left > right) - (left < right) in _ORDERS[operator]
        case op.Compare(operator, one, other) if one == other and Part.CHANCE not in one.reads:
            return 0 in _ORDERS[operator]
    return None
