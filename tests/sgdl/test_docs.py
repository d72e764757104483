"""The tutorial and the reference, followed as a reader would."""

import re
import shlex
from pathlib import Path

import pytest

import ludolab

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (DOCS / page).read_text(encoding="utf-8"), re.S | re.M)


def win_rates(game):
    episodes = ludolab.simulate(game, "aggressive", episodes=1200, workers=1)
    by_material = episodes.group_by("material_0")
    return {game.materials[index]: (part["result_0"] == "win").mean() for (index,), part in by_material}


def test_the_examples_of_the_reference_make_one_game(write):
    rules = "\n".join(text for language, text in blocks("sgdl.md") if language == "sgdl")
    game = ludolab.load(write("mines.sgdl", rules))
    assert not game.warnings
    names = {"wages", "player.gold", "Soldier.health", "harm.Unit.Sniper", "Unit.aim"}
    assert names <= {parameter.name for parameter in game.parameters}
    assert set(ludolab.simulate(game, "random", episodes=200, workers=1)["ending"]) == {
        "finished",
        "timed out",
    }


def test_the_opening_example_of_the_reference(write, run):
    (_, rules), (_, session) = blocks("sgdl.md")[:2]
    status, printed, *_ = run("simulate", write("stones.sgdl", rules), *session.split("\n")[0].split()[4:])
    assert status == 0
    assert session.partition("\n")[2] in printed


def test_the_python_of_the_reference(capsys):
    [code] = [text for language, text in blocks("sgdl.md") if language == "python"]
    exec(code, {})
    assert "execute = 5 in" in capsys.readouterr().out


def test_the_tutorial(tmp_path, monkeypatch, run):
    monkeypatch.chdir(tmp_path)
    file, rules = Path("raid.sgdl"), ""
    for language, text in blocks("tutorial.md"):
        if language == "sgdl":
            rules = re.sub(r"(material .*)", r"\1, Healer", rules) + text
            file.write_text(rules)
        elif language == "bash":
            _, *arguments = shlex.split(text)
            quick = ["--effort", "quick", "--workers", 1] * (arguments[0] == "evaluate")
            assert run(*arguments, *quick)[0] == 0
        elif language == "text":
            file.write_text(rules.replace("target.health", "target.helth"))
            assert text in run("check", file)[1]
            file.write_text(rules)
        elif language == "python":
            exec(text, {})
    assert "Healer.heal" in Path("report/report.html").read_text(encoding="utf-8")


def test_what_the_tutorial_says_of_the_ogre(write):
    game = ludolab.load(write("raid.sgdl", blocks("tutorial.md")[0][1]))
    assert win_rates(game)["Ogre", "Ogre"] > 0.8
    assert all(
        0.38 < rate < 0.62
        for rate in win_rates(game.with_values({"Ogre.health": 12, "Ogre.damage": 4})).values()
    )


@pytest.mark.parametrize(("page", "file"), [("cards.md", "high-card.sgdl"), ("flow.md", "skirmish.sgdl")])
def test_the_opening_example_of_a_page(page, file, write, monkeypatch, capsys):
    (_, rules), (_, code), (_, printed) = blocks(page)[:3]
    monkeypatch.chdir(write(file, rules).parent)
    assert not ludolab.load(file).warnings
    exec(code, {})
    assert capsys.readouterr().out == printed
