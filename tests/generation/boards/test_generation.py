import itertools
import json
import pickle
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

from ludolab.api.boards import Genetic, generate_board
from ludolab.core.diagnostics import LudolabError, UsageError
from ludolab.generation.boards.runs import Aim, Runs
from ludolab.search.loop import Search

ROW = "board square\n. . . . . .\nlayer gems\n"


@pytest.fixture
def written(tmp_path):
    def write(text, name="mine"):
        (tmp_path / f"{name}.board").write_text(text)
        return tmp_path / f"{name}.board"

    return write


def test_siphon_boards_are_what_the_paper_asks_for_and_distinct():
    boards = [one.board for one in generate_board("siphon").boards]
    assert len(boards) == 4
    for board in boards:
        centre = np.array([tile.zone == "c" for tile in board.tiles])
        assert (board["runes"][centre] == 6).all()
        assert (board["runes"][~centre] < 4).all()
        shares = board.counts.sum(axis=0) / board.counts.sum()
        assert shares == pytest.approx([0.3, 0.25, 0.25, 0.2], abs=0.01001)
        assert (board.counts == board.counts[::-1]).all(axis=1).mean() > 0.9
    for one, other in itertools.combinations(boards, 2):
        assert (one.counts != other.counts).any(axis=1).sum() >= 13


def test_the_default_search_beats_the_papers_with_a_tenth_of_its_evaluations():
    paper, ours = generate_board("siphon", method="genetic"), generate_board("siphon")
    assert paper.evaluations == 8000 * 150 >= 10 * ours.evaluations
    assert 1.8 < paper.fitness < ours.fitness <= 2
    curve = paper.boards[0].curve
    assert curve.best == sorted(curve.best)
    assert curve.best[-1] == paper.fitness
    assert curve.mean[0] < curve.mean[-1] < paper.fitness


@pytest.mark.parametrize("method", ["annealing", Genetic(generations=200)])
def test_an_island_uses_its_whole_stock_and_keeps_its_locks(method):
    board = generate_board("island", method=method, count=1).boards[0].board
    assert board.counts.sum(axis=0).tolist() == [4, 4, 4, 3, 3, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 1]
    assert board["terrain"].tolist() == [1] * 19
    assert board["tokens"].tolist() == [1] * 9 + [0] + [1] * 9
    assert board["desert"][9] == 1
    likeliest = set(np.flatnonzero(board["6"] + board["8"]))
    assert not any(likeliest & set(board.neighbours[tile]) for tile in likeliest)


@pytest.mark.parametrize("supply", ["kinds a, b, c", "stock a 9, b 7, c 4"])
@pytest.mark.parametrize("method", ["annealing", Genetic(20, 100, 1.0)])
def test_no_move_breaks_a_tiles_limits_or_a_lock(written, supply, method):
    text = f"board hex\nL . .\n. . . .\n. . .\nlayer gems\n{supply}\nper-tile 1..3\nlock L\ngems a b\n"
    seen = []
    generate_board(
        written(text + "prefer symmetry"),
        method=method,
        count=1,
        heuristics={"watch": lambda board: seen.append(board.counts) or 0.5},
    )
    counts = np.array(seen)
    assert set(counts.sum(axis=2).ravel()) == {1, 2, 3}
    assert (counts[:, 0] == [1, 1, 0]).all()
    assert supply.startswith("kinds") or (counts.sum(axis=1) == [9, 7, 4]).all()


def test_boards_that_would_be_alike_are_made_to_differ_until_none_is_left(written):
    result = generate_board(written(ROW + "stock a 3, b 3\nprefer apart"), count=12)
    rows = ["".join(map(str, one.board["a"])) for one in result.boards]
    assert rows[0] in ("010101", "101010")
    assert len({min(row, row[::-1]) for row in rows}) == len(rows) == 10  # 20 orders, in mirrored pairs
    assert "Only 10 of 12" in result.summary()


def test_constraints_that_cannot_hold_together_are_named(written):
    result = generate_board(written(ROW + "stock a 5, b 1\nrequire apart as spaced\nprefer even"))
    assert result.fitness < 1
    assert not result.to_json()["constraints_met"]
    assert "No board meets the constraints" in result.summary()
    assert "spaced (0.333 of 1)" in result.summary()


@pytest.mark.parametrize(
    ("rules", "least"),
    [
        ("stock a 300, b 300, c 300\nworth a 1, b 2, c 3\nrequire even-corners\nat-least 0.8", 1),
        ("kinds a, b, c\nper-tile 0..3\nrequire apart\nprefer mono", 1.88),
    ],
)
def test_a_large_board_is_searched_well_and_its_best_is_kept(written, rules, least):
    [found] = generate_board(
        written("board hex\n" + ("." * 30 + "\n") * 30 + f"layer gems\n{rules}"), count=1
    ).boards
    assert found.fitness == found.curve.best[-1] >= least


