"""The whole front end in one call: from a `Source` to a rule set, its levels, and all that is wrong."""

from dataclasses import replace
from typing import NamedTuple

from ludolab.core.diagnostics import Diagnostic, InputError, has_errors
from ludolab.core.source import Source
from ludolab.vgdl import parser
from ludolab.vgdl.description import Description
from ludolab.vgdl.foreign_syntax import without_foreign_syntax
from ludolab.vgdl.levels import Level, check_level, read_level
from ludolab.vgdl.misleading_lines import warn_of_misleading_lines
from ludolab.vgdl.reachability import warn_of_dead_rules, warn_of_unreachable_endings
from ludolab.vgdl.reporter import WordReporter
from ludolab.vgdl.resolve import resolve
from ludolab.vgdl.ruleset import RuleSet
from ludolab.vgdl.suggestions import where_levels_go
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
    description = parser.read(source.rules.content, WordReporter(source.rules), source.options.get("dialect"))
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
        raise InputError(_foreign_syntax_errors(source) or error.diagnostics) from None


def _foreign_syntax_errors(source: Source) -> list[Diagnostic]:
    """Errors for syntax from other languages, and what would be wrong without it. Empty if there is none."""
    if source.options.get("lenient") or dialect_of(source) is None:
        return []
    reporter = WordReporter(source.rules)
    meant = replace(source.rules, content=without_foreign_syntax(source.rules.content, source.name, reporter))
    if not reporter.diagnostics:
        return []
    try:
        others = _analyse(replace(source, rules=meant)).warnings
    except InputError as error:
        others = error.diagnostics
    for other in others:
        if other.file == meant.file:  # reported again, so that it quotes the line as it was written
            tell = reporter.error if other.severity == "error" else reporter.warning
            tell(other.span, other.message, other.hint)
    return [*_in_file_order(reporter), *(other for other in others if other.file != meant.file)]


def _in_file_order(reporter: WordReporter) -> list[Diagnostic]:
    return sorted(reporter.diagnostics, key=lambda found: (found.span.line, found.span.column))


def _analyse(source: Source) -> Checked:
    lenient = bool(source.options.get("lenient"))
    reporter = WordReporter(source.rules, lenient)
    description = parser.read(source.rules.content, reporter, source.options.get("dialect"))
    if description is not None:
        description = with_values(description, source.settings)
    rules = resolve(description, reporter) if description else None
    if description is None or rules is None:
        raise InputError(reporter.diagnostics)
    reports = [WordReporter(text, lenient) for text in source.levels]
    levels = [read_level(text, rules, report) for text, report in zip(source.levels, reports, strict=True)]
    warn_of_misleading_lines(rules, reporter)
    placed = [(level, report) for level, report in zip(levels, reports, strict=True) if level]
    for level, report in placed:
        check_level(level, description, rules, report, reporter)
    # With a mistake anywhere, some rule or sprite is missing, so this analysis would mislead.
    if not any(has_errors(report.diagnostics) for report in (reporter, *reports)):
        warn_of_unreachable_endings(
            rules, [(level, report.file) for level, report in placed], description.header, reporter
        )
        warn_of_dead_rules(rules, reporter)
    diagnostics = tuple(found for report in (reporter, *reports) for found in _in_file_order(report))
    if has_errors(diagnostics):
        raise InputError(diagnostics)
    return Checked(description, rules, tuple(filter(None, levels)), diagnostics)
