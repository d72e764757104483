"""Files as people really write them, and the listings of two papers."""

import pytest
from vgdl.writing import source

import ludolab
from ludolab.vgdl.game import VgdlGame

LOADS = {  # with the lines that are warned of
    "ok_generated_symbols.txt": [],
    "ok_tab_is_eight.txt": [],
    "ok_tab_is_narrow.txt": [],
    "ok_windows_editor.txt": [],
    "ok_python_module.py": [],
    "ok_score_effect_dialect.txt": [3],
    "ok_leftovers.txt": [3, 10, 13],
    "ok_chat_reply.md": [],
}
REFUSED = {  # with the lines, and words that must be said
    "bad_unknown_class.txt": ([3], "Immoveable Immovable"),
    "bad_unknown_effect.txt": ([13], "removeSprite killSprite"),
    "bad_missing_arrow.txt": ([12], "> killSprite"),
    "bad_termination_typo.txt": ([15], "hacth hatch"),
    "bad_word_as_map_key.txt": ([9], "hatch character"),
    "bad_missing_header.txt": ([14], "SpriteCounter TerminationSet"),
    "bad_shooter_without_stype.txt": ([6], "ShootAvatar stype="),
    "bad_two_values.txt": ([3, 15], "slow yes"),
    "bad_hash_as_wall.txt": ([8, 1], "# another"),
}

# Ebner, Levine, Lucas, Schaul, Thompson and Togelius, "Towards a Video Game Description Language", Figure 7.
SPACE_INVADERS = """\
BasicGame
    SpriteSet
        avatar  > FlakAvatar   stype=sam
        base    > Immovable    color=WHITE
        missile > Missile
            sam  > orientation=UP    color=BLUE singleton=True
            bomb > orientation=DOWN  color=RED  speed=0.5
        alien   > Bomber       stype=bomb prob=0.01 cooldown=3 speed=0.75
        portal  > SpawnPoint   stype=alien delay=16
    LevelMapping
        0 > base
        1 > avatar
        2 > portal
    TerminationSet
        SpriteCounter      stype=avatar               limit=0 win=False
        MultiSpriteCounter stype1=portal stype2=alien limit=0 win=True
    InteractionSet
        avatar  EOS  > stepBack
        alien   EOS  > turnAround
        missile EOS  > killSprite
        missile base > killSprite
        base missile > killSprite
        base   alien > killSprite
        avatar alien > killSprite
        avatar bomb  > killSprite
        alien  sam   > killSprite
"""

# Nielsen, Barros, Togelius and Nelson, "General Video Game Evaluation Using Relative Algorithm Performance
# Profiles", Figure 1.
MISSILE_COMMAND = """\
BasicGame
SpriteSet
  city > Immovable color=GREEN img=city
  explosion > Flicker limit=5 img=explosion
  movable >
    avatar > ShootAvatar stype=explosion
    incoming >
      incoming_slow > Chaser stype=city color=ORANGE speed=0.1
      incoming_fast > Chaser stype=city color=YELLOW speed=0.3

LevelMapping
  c > city
  m > incoming_slow
  f > incoming_fast

InteractionSet
  movable wall > stepBack
  incoming city > killSprite
  city incoming > killSprite scoreChange=-1
  incoming explosion > killSprite scoreChange=2

TerminationSet
  SpriteCounter stype=city win=False
  SpriteCounter stype=incoming win=True
"""


@pytest.mark.parametrize(("name", "warned"), LOADS.items())
def test_an_ordinary_file_plays(shared, name, warned):
    game = ludolab.load(shared / "vgdl/ordinary" / name)
    state = game.start()
    for _ in range(4):
        state.step("RIGHT")
    assert (state.results, state.scores) == (("win",), (1,))
    assert [warning.span.line for warning in game.warnings] == warned


@pytest.mark.parametrize("name", REFUSED)
def test_a_faulty_file_is_refused(shared, name):
    lines, words = REFUSED[name]
    with pytest.raises(ludolab.InputError) as refusal:
        ludolab.load(shared / "vgdl/ordinary" / name)
    assert [found.span.line for found in refusal.value.diagnostics] == lines
    said = " ".join(found.to_json()["message"] for found in refusal.value.diagnostics)
    assert all(word in said for word in words.split())


def test_space_invaders_runs_as_printed():
    rows = [
        "w" * 32,
        "w2".ljust(31) + "w",
        *["w".ljust(31) + "w"] * 10,
        "w   000   1".ljust(31) + "w",
        "w" * 32,
    ]
    game = VgdlGame(source(SPACE_INVADERS, "\n".join(rows)))
    state = game.start(seed=1)
    for _ in range(64):
        state.step("NIL")
    assert sum(name == "alien" for name, _, _ in state.sprites()) == 64 / 16
    (warning,) = game.warnings  # its portal has no `total`
    assert "cannot be won" in warning.message


def test_missile_command_runs_as_printed():
    game = VgdlGame(source(MISSILE_COMMAND, "w m  f w\nw      w\nwA c   w\nwwwwwwww"))
    state = game.start(seed=1)
    while not state.is_over:
        state.step("NIL")
    assert (state.results, state.scores, game.warnings) == (("loss",), (-1,), ())
