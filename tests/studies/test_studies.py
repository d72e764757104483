import json
import pickle
from dataclasses import dataclass

import polars as pl
import pytest

import ludolab
from ludolab.api.bundled import new_game
from ludolab.arena.workers import Workers
from ludolab.core.progress import Cancelled, Progress
from ludolab.evaluation.sample_sizes import SampleSize
from ludolab.studies import corpus, profiles, sgdl, siphon, unit_sets
from ludolab.studies.trials import TrialRunner

ONCE = SampleSize(episodes=1, trials=1, forecasts=1, rollouts=4)
TINY = {
    "profiles": profiles.Effort(
        mutants=4, randoms=8, designed_plays=2, generated_plays=1, budget=20, max_ticks=60
    ),
    "sgdl": sgdl.Effort((sgdl.Survey(4, ONCE, budget=10),) * 4, unit_sets.Effort(1, 1, 2)),
    "siphon": siphon.Effort(generations=20, runs=2),
}


@pytest.fixture
def two_games(tmp_path):
    for name in ("space-invaders", "missile-command", "tank-duel"):  # the last has two players
        new_game(tmp_path / "games" / name)
    return tmp_path / "games"


@dataclass(frozen=True)
class Distant(Workers):
    """Sends its work as a cluster would."""

    def map(self, work, items, progress, on_result=None):
        return super().map(*pickle.loads(pickle.dumps((work, items))), progress, on_result)


def refuse_to_work(*_):
    raise AssertionError("stored work was done again")


@pytest.mark.parametrize("name", TINY)
def test_a_study_saves_its_report_and_resumes(name, tmp_path, two_games, monkeypatch):
    options = {"folder": tmp_path / "out", "games": two_games if name == "profiles" else None}
    monkeypatch.setattr("ludolab.api.arguments.Workers", Distant)
    first = ludolab.study(name, TINY[name], **options)
    page, data, trials = first.save(tmp_path / "out")
    assert json.loads(data.read_text(), parse_constant=pytest.fail)["study"] == name
    assert all(title.replace("'", "&#39;") in page.read_text() for title in first.tables)
    assert pl.read_csv(trials).shape == first.trials.shape

    monkeypatch.setattr(Workers, "map", refuse_to_work)
    assert ludolab.study(name, TINY[name], **options).summary() == first.summary()


def test_results_depend_on_the_seed_and_not_the_workers():
    one, two, other = (
        ludolab.study("siphon", TINY["siphon"], seed=seed, workers=workers).to_json()["tables"]
        for seed, workers in ((0, 1), (0, 2), (1, 2))
    )
    assert one == two != other


def test_an_interrupted_stage_goes_on_where_it_stopped(tmp_path):
    done, stops = [], [3]

    def square(number, progress):
        if number in stops:
            stops.clear()
            progress.cancel()
        done.append(number)
        return number**2

    with pytest.raises(Cancelled):
        TrialRunner(0, tmp_path, Workers(1), Progress()).map("Squaring", square, range(5))
    assert TrialRunner(0, tmp_path, Workers(1), Progress()).map("Squaring", square, range(5)) == [
        0,
        1,
        4,
        9,
        16,
    ]
    assert done == [0, 1, 2, 3, 3, 4]


def test_a_failed_trial_is_an_error_and_not_a_smaller_sample():
    with pytest.raises(ludolab.LudolabError, match="ZeroDivisionError"):
        TrialRunner(0, None, Workers(1), Progress()).map("Dividing", lambda number, _: 1 / number, [1, 0])


def test_csg_comes_near_table_2(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, out, _ = run("study", "csg", "--quick", "--json")
    result = json.loads(out)
    assert status == 0
    assert [claim["holds"] for claim in result["claims"]] == [True, True, True, True, False]
    for row in result["tables"]["Table 2"].values():
        assert row["former"]["value"] == pytest.approx(row["former"]["paper"], abs=0.002)
        assert row["updated"]["value"] == pytest.approx(row["updated"]["paper"], abs=0.005)
    assert (tmp_path / "ludolab-out" / "study-csg-quick" / "report.html").is_file()


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["csg", "--quick", "--full"], 2, "not both"),
        (["sgdl", "--games", "."], 2, "only the profiles study"),
        (["profiles", "--games", "absent"], 1, "no such folder"),
        (["profiles", "--games", "."], 1, "too few games"),
    ],
)
def test_mistakes_are_explained(run, tmp_path, monkeypatch, arguments, status, message):
    monkeypatch.chdir(tmp_path)
    code, _, error = run("study", *arguments)
    assert (code, message in error) == (status, True)


@pytest.mark.parametrize(
    ("column", "values", "reason"),
    [
        ("score", [0, 3], None),
        ("score", [0, -3], "no score and no win"),
        ("score", [3, 3], "all score alike"),
        ("ticks", [10, 2], "over in 10 ticks"),
    ],
)
def test_exclusion_rules(column, values, reason):
    usual = {"result": ["loss", "ongoing"], "score": [0, 3], "ending": ["finished"] * 2, "ticks": [5, 11]}
    assert profiles.exclusion(pl.DataFrame({**usual, column: values})) == reason


def test_a_win_without_points_keeps_a_game():
    episodes = {"result": ["loss", "win"], "score": [0, 0], "ending": ["finished"] * 2, "ticks": [5, 11]}
    assert profiles.exclusion(pl.DataFrame(episodes)) is None


def test_each_designed_game_is_mutated_in_turn(two_games):
    designed, _ = corpus.designed_games(two_games)
    mutants = [game for game in corpus.build_corpus(designed, 4, 0, seed=0) if game.group == "mutated"]
    assert [game.family for game in mutants] == ["missile-command", "space-invaders"] * 2
    assert len({game.source.rules.content for game in mutants}) == 4


def test_the_papers_games_are_picked_from_a_checkout(shared):
    designed, _ = corpus.designed_games(shared / "vgdl")
    assert [source.name for source in designed] == list(corpus.PAPER_GAMES)
    assert all("gridphysics" in source.rules.file for source in designed)


def test_balance_is_the_worst_battle_and_a_draw_is_no_win():
    won, drawn, lost = [1, 1, 1, 1], [1, 1, 0.5, 0.5], [1, 0, 1, 1]
    sets = unit_sets.UnitSets(unit_sets.Effort(1, 1, 1), {("Table I", "aggressive"): [won, drawn, lost]}, {})
    assert sets.balance("Table I").value == 0.5


@pytest.mark.parametrize(("pile", "reason"), [(2, "no score and no win"), (30, "too many sprites")])
def test_a_game_with_slow_ticks_is_excluded_though_it_never_overflows(arcade, pile, reason):
    game = arcade(
        "Ap",
        sprites=["avatar > MovingAvatar", "rock > Missile speed=0.001 orientation=LEFT"],
        mapping=["p > " + "rock " * pile],
        rules=["rock rock > flipDirection"],
        endings=["Timeout limit=20 win=False"],
    )
    entry = corpus.CorpusGame("random", game.name, game.source)
    assert profiles.profile(TINY["profiles"], 0, entry, Progress()) == [{"excluded": reason}]
