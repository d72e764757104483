"""Shortest paths around the obstacles of the level as it starts, found when first asked for.

GVGAI searches outward from the walker, and which of several shortest paths it takes follows from that.
It cannot tell cells apart on a level over 100 wide or high. There the search runs from the goal instead,
so that all who chase one target share it.
"""

from ludolab.core.native import inlined, kernel
from ludolab.core.pointers import address_of, copy_bytes, view
from ludolab.core.records import I32, I64, Address, Bool, Record
from ludolab.vgdl.engine.intrinsics import Byte, Int, checked, trunc
from ludolab.vgdl.engine.layout import DOWN, LEFT, NIL, RIGHT, UP, State, Table, Tables
from ludolab.vgdl.engine.queues import dequeue, enqueue

LARGEST_EXACT_SIDE = 100
BLOCKED = 7  # a mark that is no direction


class Paths(Record):
    blocked: Address  # a byte a cell: BLOCKED or 0
    marks: I32  # the ref of as many bytes of scratch
    sideways: Bool  # only LEFT and RIGHT are tried
    from_goal: Bool
    # Answers so far. Threads share them with no lock: each is one word that says what it answers, and
    # every thread would write the same.
    known: Table
    known_bits: I64  # its length is 2**this


@inlined
def _cells(game: Tables) -> int:
    return game.columns * game.rows


@inlined
def _slot(paths: Paths, question: int) -> Int:
    return view(paths.known.items + 4 * checked(question & paths.known.length - 1, paths.known.length), Int)


@inlined
def _tag(paths: Paths, question: int) -> int:
    """What tells a question from the others with its slot. The three bits below it hold the answer."""
    return (question >> paths.known_bits) + 1 << 3


@inlined
def _mark(game: Tables, state: State, paths: Paths, cell: int) -> Byte:
    return view(address_of(state) + paths.marks + checked(cell, _cells(game)), Byte)


@kernel
def _search(game: Tables, state: State, paths: Paths, origin: int, end: int) -> int:
    """Search from one cell until it meets another, noting the answer for each cell on the way."""
    copy_bytes(address_of(state) + paths.marks, paths.blocked, _cells(game))
    state.sorter.size = 0
    if not _mark(game, state, paths, origin).value and not _mark(game, state, paths, end).value:
        _mark(game, state, paths, origin).value = BLOCKED
        enqueue(state, state.sorter, 0, origin)
    answer = NIL
    while state.sorter.size and answer == NIL:
        cost, cell = dequeue(state, state.sorter)
        row, column = divmod(cell, game.columns)
        for direction, back, neighbour, inside in (
            (UP, DOWN, cell - game.columns, row > 0 and not paths.sideways),
            (DOWN, UP, cell + game.columns, row < game.rows - 1 and not paths.sideways),
            (LEFT, RIGHT, cell - 1, column > 0),
            (RIGHT, LEFT, cell + 1, column < game.columns - 1),
        ):
            if inside and not _mark(game, state, paths, neighbour).value:
                first = direction if cell == origin else _mark(game, state, paths, cell).value
                first = back if paths.from_goal else first
                _mark(game, state, paths, neighbour).value = first
                question = origin * _cells(game) + neighbour
                _slot(paths, question).value = _tag(paths, question) | first
                enqueue(state, state.sorter, cost + 1, neighbour)
                if neighbour == end:
                    answer = first
    state.sorter.size = 0
    return answer


@inlined
def _index(game: Tables, pixel: int) -> int:
    return trunc(pixel * (1.0 / game.block))


@inlined
def _cell(game: Tables, column: int, row: int) -> int:
    return row * game.columns + column if 0 <= column < game.columns and 0 <= row < game.rows else -1


@inlined
def _confuse(column: int, row: int, goal_column: int, goal_row: int) -> tuple[int, int, int, int]:
    """GVGAI files a path under these as digits of one number, so far off the screen is somewhere on it."""
    base = LARGEST_EXACT_SIDE
    number = ((column * base + row) * base + goal_column) * base + goal_row
    return number // base**3, number // base**2 % base, number // base % base, number % base


@kernel
def first_step(game: Tables, state: State, x: int, y: int, goal_x: int, goal_y: int) -> int:
    """The direction in which a shortest path between two positions starts, or NIL if there is none."""
    paths = view(game.paths, Paths)
    ends = _index(game, x), _index(game, y), _index(game, goal_x), _index(game, goal_y)
    if not paths.from_goal and min(_cell(game, ends[0], ends[1]), _cell(game, ends[2], ends[3])) < 0:
        ends = _confuse(*ends)
    origin, end = _cell(game, ends[0], ends[1]), _cell(game, ends[2], ends[3])
    if origin < 0 or end < 0 or origin == end:
        return NIL
    if paths.from_goal:
        origin, end = end, origin
    question = origin * _cells(game) + end
    slot, tag = _slot(paths, question), _tag(paths, question)
    known = slot.value
    if known & ~7 == tag:
        return known & 7
    answer = _search(game, state, paths, origin, end)
    slot.value = tag | answer
    return answer
