"""Made-up logs, whose true shares of wins are known."""

import json

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import ludolab
from ludolab.external.regression import fit_matches

CLEAN = "side_a,side_b,winner,first,rating_a,rating_b\nElf,Orc,a,b,1500.5,1400\nOrc,Elf,draw,a,950,1000\n"


def made_up(rows, seed=0, strengths=(0, 0, 0), first_move=0.2):
    """Strong players prefer the elves."""
    draw = np.random.default_rng(seed)
    ratings = draw.normal(1500, 200, (2, rows))
    picks = np.where(draw.random((2, rows)) < expit((ratings - 1600) / 80), 0, draw.integers(1, 3, (2, rows)))
    a_first, own = draw.random(rows) < 0.7, np.array(strengths)[picks] + ratings / 174
    a_won = draw.random(rows) < expit(own[0] - own[1] + first_move * (2 * a_first - 1))
    sides, letters = np.array(["Elf", "Goblin", "Orc"])[picks], np.where([a_won, a_first], "a", "b")
    return pl.DataFrame(dict(zip(CLEAN.split()[0].split(","), [*sides, *letters, *ratings], strict=True)))


def read(tmp_path, text, **options):
    (tmp_path / "log.csv").write_bytes(text.encode())
    return ludolab.read_matches(tmp_path / "log.csv", **options)


def test_a_side_that_strong_players_prefer_is_not_called_strong():
    log = made_up(40_000)
    result = ludolab.metagame(ludolab.read_matches(log))
    assert result.minimax == pytest.approx(np.full((3, 3), 0.5), abs=0.02)
    assert result.to_json()["conclusions"] == {
        "balance": "balanced", "favoured_seat": 0, "too_strong": [], "too_weak": []
    }  # fmt: skip
    assert result.nash == pytest.approx([1 / 3] * 3)
    assert result.first_player.low < expit(0.2) < result.first_player.high
    assert "Elf looks stronger than it is" in result.summary()
    assert ludolab.metagame(log.drop("rating_a", "rating_b")).dominant == ("Elf",)


def test_a_weak_side_is_found_although_strong_players_hide_it():
    result = ludolab.metagame(made_up(20_000, strengths=(-0.6, 0, 0)))
    assert result.tiers["Elf"] == "D"
    assert result.analysis.logged.plain_rates[0].low > 0.55
    assert "Elf is picked more often than its results justify" in result.summary()


def test_adjusted_intervals_cover_the_truth_and_are_not_too_wide():
    truth = (expit(0.5 + 0.2) + expit(0.5 - 0.2)) / 2
    fits = (fit_matches(ludolab.read_matches(made_up(600, seed, (0.5, 0, 0))).table, 3) for seed in range(60))
    rates = [fit.adjusted.win_rate(0) for fit in fits]
    assert sum(rate.low < truth < rate.high for rate in rates) >= 53
    spread = np.std([rate.value for rate in rates])
    assert np.mean([rate.high - rate.low for rate in rates]) == pytest.approx(3.92 * spread, rel=0.25)


def test_a_plain_log_gives_its_counts_and_rare_pairs_get_wide_intervals():
    rows = [("x", "y", "a")] * 300 + [("y", "x", "a")] * 100 + [("y", "x", "draw")] * 100 + [("z", "x", "a")]
    result = ludolab.metagame(pl.DataFrame(rows, ["side_a", "side_b", "winner"], orient="row"))
    assert result.minimax.tolist() == pytest.approx(np.array([[0.5, 0.7, 0], [0.3, 0.5, 0.5], [1, 0.5, 0.5]]))
    assert result.popularity == pytest.approx(np.array([501, 500, 1]) / 1002)
    cells = json.loads(json.dumps(result.to_json(), allow_nan=False))["estimate"]["minimax"]
    assert cells[2][0]["low"] < 0.25
    assert (cells[2][1]["low"], cells[2][1]["high"]) == (0, 1)
    assert (result.tiers, result.nash.tolist()) == ({"x": "S", "y": "D", "z": "?"}, [1, 0, 0])
    assert "z" in result.html()


