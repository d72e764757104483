import itertools
import pickle
import random

import pytest

from ludolab.core.diagnostics import InputError
from ludolab.core.files import Text
from ludolab.generation.boards.grid import Grid
from ludolab.generation.boards.parser import bundled_specs, load_spec, read_spec

SMALL = "board square\n. . .\n. C .\nlayer gems\nkinds red, blue\nper-tile 0..2\n"


def read(text):
    return read_spec(Text("mine.board", text))


def test_siphon_is_a_rectangle_of_37_hexes():
    grid = load_spec("siphon").grid
    assert [len(list(row)) for _, row in itertools.groupby(grid.tiles, lambda tile: tile.row)] == [
        7,
        8,
        7,
        8,
        7,
    ]
    assert grid.neighbours[18] == (10, 11, 17, 19, 25, 26)
    assert grid.partners("half-turn") == list(range(36, -1, -1))


@pytest.mark.parametrize(
    ("tiling", "rows", "edges", "corners"),
    [
        ("hex", ["...", "....", ".....", "....", "..."], 42, 24),
        ("hex", ["...", "...", "..."], 16, 8),
        ("square", ["....", "....", "...."], 17, 6),
        ("square", [".", "...", "."], 4, 0),
        ("square", ["...", ".-.", "..."], 8, 0),
    ],
)
def test_edges_and_corners(tiling, rows, edges, corners):
    grid = Grid.drawn(tiling, rows)
    assert sum(map(len, grid.neighbours)) == 2 * edges
    assert len(grid.corners()) == corners


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("    ", "\t").replace(",", ";"),
        lambda text: text.upper(),
        lambda text: "\n\n".join(line.strip() for line in text.split("\n")),
        lambda text: text.replace("weight ", "weight =").replace("0.25", "25%").replace(". .", ".."),
    ],
)
def test_a_file_as_people_type_it_reads_the_same(tmp_path, retype):
    def meaning(spec):
        return (
            spec.grid,
            spec.layers,
            pickle.dumps([(bytes(one.rule), one.table, one.weight) for one in spec.criteria]),
        )

    clean = load_spec("siphon")
    (tmp_path / "typed.board").write_bytes(retype(clean.text.content).encode())
    assert meaning(load_spec(tmp_path / "typed.board")) == meaning(clean)


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("", 1, "there is no board"),
        ("My board\n" + SMALL, 1, "expected a heading"),
        (SMALL.replace("square", "sqare"), 1, "Did you mean 'square'?"),
        (SMALL.replace("square", "hex").replace(". C .", ". . C . ."), 3, "cannot be centred"),
        (SMALL.replace("layer", "layre"), 4, "neither a heading nor a row"),
        ("board hex\n" + ("." * 250 + "\n") * 250 + "layer a\nkinds b", 1, "62,500 tile(s)"),
        (SMALL.replace("blue", "red"), 5, "'red' is taken"),
        (SMALL.replace("blue", "<b>"), 5, "cannot be a name"),
        (SMALL.replace("0..2", "2..1"), 6, "runs backwards"),
        (SMALL.replace("0..2", "0..99"), 6, "from 0 to 12"),
        (SMALL + "colours red nice", 7, "not a colour"),
        (SMALL + "prefer symetry", 7, "Did you mean 'symmetry'?"),
        (SMALL + "prefer even\nwieght 2", 8, "Did you mean 'weight'?"),
        (SMALL + "prefer even\nweight 0,25", 8, "Write a decimal as 0.25"),
        (SMALL + "prefer even\nweight -1", 8, "expected a number"),
        (SMALL + "prefer even\nweight nan", 8, "expected a number"),
        (SMALL + "prefer even\nprefer even", 8, "as NAME"),
        (SMALL + "prefer even-corners", 7, "needs the worth"),
        (SMALL.replace(". C .", "- C .") + "prefer symmetry", 7, "no half-turn symmetry"),
        (SMALL + "require shares\ntargets red 1", 8, "no target for blue"),
        (SMALL + "lock X\ngems red", 7, "no zone 'X'"),
        (SMALL + "lock C\ngems red red red", 8, "at most 2"),
        (SMALL + "lock C\ngems red\nlock .\ngems none", 9, "every tile is locked"),
        (SMALL + "require shares\ntargets red 97, blue 3", 7, "impossible"),
        (SMALL + "lock C\ngems blue\nrequire shares\ntargets red 1, blue 0", 9, "impossible"),
        (SMALL + "require count\npieces C 3", 8, "impossible"),
        (SMALL.replace("kinds red, blue", "stock red 7, blue 6"), 5, "13 pieces are left for 6 free tiles"),
        (SMALL.replace("kinds red, blue", "stock red 1") + "lock C\ngems red red", 5, "the stock has 1"),
    ],
)
def test_a_mistake_is_located_and_explained(text, line, words):
    with pytest.raises(InputError) as raised:
        read(text)
    [found] = raised.value.diagnostics
    assert found.span.line == line
    assert words in str(found)


def test_mistakes_in_several_blocks_are_reported_together():
    with pytest.raises(InputError) as raised:
        read(SMALL + "prefer evn\nprefer mono\nprefer count\nrequire apart\nkinds green")
    assert [found.span.line for found in raised.value.diagnostics] == [7, 9, 11]


@pytest.mark.parametrize("name", bundled_specs())
def test_a_damaged_file_is_read_or_refused_but_never_crashes(name):
    chance, refused = random.Random(0), 0
    lines = [line.split() for line in load_spec(name).text.content.split("\n") if line and line[0] != "#"]
    words = [*itertools.chain(*lines), "", '""', "-", "0", "1e9", "..", "%", "\n"]
    for _ in range(300):
        damaged = [[*line] for line in lines if chance.random() > 0.02]
        line = chance.choice(damaged)
        line[chance.randrange(len(line))] = chance.choice(words)
        try:
            read("\n".join(map(" ".join, damaged)))
        except InputError:
            refused += 1
    assert 100 < refused < 300
