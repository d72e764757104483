"""The objects of a position, as plain data for Python."""

from dataclasses import dataclass, field

from ludolab.sgdl.tree import Number

# An attribute that refers to a piece, a cell or a class holds its name, and one that refers to a player holds
# the seat. None stands for `none`, and for a value that the viewer does not see.
Attributes = dict[str, Number | str | None]


@dataclass(frozen=True, slots=True)
class Cell:
    """A cell and its terrain. `x` and `y` count from 0, as those of `things` do."""

    name: str  # such as "c3"
    x: int
    y: int
    kind: str | None
    owner: int | None
    attributes: Attributes


@dataclass(frozen=True, slots=True)
class Piece:
    name: str  # no other piece of its owner in play, or in the same zone, has it
    kind: str
    owner: int | None
    cell: Cell | None
    attributes: Attributes
    zone: str | None = field(default=None, repr=False)  # such as "player 2's hand", unless it is in play


@dataclass(frozen=True, slots=True)
class FaceDown:
    """A card whose face the viewer does not know."""

    name: str  # such as "card 2 of player 1's hand"
    excluded: tuple[str, ...] = ()  # the classes that the viewer has been told it is not


@dataclass(frozen=True, slots=True)
class Zone:
    """A pile lists its cards from the bottom up. Any other zone lists them by class, face-down ones last."""

    name: str  # as it is declared
    title: str  # with its holder, such as "player 2's hand"
    seat: int | None  # of the player who has it,
    cell: Cell | None  # or the cell that has it
    is_pile: bool
    cards: tuple[Piece | FaceDown, ...]


@dataclass(frozen=True, slots=True)
class Move:
    """An action in its parts. A class or a player is a target by name. The player is the actor `None`."""

    verb: str
    actor: Piece | Cell | None = None
    targets: tuple[Piece | FaceDown | Cell | int | str, ...] = ()


@dataclass(frozen=True, slots=True)
class View:
    """All that one seat sees of a position, or the whole position."""

    seat: int | None
    attributes: Attributes  # of the game
    players: tuple[Attributes, ...]
    pieces: tuple[Piece, ...]  # in play
    cells: tuple[Cell, ...]
    zones: tuple[Zone, ...]
    fog: frozenset[str]  # the names of the cells that the seat does not see
    captions: tuple[str, ...]  # all this in words, but for what a picture of the board shows