def test_a_first_move_that_the_side_decides_is_part_of_its_strength():
    rows = [("white", "black", "a", "a")] * 600 + [("black", "white", "a", "b")] * 400
    result = ludolab.metagame(pl.DataFrame(rows, ["side_a", "side_b", "winner", "first"], orient="row"))
    assert (result.first_player, result.win_rates["white"].value) == (None, pytest.approx(0.6))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace("1400", "1,400"),
        "Season 3\n\n" + CLEAN.replace("\n", "\n\n") + ",,,,,\n",
        CLEAN.replace(",", ", ")
        .replace("side_a", "Side A")
        .replace("\nOrc", "\n Orc ")
        .replace("draw", "Tie"),
        CLEAN.replace(",a,b,", ",elf,ORC,"),
    ],
)
def test_a_log_as_people_save_it(tmp_path, text):
    log = read(tmp_path, text)
    assert (log.sides, log.bad_rows) == (("Elf", "Orc"), 0)
    assert log.table.rows() == [(0, 1, 1, -1, 100.5), (1, 0, 0.5, 1, -50)]


def test_parquet_frames_and_other_headings(tmp_path):
    clean = read(tmp_path, CLEAN).table
    frame = pl.read_csv(CLEAN.encode()).rename({"side_a": "Deck 1"}).drop("winner", "first")
    frame = frame.with_columns(score=pl.Series([1.0, 0.5]), on_play=pl.Series([False, True]))
    frame.write_parquet(tmp_path / "log[1].parquet")
    columns = {"deck 1": "side_a", "score": "a_won", "on_play": "a_first"}
    for source in (frame, frame.lazy(), tmp_path / "log[1].parquet"):
        assert ludolab.read_matches(source, columns).table.equals(clean)
    with pytest.raises(ludolab.UsageError, match="Did you mean 'score'"):
        ludolab.read_matches(frame, {"scor": "a_won"})


def test_bad_rows_are_counted_and_located(tmp_path):
    bad = [
        "Elf,Orc,Troll,a,1,2",
        "",
        "Troll,,a,a,1,2",
        "Elf,Orc,a,2,1,2",
        "Elf,Orc,a,a,?,2",
        "Elf,Orc,a,a,1,5,2",
    ]
    log = read(tmp_path, CLEAN + "\n".join(bad + ["elf,Orc,b,,1,2"] * 3 + ["Elf,Orc,a,a,1,2"] * 3))
    assert (len(log), log.bad_rows, log.sides) == (8, 5, ("Elf", "Orc"))
    assert [one.span.line for one in log.diagnostics] == [4, 6, 7, 8, 9]
    assert "Row 4: winner is 'Troll'" in " ".join(ludolab.metagame(log).summary().split())


def test_sides_that_are_called_a_and_b(tmp_path):
    def shares(*rows):
        return read(tmp_path, "\n".join(["side_a,side_b,winner", *rows])).table["share"].to_list()

    assert shares("B,A,a", "A,B,a") == [1, 1]
    assert shares("B,A,A", "C,B,C") == [0, 1]
    assert shares("B,A,A", "C,B,A") == [1, 1]
    with pytest.raises(ludolab.InputError, match="could mean a side or a column"):
        shares("B,A,A", "A,B,A")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("side_a,side_b,winner\n", "this one has 0"),
        ("side_a,side_b,winner\nx,y,1\ny,x,0\n", "a_won"),
        ("side_a,side_b,winner,rating_a\nx,y,a,1\n", "no column for rating_b"),
        (CLEAN.replace("1500.5", "1.500"), "--decimal"),
        (CLEAN + '"Elf,Orc,a,a,1,2\n' + "Elf,Orc,a,a,1,2\n" * 5, "quote"),
    ],
)
def test_a_log_that_cannot_be_read_says_why(tmp_path, text, message):
    with pytest.raises(ludolab.InputError, match=message):
        read(tmp_path, text)


def test_a_log_is_told_from_a_sheet_of_units(run, tmp_path):
    made_up(300).rename({"side_a": "Deck 1", "side_b": "Deck 2"}).write_csv(file := tmp_path / "log.csv")
    for command in ("balance", "evaluate"):
        status, _, messages = run(command, file)
        assert (status, "this is a log of matches" in messages) == (1, True)
    assert '--column "Deck 1=side_a" --column "Deck 2=side_b"' in run("metagame", file)[2]
    with file.open("a") as stream:
        stream.write("oops\n")
    flags = "--column", "Deck 1=side_a", "--column", "Deck 2=side_b", "--out", tmp_path / "out"
    assert json.loads(run("metagame", file, *flags, "--json")[1])["matches"] == 300
    assert str(tmp_path) not in (tmp_path / "out/report.json").read_text()
