"""The sprite classes and effects that the operators may draw, and their weights."""

from collections.abc import Mapping
from dataclasses import dataclass
from random import Random

from ludolab.vgdl.vocabulary import AVATARS, EFFECTS, SPRITES, Entry, Type

Weights = Mapping[str, float]


@dataclass(frozen=True)
class Lexicon:
    """A weight for each avatar class, sprite class and effect of the vocabulary that may be drawn."""

    avatars: Weights
    sprites: Weights
    effects: Weights
    focus: float = 0.0  # the chance that a new rule is made to involve the avatar, or what it fires


def weighted(weights: Weights, rng: Random) -> str:
    return rng.choices(list(weights), list(weights.values()))[0]


def _evenly(names: str) -> Weights:
    return dict.fromkeys(names.split(), 1.0)


PAPER = Lexicon(
    _evenly("FlakAvatar HorizontalAvatar MovingAvatar OrientedAvatar ShootAvatar"),
    _evenly(
        "Flicker Immovable OrientedFlicker Passive Missile RandomMissile Chaser Fleeing RandomNPC Bomber "
        "Portal SpawnPoint Resource Spreader"
    ),
    _evenly(
        "stepBack turnAround killSprite transformTo wrapAround changeResource killIfHasLess killIfHasMore "
        "cloneSprite flipDirection reverseDirection undoAll spawnIfHasMore pullWithIt wallStop "
        "collectResource killIfOtherHasMore killIfFromAbove teleportToExit bounceForward attractGaze"
    ),
)
"""The VGDL of 2014, as in Nielsen et al., without two classes that now behave like a Chaser."""

_EXCLUDED = {
    *("NullAvatar", "MissileAvatar", "ShootOnlyAvatar"),  # the player cannot steer them
    *(
        "SpriteProducer",
        "ErraticMissile",
        "Door",
        "AlternateChaser",
        "RandomAltChaser",
    ),  # the same as other classes
    *("SpawnPointMultiSprite", "BomberRandomMissile"),  # likewise, when they spawn only one type
    *("killIfAlive", "killIfFrontal", "killIfNotFrontal"),  # mostly the same as killSprite
    *("ResourcePack", "PathChaser", "PathAltChaser", "RandomPathAltChaser"),  # GVGAI may crash on them
    *("wallStop", "wallBounce", "wallReverse", "bounceDirection", "waterPhysics"),  # continuous physics
    *("killIfSlow", "killIfFast", "killIfNotUpright"),
}
_COMMON_WORDS = {  # the words that most designed games are made of
    **{"MovingAvatar": 8, "ShootAvatar": 6, "FlakAvatar": 2},
    **{"Immovable": 5, "Resource": 3, "Missile": 3, "RandomNPC": 3, "Chaser": 3, "SpawnPoint": 2},
    **{"killSprite": 30, "stepBack": 8, "transformTo": 10, "collectResource": 40, "teleportToExit": 20},
    **{"killBoth": 5, "bounceForward": 5, "killIfOtherHasMore": 10, "killIfHasLess": 3, "changeResource": 3},
}


def _for_grids(entries: Mapping[str, Entry]) -> Weights:
    def suits(entry: Entry) -> bool:
        defaults = entry.defaults
        in_pixels = defaults.get("speed", 0) > 1 or defaults.get("jump_strength") or "angle_diff" in defaults
        names_an_effect = any(field.type is Type.EFFECT for field in entry.required)
        return not (entry.extension or in_pixels or names_an_effect or defaults.get("physicstype") == "CONT")

    return {
        name: _COMMON_WORDS.get(name, 1)
        for name, entry in entries.items()
        if suits(entry) and name not in _EXCLUDED
    }


GRID = Lexicon(_for_grids(AVATARS), _for_grids(SPRITES), _for_grids(EFFECTS), focus=0.7)
"""Every class and effect that suits a grid and that GVGAI knows. The common ones weigh more."""
