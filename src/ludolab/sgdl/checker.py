"""Is a game well formed? This needs no native code, so it is quick enough to run as a user types."""

import textwrap
from dataclasses import replace

from ludolab.core.diagnostics import Diagnostic
from ludolab.core.files import Text
from ludolab.core.source import Source
from ludolab.sgdl.constants import own_values, resolve
from ludolab.sgdl.semantics.analysis import analyse


def settable(source: Source) -> Source:
    """The source, with lines added so that a setting of an inherited value changes that class alone."""
    analysis = analyse(source.rules, source.levels[0] if source.levels else None)
    if analysis.program and (added := own_values(analysis.ontology, source.settings)):
        file, content = source.rules.file, source.rules.content
        first = analysis.rules.declarations[0].span
        margin = content.split("\n")[first.line - 1][: first.column - 1]  # the whole file may be indented
        return replace(source, rules=Text(file, content + textwrap.indent(added, margin)))
    return source


def check(source: Source) -> tuple[Diagnostic, ...]:
    """All errors and warnings of the rules and of every level. A wrong setting is a `UsageError`."""
    source = settable(source)
    analyses = [analyse(source.rules, level) for level in source.levels or (None,)]
    if analyses[0].program:
        resolve(analyses[0].ontology, source.settings)
    return tuple(dict.fromkeys(found for analysis in analyses for found in analysis.diagnostics))
