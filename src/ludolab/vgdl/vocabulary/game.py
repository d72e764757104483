"""The game line and the terminations."""

from ludolab.vgdl.vocabulary.entry import Entry, flag, integer, real, resource, sprite, table, unused

MOST_COUNTED = 10  # types in one termination

GAME = Entry("", "").derive(
    "BasicGame",
    "The first line. `GameSpace` means the same.",
    integer("square_size", 0, "pixels a cell; 0 fits the level into 800 pixels", bounds=(0, 1000)),
    integer("no_players", 1, "players, who move at once", bounds=(1, 2)),
    integer("no_counters", 0, "counters that effects can add to", bounds=(0, 8)),
    sprite("obs", "exact types that block paths; `wall` unless stated", many=True, required=False),
    unused("key_handler", "ignored: how the keyboard repeats"),
    unused("frame_rate", "ignored: ticks a second", extension=True),
    unused("title", "ignored: the window's title", extension=True),
)

_ENDING = Entry("", "").derive(
    "",
    "",
    integer("limit", 0, "the threshold", usual=(0, 0)),
    flag("win", (False,), "whether each player wins; a missing entry is a loss", many=True),
    flag("count_score", False, "the best score wins instead"),
    real("bonus", 0.0, "points for every player when this ends the game", extension=True),
)
TERMINATION_FIELDS = _ENDING.fields

_counted = sprite("stype", "what is counted")
_summed = [
    sprite(f"stype{n}", "what is counted", required=False, extension=not 1 <= n <= 3)
    for n in range(MOST_COUNTED)
]

TERMINATIONS = table(
    _ENDING.derive("SpriteCounter", "There are `limit` sprites of a type, or fewer.", _counted),
    _ENDING.derive("SpriteCounterMore", "There are `limit` sprites of a type, or more.", _counted),
    _ENDING.derive(
        "MultiSpriteCounter",
        "Several types add up to exactly `limit` sprites.",
        *_summed,
        flag("min", False, "or to more"),
    ),
    _ENDING.derive(
        "MultiSpriteCounterSubTypes",
        "A family has exactly `limit` sprites, of exactly `subTypesNum` kinds.",
        sprite("stype1", "the family"),
        integer("subTypesNum", -1, "the number of kinds"),
    ),
    _ENDING.derive(
        "Timeout",
        "The clock reaches `limit`, in step `limit` + 1.",
        integer("limit", 0, "the tick", usual=(100, 1500)),
        flag("use_counter", False, "the game's counters decide who wins"),
        flag("compare", False, "with `use_counter`: the first player wins if they differ, else the second"),
        integer("limits", (), "with `use_counter` alone: the values that they must have", many=True),
        real("tickBonus", 0.0, "points for every player in each tick before then", extension=True),
    ),
    _ENDING.derive(
        "StopCounter",
        "Never ends the game. While several types add up to `limit`, no sprite counter does either.",
        *_summed,
        flag("min", False, "while they add up to more than `limit` instead"),
    ),
    _ENDING.derive(
        "ResourceCounter",
        "The first player's avatar holds `limit` of a resource, or more.",
        resource("stype", "the resource"),
        extension=True,
    ),
)