def test_a_retouch_makes_a_small_shift_by_altering_few_tiles():
    made = generate_board("siphon", count=1)
    start = made.boards[0].board
    slopes = np.random.default_rng(0).normal(0, 0.015, start.counts.size)
    with Search({}) as search:
        runs = Runs(made.job, search, 0)
        [found] = runs.make([runs.request(aim=Aim(start, slopes.tolist(), 0.06))])
    moved = found.board.counts - start.counts
    assert moved.ravel() @ slopes == pytest.approx(0.06, abs=0.015)
    assert found.is_legal
    assert moved.any(axis=1).sum() <= 5


def test_results_depend_on_the_seed_alone(tmp_path):
    def run(**options):
        return generate_board("island", evaluations=4000, **options).to_json()

    assert run(workers=1) == run(workers=3, folder=tmp_path) == run(folder=tmp_path) != run(seed=1)
    assert run()["evaluations"] == 4000
    assert run(folder=tmp_path, seed=1) == run(seed=1)


def test_saving_never_replaces_other_boards(tmp_path):
    first, second = (generate_board("island", count=2, evaluations=2000, seed=seed) for seed in (0, 1))
    saved = [
        [path.name for path in one.save(tmp_path) if path.suffix == ".svg"] for one in (first, second, first)
    ]
    assert saved == [["island-1.svg", "island-2.svg"], ["island-3.svg", "island-4.svg"], saved[0]]


def test_a_heuristic_can_be_removed():
    result = generate_board("siphon", count=1, weights={"even": 0})
    assert "even" not in result.boards[0].scores
    assert result.fitness == pytest.approx(2)


def fire_on_top(board):
    return (board["fire"][:7] > 0).mean()


def test_a_users_heuristic_steers_the_search():
    result = generate_board("siphon", count=1, evaluations=10_000, heuristics={"top": fire_on_top})
    assert result.boards[0].board["fire"][:7].all()
    assert result.fitness == pytest.approx(1 + (sum(result.boards[0].scores.values()) - 1) / 5)
    assert pickle.loads(pickle.dumps(result)).to_json() == result.to_json()


def test_a_heuristic_that_raises_spoils_only_those_boards():
    def picky(board):
        return 1 / int(board["fire"][0] > 0)

    result = generate_board("siphon", count=1, evaluations=3000, heuristics={"picky": picky})
    assert result.fitness > 1.8
    assert result.failures > 0
    assert "picky: ZeroDivisionError" in result.findings()[1].detail
    with pytest.raises(LudolabError, match=r"it gave 7\.0, and a score lies between 0 and 1"):
        generate_board("siphon", evaluations=40, heuristics={"wild": lambda board: 7})


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"count": 0}, "count must be"),
        ({"method": "genetc"}, "Did you mean 'genetic'"),
        ({"evaluations": 2}, "evaluations must be"),
        ({"weights": {"symetry": 1}}, "Did you mean 'symmetry'"),
        ({"weights": {"even": -1}}, "0 or more"),
        ({"heuristics": [fire_on_top]}, "functions by name"),
        ({"handicap": 20}, "such as 0.2"),
    ],
)
def test_wrong_arguments_are_explained(options, words):
    with pytest.raises(UsageError, match=words):
        generate_board("siphon", **options)


def test_the_command_writes_each_board_as_data_and_as_a_picture(tmp_path, written):
    spec = written(ROW + "kinds ruby, rose\nper-tile 1..4\nprefer even", name="<b>")
    (tmp_path / "wishes.py").write_text("def rich(board):\n    return board['gems'].mean() / 4\n")
    command = [
        "generate",
        "board",
        spec,
        "--count",
        "1",
        "--heuristic",
        "wishes:rich",
        "--out",
        "out",
        "--json",
    ]
    done = subprocess.run(
        [sys.executable, "-m", "ludolab", *command], cwd=tmp_path, capture_output=True, check=True
    )
    answer = json.loads(done.stdout)
    assert answer["fitness"] > 1.99
    assert answer["evaluations"] == 4800
    data, picture = (tmp_path / file for file in answer["files"])
    assert [len(tile["pieces"]["gems"]) for tile in json.loads(data.read_text())["tiles"]] == [4] * 6
    svg = ElementTree.parse(picture)
    assert (len(svg.findall(".//{*}polygon")), len(svg.findall(".//{*}g/{*}circle"))) == (6, 24)
    assert {text.text for text in svg.findall(".//{*}g/{*}text")} == {"Ru", "Ro"}
    assert svg.find("{*}title").text == "<b>"
    assert "for <b>" not in (tmp_path / "out" / "report.html").read_text()
