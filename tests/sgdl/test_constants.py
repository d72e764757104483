import gc
import pickle
import weakref

import numpy as np
import pytest

import ludolab
from ludolab.core.chance import COMPUTED, Tape, rewind
from ludolab.core.diagnostics import UsageError
from ludolab.sgdl.compiler.engine import Engine

RULES = """
    # A comment.
    material 1 of Knight, Squire
    luck = 25% in 0%..50% step 25%   # stays a percentage
    class Fighter
        health = 5 in 1..9 step 4
        aim = 0.5
        action hit
            if chance(aim) or chance(luck) or chance(luck / 2)
                health += harm[self, Knight]
    stats of Fighter
                health  aim
        Knight      10  0.9
        Squire       2    -
    table harm in 0..2
                 Fighter
        Fighter        1
    limit 9 turns
"""


@pytest.fixture(scope="module")
def game(build):
    return build(RULES)


def test_every_constant_is_a_parameter(game):
    assert {p.name: (p.value, p.choices, p.only_odds, sorted(p.needs)) for p in game.parameters} == {
        "Fighter.health": (5, (), False, ["Fighter"]),  # every class overrides it
        "Knight.health": (10, (1, 5, 9), False, ["Knight"]),
        "Squire.health": (2, (1, 5, 9), False, ["Squire"]),
        "Fighter.aim": (0.5, (), True, ["Fighter", "Squire"]),
        "Knight.aim": (0.9, (), True, ["Knight"]),
        "luck": (0.25, (0, 0.25, 0.5), False, []),
        "harm.Fighter.Fighter": (1, (0, 1, 2), False, []),
    }
    assert game.tick_limit == 9


def test_a_draw_names_the_parameter_behind_it(game):
    state, tape = game.start(materials=[1, 0]), Tape()
    rewind(tape)
    state.header.tape = tape.address
    state.step("Squire hit")
    names = {COMPUTED: None} | dict(enumerate(parameter.name for parameter in game.parameters))
    assert [names[draw.source] for draw in tape.draws[: tape.length]] == ["Fighter.aim", "luck", None]


def test_changed_values_share_the_code_and_leave_the_original(game):
    changed = game.with_values({"Knight.health": np.int64(40)}).with_values({"Knight.aim": "100%"})
    for twin in (changed, pickle.loads(pickle.dumps(changed))):
        state = twin.start(materials=[0, 0])
        state.step("Knight hit")
        assert state.pieces()[0].attributes == {"health": 41, "aim": 1.0}
    assert changed.model.step == game.model.step
    assert game.start(materials=[0, 0]).pieces()[0].attributes == {"health": 10, "aim": 0.9}


def test_values_are_written_back_with_comments_and_columns_kept(game, build):
    values = {"luck": 0.07, "Knight.health": 7, "Knight.aim": 1, "Squire.health": -120, "Fighter.aim": 1e-7}
    changed = game.with_values(values)
    lines = zip(game.text().split("\n"), changed.text().split("\n"), strict=True)
    assert [new for old, new in lines if new != old] == [
        "luck = 7% in 0%..50% step 25%   # stays a percentage",
        "    aim = 0.0000001",
        "    Knight       7  1.0",
        "    Squire    -120    -",
    ]
    assert build(changed.text()).parameters == changed.parameters


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("Knight.helth", 1, "Did you mean 'Knight.health'"),
        ("Squire.aim", "high", "must be a number"),
        ("Knight.health", 6.37, "must be a whole number"),
        ("Knight.health", True, "must be a whole number"),
        ("luck", "much", "must be a number"),
        ("luck", float("nan"), "must lie within"),
        ("luck", -(10**400), "must lie within"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_wrong_setting_is_explained(game, name, value, words):
    with pytest.raises(UsageError, match=words):
        game.with_values({name: value})


def test_setting_an_inherited_value_changes_that_class_alone(game, build):
    changed = game.with_values({"Squire.aim": 0.25}).with_values({"Fighter.aim": 0.75})
    for twin in (changed, pickle.loads(pickle.dumps(changed)), build(changed.text())):
        assert [piece.attributes["aim"] for piece in twin.start(materials=[0, 1]).pieces()] == [0.9, 0.25]
        assert {"Squire.aim": 0.25, "Fighter.aim": 0.75}.items() <= {
            parameter.name: parameter.value for parameter in twin.parameters
        }.items()


def test_an_inherited_value_is_set_in_a_file_that_is_all_indented(tmp_path):
    (file := tmp_path / "indented.sgdl").write_text(RULES)
    assert ludolab.check(file, set={"Squire.aim": 0.25}).ok


def test_one_setting_overrides_a_table_of_stats():
    game = ludolab.load("crps", set={"A.health": 1, "stats": "table1"})
    values = {parameter.name: parameter.value for parameter in game.parameters}
    assert (values["A.health"], values["B.health"]) == (1, 82)
    with pytest.raises(UsageError, match="Did you mean 'table"):
        game.with_values({"stats": "table4"})


def test_discarded_code_is_freed(game):
    engine = Engine(game.program)
    native = engine._code._engine
    alive = weakref.ref(engine)
    del engine
    gc.collect()
    assert alive() is None
    assert native.closed
