"""Is a game well formed? This needs no native code, so it is quick enough to run as a user types."""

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
        return replace(source, rules=Text(source.rules.file, source.rules.content + added))
    return source


def check(source: Source) -> tuple[Diagnostic, ...]:
    """All errors and warnings of the rules and of every level. A wrong setting is a `UsageError`."""
    source = settable(source)
    analyses = [analyse(source.rules, level) for level in source.levels or (None,)]
    if analyses[0].program:
        resolve(analyses[0].ontology, source.settings)
    return tuple(dict.fromkeys(found for analysis in analyses for found in analysis.diagnostics))
