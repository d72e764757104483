"""The whole front end in one call: from a `Source` to a rule set, its levels, and all that is wrong."""

from dataclasses import replace
from typing import NamedTuple

from ludolab.core.diagnostics import Diagnostic, InputError, has_errors
from ludolab.core.source import Source
from ludolab.vgdl import parser
from ludolab.vgdl.description import Description
from ludolab.vgdl.findings import Findings
from ludolab.vgdl.habits import without_habits
from ludolab.vgdl.hints import where_levels_go
from ludolab.vgdl.levels import Level, check_level, read_level
from ludolab.vgdl.outlook import warn_of_outlook
from ludolab.vgdl.quirks import warn_of_quirks
from ludolab.vgdl.resolve import resolve
from ludolab.vgdl.ruleset import RuleSet
from ludolab.vgdl.tuning import with_values


class Checked(NamedTuple):
    """A game without errors."""

    description: Description
    rules: RuleSet
    levels: tuple[Level, ...]
    warnings: tuple[Diagnostic, ...]


def check(source: Source) -> tuple[Diagnostic, ...]:
    """Every error and warning in a game and its levels, in file order."""
    try:
        return analyse(source).warnings
    except InputError as error:
        return error.diagnostics


def dialect_of(source: Source) -> str | None:
    """The dialect in which a game is read, mistakes or not; None if it is no game."""
    description = parser.read(source.rules.content, Findings(source.rules), source.options.get("dialect"))
    return description.dialect if description else None


def prepare(source: Source) -> Checked:
    """A game that is ready for the engine, with at least one level; or else `InputError`."""
    checked = analyse(source)
    if not checked.levels:
        raise InputError([replace(no_level(source), severity="error")])
    return checked


def no_level(source: Source) -> Diagnostic:
    hint = f"{where_levels_go(source.name)} Or name one with --level."
    return Diagnostic(
        "warning", "this game has no level, so it cannot be played", source.rules.file, hint=hint
    )


def analyse(source: Source) -> Checked:
    """Check a game, with or without levels. Raises `InputError` with everything found, if any is an error."""
    try:
        return _analyse(source)
    except InputError as error:
        # Only now, so that no file that GVGAI plays is refused for looking like another language.
        raise InputError(_blaming_habits(source) or error.diagnostics) from None


def _blaming_habits(source: Source) -> list[Diagnostic]:
    """The habits from other languages in a game, and what would be wrong without them; or else nothing."""
    if source.options.get("lenient") or dialect_of(source) is None:
        return []
    findings = Findings(source.rules)
    meant = replace(source.rules, content=without_habits(source.rules.content, source.name, findings))
    if not findings.diagnostics:
        return []
    try:
        others = _analyse(replace(source, rules=meant)).warnings
    except InputError as error:
        others = error.diagnostics
    for other in others:
        if other.file == meant.file:  # told again, so that it quotes the line as it was written
            tell = findings.error if other.severity == "error" else findings.warning
            tell(other.span, other.message, other.hint)
    return [*_in_file_order(findings), *(other for other in others if other.file != meant.file)]


def _in_file_order(findings: Findings) -> list[Diagnostic]:
    return sorted(findings.diagnostics, key=lambda found: (found.span.line, found.span.column))


def _analyse(source: Source) -> Checked:
    lenient = bool(source.options.get("lenient"))
    findings = Findings(source.rules, lenient)
    description = parser.read(source.rules.content, findings, source.options.get("dialect"))
    if description is not None:
        description = with_values(description, source.settings)
    rules = resolve(description, findings) if description else None
    if description is None or rules is None:
        raise InputError(findings.diagnostics)
    reports = [Findings(text, lenient) for text in source.levels]
    levels = [read_level(text, rules, report) for text, report in zip(source.levels, reports, strict=True)]
    warn_of_quirks(rules, findings)
    placed = [(level, report) for level, report in zip(levels, reports, strict=True) if level]
    for level, report in placed:
        check_level(level, description, rules, report, findings)
    # With a mistake anywhere, some rule or sprite is missing, and the outlook would mislead.
    if not any(has_errors(report.diagnostics) for report in (findings, *reports)):
        warn_of_outlook(
            rules, [(level, report.file) for level, report in placed], description.header, findings
        )
    diagnostics = tuple(found for report in (findings, *reports) for found in _in_file_order(report))
    if has_errors(diagnostics):
        raise InputError(diagnostics)
    return Checked(description, rules, tuple(filter(None, levels)), diagnostics)
