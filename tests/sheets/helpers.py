from ludolab.api.loading import read_source
from ludolab.sgdl.semantics.analysis import analyse


def constants(path):
    """What a sheet gives, without compiling its game."""
    analysis = analyse(read_source(path).rules, None)
    assert not analysis.diagnostics
    found = analysis.ontology.constants
    return {name: one.literal.value for name, one in found.items() if "." in name and "Fighter" not in name}


def choices(game):
    return {parameter.name: parameter.choices for parameter in game.parameters}
