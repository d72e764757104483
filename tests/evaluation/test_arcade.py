import json

import pytest

import ludolab
from ludolab.core.player import DEFAULT_BUDGET
from ludolab.evaluation.game_evaluation import MOST_DETAILED
from ludolab.evaluation.run_options import RunOptions
from ludolab.evaluation.sample_sizes import affordable_budget

QUICK = {"agents": "do-nothing,random,mcts", "budget": 300, "max_ticks": 60}


def headlines(evaluation):
    return [finding.headline for finding in evaluation.findings]


def test_a_game_that_takes_search_rewards_skill(corridor):
    evaluation = ludolab.evaluate(corridor, episodes=30, **QUICK)
    assert evaluation.measures["skill"].low > 0.25
    assert evaluation.measures["win_rate"].value == 1
    assert evaluation.agents["mcts"].win_rate.value == 1
    assert evaluation.agents["do-nothing"].cut_short_rate.value == 1
    assert evaluation.agents["do-nothing"].loss_rate.value == 0
    by_chance = evaluation.agents["random"].win_rate
    assert by_chance.low < 1 / 6 < by_chance.high  # gambler's ruin


def test_a_game_that_one_key_wins_is_trivial_and_ranks_last(corridor):
    evaluation = ludolab.evaluate([corridor, "bridges"], "do-nothing,random,planner", episodes=10, budget=300)
    trivial, deep = evaluation.games
    assert trivial.headline.headline == "corridor has a flaw: it is trivial."
    assert trivial.skill.value > deep.skill.value
    assert trivial.measures["depth"].value == 0
    assert evaluation.to_json()["ranking"] == ["bridges", "corridor"]
    assert "The habit that masters it" in evaluation.html()


def test_idling_that_wins_is_found(arcade):
    game = arcade("A ", sprites=["avatar > MovingAvatar"], endings=["Timeout limit=5 win=True"])
    evaluation = ludolab.evaluate(game, **QUICK)
    assert {"Idling wins.", "Random play does as well as search."} <= set(headlines(evaluation))
    assert evaluation.measures["skill"].value == 0
    assert evaluation.games[0].headline.headline == "tiny was not shown to reward skill: idling wins."


def test_a_game_that_ends_at_once_is_named_so_and_fails_a_gate(arcade, corridor):
    game = arcade("A ", sprites=["bug > Passive"], endings=["SpriteCounter stype=bug win=True"])
    evaluation = ludolab.evaluate([game, corridor], "do-nothing,random", require="flaws<1")
    assert [game["flaws"] for game in evaluation.to_json()["games"]] == [
        ["it ends at once", "idling wins"],
        [],
    ]
    assert [checked.met for checked in evaluation.requirements] == [False, True]
    assert "NOT MET: flaws < 1 in tiny: it ends at once; idling wins" in evaluation.summary()


RACE_PAST_PITS = """BasicGame no_players=2
    SpriteSet
        pit > Immovable
        goal > Immovable
        runner > MovingAvatar
            one >
            two >
    LevelMapping
        o > pit
        g > goal
        1 > one
        2 > two
    InteractionSet
        runner pit > killSprite
        one goal > killAll stype=two
        two goal > killAll stype=one
    TerminationSet
        SpriteCounter stype=one win=False,True
        SpriteCounter stype=two win=True,False
"""


def test_opponents_that_kill_themselves_do_not_hide_skill():
    game = ludolab.load(RACE_PAST_PITS, level="ooooooooo\no1  g  2o\nooooooooo")
    [verdict] = ludolab.evaluate(game, episodes=10, **QUICK).games
    assert (verdict.profile.opponent, verdict.flaws) == ("do-nothing", ())
    assert verdict.skill.value > 0.6
    assert verdict.multiplayer.head_to_head.shares["mcts", "do-nothing"].value == 1
    assert len(verdict.episodes.filter(purpose="head to head")) == 10  # the profile holds the other two pairs


