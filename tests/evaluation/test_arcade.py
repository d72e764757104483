import json

import pytest

import ludolab

QUICK = {"agents": "do-nothing,random,mcts", "budget": 300, "max_ticks": 60}


def headlines(evaluation):
    return [finding.headline for finding in evaluation.findings]


def test_a_game_that_takes_search_rewards_skill(corridor):
    evaluation = ludolab.evaluate(corridor, episodes=30, **QUICK)
    assert evaluation.games[0].headline.headline == "corridor rewards skill."
    assert evaluation.agents["mcts"].win_rate.value == 1
    assert evaluation.agents["do-nothing"].cut_short_rate.value == 1
    assert evaluation.agents["do-nothing"].loss_rate.value == 0
    assert (
        evaluation.agents["random"].win_rate.low < 1 / 6 < evaluation.agents["random"].win_rate.high
    )  # gambler's ruin


def test_idling_that_wins_is_found(arcade):
    game = arcade("A ", sprites=["avatar > MovingAvatar"], endings=["Timeout limit=5 win=True"])
    evaluation = ludolab.evaluate(game, **QUICK)
    assert {"Idling wins.", "Random play does as well as search."} <= set(headlines(evaluation))
    assert evaluation.measures["skill"].value == 0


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
    assert set(exploding.episodes["ending"]) == {"too many objects"}
    assert "too many objects" not in sound.episodes["ending"]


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
