"""Is a game well formed? This needs no native code, so it is quick enough to run as a user types."""

from ludolab.core.diagnostics import Diagnostic
from ludolab.core.source import Source
from ludolab.sgdl.constants import resolve
from ludolab.sgdl.semantics.analysis import analyse


def check(source: Source) -> tuple[Diagnostic, ...]:
    """All errors and warnings of the rules and of every level. A wrong setting is a `UsageError`."""
    analyses = [analyse(source.rules, level) for level in source.levels or (None,)]
    if analyses[0].program:
        resolve(analyses[0].ontology, source.settings)
    return tuple(dict.fromkeys(found for analysis in analyses for found in analysis.diagnostics))
