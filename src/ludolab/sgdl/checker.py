"""Is a game well formed? This needs no native code, so it is quick enough to run as a user types."""

import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import replace

from ludolab.core.diagnostics import Diagnostic, Reporter
from ludolab.core.files import Text
from ludolab.core.source import CLIPS, Source
from ludolab.sgdl.constants import PLAYERS, own_values, resolve, with_players
from ludolab.sgdl.semantics.analysis import Analysis, analyse
from ludolab.sgdl.semantics.odds import chance_hint
from ludolab.sgdl.tree import Number


def analyses(source: Source) -> Iterator[Analysis]:
    """The rules with each of their maps."""
    for level in source.levels or (None,):
        yield analyse(source.rules, level, bool(source.options.get(CLIPS)))


def settable(source: Source) -> Source:
    """The source with the settings that are new rules: the number of players, and inherited values.

    Lines are added so that a setting of an inherited value changes that class alone.
    """
    analysis = next(analyses(source))
    if analysis.program and PLAYERS in source.settings:
        content = with_players(source.rules.content, analysis.rules, source.settings[PLAYERS])
        source = replace(source, rules=Text(source.rules.file, content))
    if analysis.program and (added := own_values(analysis.ontology, source.settings)):
        file, content = source.rules.file, source.rules.content
        first = analysis.rules.declarations[0].span
        margin = content.split("\n")[first.line - 1][: first.column - 1]  # the whole file may be indented
        return replace(source, rules=Text(file, content + textwrap.indent(added, margin)))
    return source


def check(source: Source) -> tuple[Diagnostic, ...]:
    """All errors and warnings of the rules and of every level. A wrong setting is a `UsageError`."""
    source = settable(source)
    first, *others = analyses(source)
    found = [diagnostic for analysis in (first, *others) for diagnostic in analysis.diagnostics]
    if first.program:
        written = {name: first.ontology.constants[name].literal.value for name in first.chances}
        found += impossible_chances(source, first, written | resolve(first.ontology, source.settings))
    return tuple(dict.fromkeys(found))


def impossible_chances(source: Source, analysis: Analysis, values: Mapping[str, Number]) -> list[Diagnostic]:
    """An error for each of these constants that the rules take as a chance, and that is outside 0 to 1."""
    wrong = {
        name: value for name, value in values.items() if name in analysis.chances and not 0 <= value <= 1
    }
    if not wrong:
        return []
    reporter = Reporter(source.rules.file, source.rules.content)
    for name, value in wrong.items():
        message = f"{name} is {value:g}, and line {analysis.chances[name]} takes it as a chance"
        reporter.error(analysis.ontology.constants[name].literal.span, message, chance_hint(value))
    return reporter.diagnostics