def test_an_unreachable_goal_and_its_rule_are_found(arcade):
    game = arcade(
        "wwwww\nwAwgw\nwwwww",
        sprites=["goal > Immovable", "avatar > MovingAvatar"],
        mapping=["g > goal"],
        rules=["avatar wall > stepBack", "goal avatar > killSprite"],
        endings=["SpriteCounter stype=goal win=True"],
    )
    evaluation = ludolab.evaluate(game, **QUICK)
    assert "Nobody ever wins." in headlines(evaluation)
    [unfired] = [finding.detail for finding in evaluation.findings if "never fired" in finding.headline]
    assert "goal avatar" in unfired
    assert "stepBack" not in unfired
    assert not ludolab.evaluate(game, "do-nothing,random").flaws  # nobody has really tried


def test_a_game_that_explodes_is_named_and_the_batch_goes_on(arcade, corridor):
    game = arcade(
        "A bb",
        sprites=["blob > Passive", "avatar > MovingAvatar"],
        mapping=["b > blob blob"],
        rules=["blob blob > cloneSprite"],
        endings=["SpriteCounter stype=blob win=True"],
    )
    exploding, sound = ludolab.evaluate([game, corridor], "do-nothing,random", episodes=2).games
    assert exploding.findings[0].tone == "bad"
    assert "Sprites multiply without bound." in headlines(exploding)
    assert (len(exploding.episodes), exploding.agents) == (0, {})
    assert "too many objects" not in sound.episodes["ending"]


def test_an_explosion_is_the_verdict_before_any_searcher_plays(arcade):
    game = arcade(
        "A b", sprites=["blob > Passive"], mapping=["b > blob blob"], rules=["blob blob > cloneSprite"]
    )
    result = ludolab.evaluate(game, [lambda state: 1 / 0], episodes=2)
    assert result.flaws == ("sprites multiply without bound",)
    assert "cannot be judged" in result.html()


def test_only_costly_ticks_lower_the_budget(arcade, corridor):
    crowd = arcade(
        "A b",
        sprites=["blob > RandomNPC speed=0.01"],
        mapping=["b >" + " blob" * 40],
        rules=["blob blob > stepBack"],
    )
    assert (
        affordable_budget(crowd, RunOptions()) < DEFAULT_BUDGET == affordable_budget(corridor, RunOptions())
    )


def test_many_games_get_a_row_each(corridor, tmp_path):
    evaluation = ludolab.evaluate([corridor] * 22, "random,one-step-score", episodes=2)
    assert evaluation.summary().count("\n") < 40
    assert evaluation.table["skill"].to_list() == [verdict.skill.value for verdict in evaluation.games]
    evaluation.save(tmp_path / "out")
    assert len(list(tmp_path.glob("out/*.replay.json"))) == MOST_DETAILED
    assert "corridor (22)" in (tmp_path / "out/games.csv").read_text()


def test_several_games_are_ranked_and_saved(arcade, corridor, tmp_path):
    idle = arcade(
        "A ", sprites=["avatar > MovingAvatar"], endings=["Timeout limit=5 win=True"], name="=<b>idle"
    )
    ludolab.evaluate([idle, corridor], **QUICK).save(tmp_path / "out")
    assert json.loads((tmp_path / "out/report.json").read_text())["ranking"] == ["corridor", "=<b>idle"]
    assert "<b>idle" not in (tmp_path / "out/report.html").read_text()
    assert "\n'=<b>idle," in (tmp_path / "out/episodes.csv").read_text()
    assert ludolab.replay(tmp_path / "out/2-corridor.replay.json").to_json()["results"] == ["win"]


def test_the_planner_does_not_move_the_papers_normalised_scores():
    sizes = {"episodes": 3, "budget": 100, "max_ticks": 80}
    alone = ludolab.evaluate("space-invaders", "do-nothing,random,mcts", **sizes).agents
    beside = ludolab.evaluate("space-invaders", "do-nothing,random,mcts,planner", **sizes).agents
    assert all(beside[name] == profile for name, profile in alone.items())


@pytest.mark.parametrize(("requirement", "met"), [("mcts.win_rate>=90%", True), ("skill < 0,1", False)])
def test_requirements(corridor, requirement, met):
    assert ludolab.evaluate(corridor, require=requirement, **QUICK).passed is met


@pytest.mark.parametrize("requirement", ["skil>0", "skill=1", "balance>0.5", "ga.win_rate>0"])
def test_a_requirement_that_cannot_be_checked_is_refused(corridor, requirement):
    with pytest.raises(ludolab.UsageError):
        ludolab.evaluate(corridor, require=requirement, **QUICK)
