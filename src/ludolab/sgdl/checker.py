"""Is a game well formed? This needs no native code, so it is quick enough to run as a user types."""

from ludolab.core.diagnostics import Diagnostic
from ludolab.core.source import Source
from ludolab.sgdl.semantics.analysis import analyse


def check(source: Source) -> tuple[Diagnostic, ...]:
    """All errors and warnings of the rules and of every level."""
    analyses = [analyse(source.rules, level) for level in source.levels or (None,)]
    return tuple(dict.fromkeys(found for analysis in analyses for found in analysis.diagnostics))
