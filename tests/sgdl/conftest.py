import textwrap

import pytest

from ludolab.api.loading import read_source
from ludolab.core.files import Text
from ludolab.core.source import Source
from ludolab.sgdl.game import SgdlGame
from ludolab.sgdl.loading import GAMES


@pytest.fixture(scope="session")
def source_of():
    """A source from pieces of rules, each indented as it likes."""

    def make(*parts, level=None):
        text = "\n".join(textwrap.dedent(part).strip("\n") for part in parts)
        levels = () if level is None else (Text("level.txt", textwrap.dedent(level)),)
        return Source("sgdl", "test", Text("test.sgdl", text), levels)

    return make


@pytest.fixture(scope="session")
def build(source_of):
    return lambda *parts, **options: SgdlGame(source_of(*parts, **options))


@pytest.fixture(scope="session", params=sorted(GAMES.glob("*.sgdl")), ids=lambda path: path.stem)
def bundled(request):
    return SgdlGame(read_source(request.param))
