"""Every word of VGDL, declared once for the checker, the engine, the mutator and the reference page."""

from ludolab.vgdl.vocabulary.avatars import AVATARS
from ludolab.vgdl.vocabulary.constants import COLOURS, DIRECTIONS
from ludolab.vgdl.vocabulary.effects import EFFECT_FIELDS, EFFECTS, TIMER
from ludolab.vgdl.vocabulary.entry import ABSENT, Entry, Field, Trait, Type
from ludolab.vgdl.vocabulary.game import GAME, TERMINATION_FIELDS, TERMINATIONS
from ludolab.vgdl.vocabulary.sprites import SPRITE_FIELDS, SPRITES

CLASSES = SPRITES | AVATARS

__all__ = [
    "ABSENT",
    "AVATARS",
    "CLASSES",
    "COLOURS",
    "DIRECTIONS",
    "EFFECTS",
    "EFFECT_FIELDS",
    "GAME",
    "SPRITES",
    "SPRITE_FIELDS",
    "TERMINATIONS",
    "TERMINATION_FIELDS",
    "TIMER",
    "Entry",
    "Field",
    "Trait",
    "Type",
]
