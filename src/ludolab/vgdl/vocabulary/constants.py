"""The named values."""

NONE, NIL = (0.0, 0.0), (-1.0, -1.0)
UP, LEFT, DOWN, RIGHT = (0.0, -1.0), (-1.0, 0.0), (0.0, 1.0), (1.0, 0.0)
DIRECTIONS = {"UP": UP, "LEFT": LEFT, "DOWN": DOWN, "RIGHT": RIGHT, "NONE": NONE, "NIL": NIL}

# GVGAI's names, and PURPLE from py-vgdl, in shades that suit a dark board. None leaves it to the picture.
COLOURS = {
    "BLACK": "#10141c",
    "BLUE": "#3f83f0",
    "BROWN": "#a9744a",
    "DARKBLUE": "#27479c",
    "DARKGRAY": "#4d5666",
    "DARKGREEN": "#27754a",
    "GOLD": "#f2bd3a",
    "GRAY": "#8b95a5",
    "GREEN": "#4cb963",
    "LIGHTBLUE": "#7fd0ff",
    "LIGHTGRAY": "#cbd2dc",
    "LIGHTGREEN": "#9be58a",
    "LIGHTORANGE": "#ffc285",
    "LIGHTRED": "#ff8f85",
    "LIGHTYELLOW": "#fdf3a8",
    "ORANGE": "#f58f33",
    "PINK": "#f48fc8",
    "PURPLE": "#a674e8",
    "RED": "#ef5350",
    "WHITE": "#f2f4f8",
    "YELLOW": "#f7e04a",
    "RANDOM": None,
}
