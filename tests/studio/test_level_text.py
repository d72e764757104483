"""The page finds a level's cells in its text by itself. It must find the cells that ludolab's readers do."""

import random

import pytest

import ludolab
from ludolab.core.files import Text
from ludolab.sgdl.semantics.analysis import analyse

RULES = """\
board hex
terrain Land
    ore = 0
legend
    "#" = Land
    "é" = Land
action wait
    draw
"""
EDIT = """async ([kind, text, isPython, layer, cell, symbol, size]) => {
  const level = new (await import("/static/level-text.js"))[kind](text, isPython);
  const painted = level.painted(layer, [cell], symbol);
  return [painted, level.resized(...size), level.asLevelFile, level.rulesWithoutMap];
}"""


@pytest.fixture
def edit(page, studio):
    page.goto(f"{studio[0]}/static/logo.svg")  # any page of the studio may import its scripts
    return lambda *arguments: page.evaluate(EDIT, arguments)


def random_rows(chance, symbols, columns, rows):
    return tuple("".join(chance.choices(symbols, k=columns)) for _ in range(rows))


def with_cell(rows, column, row, symbol):
    return (*rows[:row], rows[row][:column] + symbol + rows[row][column + 1 :], *rows[row + 1 :])


def resized(rows, size, blank):
    return tuple(row.ljust(size[0], blank)[: size[0]] for row in (*rows, *[""] * size[1])[: size[1]])


def changed_characters(old, new):
    return sum(one != other for one, other in zip(old, new, strict=True))


def test_a_map_is_edited_in_place_however_it_is_laid_out(edit):
    chance = random.Random(1)
    for _ in range(40):
        is_own, (columns, rows, *size) = chance.random() < 0.6, chance.choices(range(1, 5), k=4)
        layers = {
            "": random_rows(chance, ".#é", columns, rows),
            "ore": random_rows(chance, "123", columns, rows),
        }
        lines = []
        for name, grid in layers.items():
            for line in [f"{name}:"] * bool(name) + [
                chance.choice(["", " ", "  "]).join(row) for row in grid
            ]:
                lines += chance.choice([[], [], [""], ["# a comment"] * is_own])
                lines.append(chance.choice(["  ", "\t", "     "] if is_own else ["", " "]) + line)
        text = "\n".join(lines) + chance.choice(["", "\n"])
        text = f"{RULES}map  # the land\n{text}\nlimit 9 turns\n" if is_own else text

        def read(text, rules=None if is_own else RULES):
            found = analyse(Text("rules", rules or text), Text("level", text) if rules else None)
            assert found.program, (text, found.diagnostics)
            return {"": found.drawing.rows, **found.drawing.layers}

        layer, cell = chance.choice(list(layers)), (chance.randrange(columns), chance.randrange(rows))
        kind = "OwnMap" if is_own else "StrategyLevel"
        symbol = "#" if not layer and layers[""][cell[1]][cell[0]] != "#" else "."
        painted, other_size, level_file, other_rules = edit(kind, text, False, layer, cell, symbol, size)
        assert read(painted) == {**layers, layer: with_cell(layers[layer], *cell, symbol)}
        assert changed_characters(text, painted) == 1
        assert read(other_size) == {name: resized(grid, size, ".") for name, grid in layers.items()}
        assert read(level_file, other_rules or RULES) == layers
        for kept in (other_size, other_rules or text):
            assert kept.count("# a comment") == text.count("# a comment")


def test_a_plain_board_gets_a_map_once_it_is_painted_or_resized(edit, bundled, write):
    rules = bundled("tic-tac-toe")["files"][0]["text"]
    assert edit("OwnMap", rules, False, "", (1, 1), ".", (3, 3))[0] == rules
    holed, wider, *_ = edit("OwnMap", rules, False, "", (1, 1), "_", (4, 3))
    moves = [len(ludolab.load(write("game.sgdl", text)).start().legal_actions()) for text in (holed, wider)]
    assert moves == [8, 12]


@pytest.mark.parametrize("dialect", ["gvgai", "py-vgdl"])
def test_an_arcade_level_is_edited_in_place_however_ragged_it_is(edit, ask, corridor, dialect):
    def read(text):
        return ludolab.load(corridor, level=Text("level", text), lenient=True, dialect=dialect).level.rows

    chance, rules = random.Random(1), {"name": corridor.name, "text": corridor.read_text()}
    is_python = ask("canvas", {"files": [rules], "dialect": dialect})["pythonDialect"]
    for _ in range(20):
        rows = ["wAw", *("".join(chance.choices("w ", k=chance.randrange(5))) for _ in range(3)), "w"]
        before, after = chance.choice([("", ""), ("\n\n", "\n"), ("```\n", "\n```\n")])
        text, size = before + "\n".join(rows) + after, (chance.randint(2, 6), chance.randint(1, 7))
        grid = read(text)
        cell = chance.randrange(len(grid[0])), chance.randrange(1, len(grid))
        painted, other_size, *_ = edit("ArcadeLevel", text, is_python, "", cell, "g", size)
        assert read(painted) == with_cell(grid, *cell, "g")
        assert changed_characters(text.split("\n"), painted.split("\n")) == 1
        if size[0] <= len(grid[0]) or is_python:  # or the cut-off end of a long row comes back, as it should
            assert read(other_size) == resized(grid, size, " ")
