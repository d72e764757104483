"""Naming an agent, and bringing one's own."""

import pickle
import sys

import pytest
from agents.toys import Nim, Seat, play

from ludolab.agents import agent
from ludolab.core.diagnostics import UsageError
from ludolab.core.model import Header, Model, step
from ludolab.core.native import entry
from ludolab.core.player import GAVE_UP, Mind


def first_move(spec):
    game = Nim(10)
    seat = Seat(agent(spec).player(game, 100), 0, seed=0)
    return seat.choose(game.start()), seat.player.failure


def test_a_budget_in_the_name_overrules_the_common_one():
    named = pickle.loads(pickle.dumps(agent(" MCTS@500")))
    assert (named.name, named.player(Nim(5), 2000).mind.budget) == ("mcts@500", 500)
    assert agent(named) is named


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("mtcs", "Did you mean 'mcts'"),
        ("alpha_beta", "Did you mean 'alpha-beta'"),
        ("mcts@", "whole number"),
        ("mcts@-5", "whole number"),
        ("mcts@0", "from 1 to"),
        (":play", "module:name"),
        ("no_such_module:play", "cannot import 'no_such_module'"),
        ("json:load_s", "Did you mean 'loads'"),
        (7, "a name or a callable"),
        (lambda: 0, "must take a state"),
        (lambda state, generator: 0, "seat, rng, budget"),
        (dict, "__call__"),
    ],
)
def test_a_wrong_spec_says_the_way_out(spec, message):
    with pytest.raises(UsageError, match=message):
        agent(spec)


@pytest.mark.parametrize("spec", ["greedy_nim:play", "greedy_nim.py:play"])
def test_an_agent_from_the_current_folder_travels_to_another(spec, tmp_path, monkeypatch):
    (tmp_path / "greedy_nim.py").write_text("def play(state):\n    return 'take 3'\n")
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.chdir(tmp_path)
    sent = pickle.dumps(agent(spec))
    monkeypatch.chdir(tmp_path.parent)
    del sys.modules[pickle.loads(sent).load().function.__module__], sys.path[-1]
    assert first_move(pickle.loads(sent)) == (2, None)
    sys.modules.pop("greedy_nim", None)


@pytest.mark.parametrize("file", ["bot.py", "random.py", "bot.v2.py"])
def test_files_of_one_name_are_different_agents(file, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    for action, folder in enumerate((tmp_path / "old", tmp_path / "new")):
        folder.mkdir()
        (folder / file).write_text(f"def play(state):\n    return {action}\n")
        assert first_move(f"{folder / file}:play") == (action, None)
    with pytest.raises(UsageError, match="No such file"):
        agent(f"{tmp_path / file}:play")


def test_a_python_agent_may_spoil_its_state_and_gets_what_it_asks_for():
    asked = set()

    def reckless(state, rng, *, seat, budget):
        asked.add((seat, budget))
        action = rng.choice(state.legal_actions())
        while not state.is_over:
            state.step(0)
        return action

    game = Nim(40)
    players = [agent(reckless).player(game, 77) for _ in range(2)]
    first, other, again = (play(game, players, seed)[1] for seed in (1, 2, 1))
    assert first == again != other
    assert asked == {(0, 77), (1, 77)}


def test_a_class_is_made_anew_for_each_episode():
    class Opener:
        def __init__(self):
            self.script = ["take 3"]

        def __call__(self, state):
            return self.script.pop() if self.script else 0

    game = Nim(5, players=1)
    players = [agent(Opener).player(game, 1)]
    assert play(game, players)[1] == play(game, players)[1] == [[2], [0], [0]]


@entry
def takes_two(mind: Mind, model: Model, state: Header) -> int:
    while not state.ending:
        step(model, state, 0)
    return 1


@entry
def takes_too_many(mind: Mind, model: Model, state: Header) -> int:
    return 99


def test_a_numba_agent_plays_and_may_spoil_its_state():
    assert first_move(takes_two) == (1, None)


@pytest.mark.parametrize(
    ("spec", "error"),
    [
        (lambda state: "take 9", UsageError),
        (lambda state: None, UsageError),
        (lambda state: 1 / 0, ZeroDivisionError),
        (lambda state: sys.exit(), SystemExit),
        (takes_too_many, UsageError),
    ],
)
def test_a_failing_agent_gives_up(spec, error):
    action, failure = first_move(spec)
    assert action == GAVE_UP
    assert isinstance(failure, error)
