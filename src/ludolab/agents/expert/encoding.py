"""From a game's features to the network's inputs, for a state and for each of its actions."""

import ctypes
import functools
import zlib
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from ludolab.agents.expert.network import SCALES, Network, input_at, mix, prefetch_row, slot
from ludolab.agents.expert.patterns import MOST_GROUPS_A_CELL, pattern_arrays
from ludolab.agents.lookahead import scenery
from ludolab.core.features import ANYWHERE, FEATURE_BYTES, MOST_PARTIES, NO_CLASS, Feature, Features, Party
from ludolab.core.game import Game
from ludolab.core.model import MAX_PLAYERS, Header, Model
from ludolab.core.native import inlined, kernel
from ludolab.core.pointers import address_of, array_at, call, view
from ludolab.core.records import I16, I64, Address, Record

# What an input is about. Each kind of input begins its key with one of these.
(BIAS, VALUE, LEAD, OBJECT, AMOUNT, LEVEL, VERB, PARTY, CELL, AROUND, LINE, APPROACH, GAIN, RESULT) = (
    zlib.crc32(bytes([number])) * 0x9E3779B1 >> 2 for number in range(14)
)
ACTION_ROWS = 2  # of an action's inputs, the first so many read the hidden layer
MOST_ACTION_INPUTS = 32 + 5 * MOST_PARTIES
LEVELS = 24  # into which the usual range of a number is cut
_LARGEST_AMOUNT = 3.0  # times the usual size
_EMPTY, _OWN, _ENEMY, _BLOCKED = range(4)  # what stands on a cell. Beyond the board it is blocked.
_FAR = 1000
_FARTHEST_TOLD = 12  # greater distances share an input
_PATTERN_SIZE = 0.35  # a state has many patterns, so each moves its value less


class Square(Record):
    """A cell, as the mover sees it."""

    piece: I64  # a key of its class and side, or 0
    terrain: I64
    content: I16
    distances: Annotated[list[I16], 2]  # in steps: to an enemy, and to terrain that has something to offer


class Encoder(Record):
    list_state: Address
    list_action: Address
    listed: Address  # room for a list of `Feature`
    feature_keys: Address  # a hash of each name, or 0 for the flag of a class
    kind_keys: Address  # likewise, after one for NO_CLASS
    is_terrain: Address
    is_scenery: Address
    clock: I64  # the number of the feature that counts turns
    uses_patterns: I64
    verbs: Address  # for each: the key of its name, then its number of parties
    cells: I64
    directions: I64
    sides_of_a_cell: I64
    neighbours: Address
    squares: Address  # one for each cell, and one for beyond the board
    queue: Address
    memberships: Address  # see `pattern_arrays`
    first_membership: Address
    pattern_keys: Address  # for each group of cells, a hash of the pieces on it, or 0
    met_patterns: Address  # the groups that have any
    met: I64
    seat: I64  # the mover of the state that was last encoded,
    features: I64  # the length of its list,
    key: I64  # and a hash of that list, less the clock
    measuring: I64  # 1 while the network's scales may grow
    parties: Annotated[list[Party], MOST_PARTIES]


_SQUARE_BYTES = ctypes.sizeof(Square)


def name_key(name: str) -> int:
    return zlib.crc32(name.encode(errors="replace")) | 1 << 32


def most_state_inputs(game: Game) -> int:
    return 2 * game.brief_features.most + 5 + 2 * MOST_GROUPS_A_CELL * len(game.brief_features.neighbours)


@functools.lru_cache(maxsize=8)  # all players of a game share them
def _feature_keys(features: Features, classes: frozenset[str]) -> NDArray[np.int64]:
    placed = [0 if name in classes else name_key(name) for name in features.placed]
    return np.array([*placed, *map(name_key, features.general)], np.int64)


def new_encoder(game: Game) -> tuple[Encoder, dict[str, NDArray[Any]]]:
    """An encoder, and the arrays for its fields to point at."""
    features, cells = game.brief_features, game.model.columns * game.model.rows
    arrays = {
        **pattern_arrays(game),
        "listed": np.empty(features.most * FEATURE_BYTES, np.uint8),
        "feature_keys": _feature_keys(features, frozenset(kind.name for kind in game.kinds)),
        "kind_keys": np.array([1, *(name_key(kind.name) for kind in game.kinds)], np.int64),
        "is_terrain": np.array([False, *(kind.role == "terrain" for kind in game.kinds)]),
        "is_scenery": np.array([False, *scenery(game)]),
        "verbs": np.array([(name_key(name), parties) for name, parties in features.verbs], np.int64),
        "neighbours": np.array(features.neighbours, np.int32),
        "squares": np.zeros((cells + 1) * _SQUARE_BYTES, np.uint8),
        "queue": np.empty(cells + 1, np.int32),
    }
    encoder = Encoder(features.list_state, features.list_action, cells=cells)
    encoder.directions = len(features.neighbours[0]) if cells else 0
    encoder.sides_of_a_cell, encoder.clock = features.sides_of_a_cell, features.names.index("turn")
    return encoder, arrays


@inlined
def _word(address: int, index: int) -> int:
    return array_at(address, index + 1, np.int64)[index]  # type: ignore[no-any-return]


@inlined
def _square(encoder: Encoder, cell: int) -> Square:
    return view(encoder.squares + cell * _SQUARE_BYTES, Square)


@inlined
def _neighbour(encoder: Encoder, cell: int, direction: int) -> int:
    index = cell * encoder.directions + direction
    return array_at(encoder.neighbours, index + 1, np.int32)[index]  # type: ignore[no-any-return]


@inlined
def _is_of(kinds: int, feature: Feature) -> bool:
    return array_at(kinds, feature.kind + 2, np.bool_)[feature.kind + 1]  # type: ignore[no-any-return]


@inlined
def _identity(encoder: Encoder, kind: int, side: int) -> int:
    return mix(_word(encoder.kind_keys, kind + 1), side)


@inlined
def put(inputs: int, count: int, key: int, value: float) -> int:
    one = input_at(inputs, count)
    one.index, one.value = slot(key), value
    return count + 1


@inlined
def _put_row(network: Network, inputs: int, count: int, key: int, value: float) -> int:
    """`put`, for an input of the hidden layer."""
    prefetch_row(network, slot(key))
    return put(inputs, count, key, value)


@inlined
def usual_size(encoder: Encoder, network: Network, key: int, value: float) -> float:
    """The greatest that a number was in the first games of training."""
    scales, index = array_at(network.scales, SCALES, np.float32), slot(mix(key, 0)) & SCALES - 1
    if encoder.measuring:
        scales[index] = max(scales[index], abs(value))
    return scales[index] or np.float32(1)  # type: ignore[return-value]


@inlined
def bounded(amount: float) -> float:
    return max(min(amount, _LARGEST_AMOUNT), -_LARGEST_AMOUNT)


@inlined
def _add_to_patterns(encoder: Encoder, cell: int, identity: int) -> None:
    first = array_at(encoder.first_membership, cell + 2, np.int32)
    met, content = encoder.met, mix(identity, 0) | 1
    for index in range(first[cell], first[cell + 1]):
        pattern = _word(encoder.memberships, 2 * index)
        keys = array_at(encoder.pattern_keys, pattern + 1, np.int64)
        array_at(encoder.met_patterns, met + 1, np.int32)[met] = pattern
        met += keys[pattern] == 0
        keys[pattern] += content * _word(encoder.memberships, 2 * index + 1)
    encoder.met = met


@kernel
def encode_patterns(encoder: Encoder, inputs: int, count: int) -> int:
    """Add the patterns of the state that was last encoded, each both in its place and anywhere."""
    for pattern in array_at(encoder.met_patterns, encoder.met, np.int32):
        keys = array_at(encoder.pattern_keys, pattern + 1, np.int64)
        key = mix(keys[pattern], encoder.seat)
        count = put(inputs, put(inputs, count, key, _PATTERN_SIZE), mix(key, pattern), _PATTERN_SIZE)
        keys[pattern] = 0
    encoder.met = 0
    return count


@kernel
def encode_state(encoder: Encoder, network: Network, model: Model, state: Header, inputs: int) -> int:
    """Write the inputs of the hidden layer, as the mover sees the state. Returns how many."""
    seat, on_board = state.mover, encoder.cells > 0
    count, encoder.key = put(inputs, 0, BIAS, 1.0), 0
    listed = call(encoder.list_state, (model.game, state, seat, encoder.listed))
    for index in range(listed):
        feature = view(encoder.listed + index * FEATURE_BYTES, Feature)
        name, identity = (
            _word(encoder.feature_keys, feature.number),
            _identity(encoder, feature.kind, feature.side),
        )
        is_terrain = _is_of(encoder.is_terrain, feature)
        place = feature.place * MAX_PLAYERS + seat  # the seats may face different ways
        if not name:  # a piece or a cell, by its class
            if feature.side == model.players and _is_of(encoder.is_scenery, feature):
                continue
            encoder.key += mix(mix(identity, place * on_board), 0)
            count = _put_row(network, inputs, count, mix(OBJECT, identity), 1.0)
            if on_board:
                count = _put_row(network, inputs, count, mix(mix(OBJECT, identity), place), 1.0)
                if encoder.uses_patterns and not is_terrain:
                    _add_to_patterns(encoder, feature.place, identity)
            continue
        is_in_place = is_terrain or (on_board and feature.kind == NO_CLASS and feature.place != ANYWHERE)
        key = mix(name, place if is_in_place else identity)
        size = usual_size(encoder, network, name, feature.value)
        if feature.number != encoder.clock:
            encoder.key += mix(mix(mix(key, place * on_board), int(feature.value * 4096)), 0)
        if size == 1 and feature.value == 1:  # a flag, or a card in a zone
            count = _put_row(network, inputs, count, mix(AMOUNT, key), 1.0)
            continue
        steps = LEVELS / size if size > LEVELS else np.floor(LEVELS / size)  # whole numbers stay apart
        amount = bounded(feature.value / size)
        count = _put_row(network, inputs, count, mix(AMOUNT, key), amount)
        count = _put_row(network, inputs, count, mix(mix(LEVEL, key), int(amount * size * steps + 0.01)), 1.0)
    encoder.seat, encoder.features = seat, listed
    return count


@kernel
def survey_board(encoder: Encoder, model: Model) -> None:
    """Fill in the squares from the features of the state that was last encoded."""
    for cell in range(encoder.cells + 1):
        square = _square(encoder, cell)
        square.piece = square.terrain = square.content = 0
        square.distances[0] = square.distances[1] = _FAR
    _square(encoder, encoder.cells).content = _BLOCKED
    for index in range(encoder.features):
        feature = view(encoder.listed + index * FEATURE_BYTES, Feature)
        if feature.place == ANYWHERE:
            continue
        square, is_rival = _square(encoder, feature.place), 0 < feature.side < model.players
        is_flag = not _word(encoder.feature_keys, feature.number)
        if _is_of(encoder.is_terrain, feature):
            square.terrain = _identity(encoder, feature.kind, feature.side)
            if is_rival or (feature.side and not is_flag):
                square.distances[1] = 0
        elif is_flag:
            square.piece = _identity(encoder, feature.kind, feature.side)
            square.content = _ENEMY if is_rival else _BLOCKED if feature.side else _OWN
            square.distances[0] = 0 if is_rival else _FAR
    for goal in range(2):
        _spread_distances(encoder, goal)


@kernel
def _spread_distances(encoder: Encoder, goal: int) -> None:
    """Breadth first from the cells at distance 0, around neutral pieces."""
    queue, head, tail = array_at(encoder.queue, encoder.cells, np.int32), 0, 0
    for cell in range(encoder.cells):
        if not _square(encoder, cell).distances[goal]:
            queue[tail], tail = cell, tail + 1
    while head < tail:
        distance = _square(encoder, queue[head]).distances[goal] + 1
        for direction in range(encoder.sides_of_a_cell):
            cell = _neighbour(encoder, queue[head], direction)
            square = _square(encoder, cell)
            if square.distances[goal] > distance and square.content != _BLOCKED:
                square.distances[goal], queue[tail], tail = distance, cell, tail + 1
        head += 1


@kernel
def encode_action(encoder: Encoder, model: Model, state: Header, action: int, inputs: int) -> int:
    """Write the inputs of an action's logit, once its state has been surveyed. Returns how many."""
    verb = call(encoder.list_action, (model.game, state, action, address_of(encoder.parties[0])))
    name, parties = mix(VERB, _word(encoder.verbs, 2 * verb)), _word(encoder.verbs, 2 * verb + 1)
    whole = exact = actor = name
    count, origin, destination, last_target = ACTION_ROWS, ANYWHERE, ANYWHERE, ANYWHERE
    for index in range(parties):
        party = encoder.parties[index]
        identity, role = _identity(encoder, party.kind, party.side), mix(PARTY, name + index)
        count = put(inputs, count, mix(role, identity), 1.0)
        if party.attributes:
            count = put(inputs, count, mix(mix(role, identity), party.attributes), 1.0)
        if index:
            count = put(inputs, count, mix(actor + index, identity), 1.0)
        else:
            actor = mix(name, identity)
        whole, exact = mix(whole, identity), mix(mix(exact, identity), party.attributes)
        if party.cell != ANYWHERE:
            count = put(
                inputs, count, mix(mix(CELL, actor + index), party.cell * MAX_PLAYERS + encoder.seat), 1.0
            )
            if index == 0:
                origin = party.cell
            if index == 0 or destination == origin:
                destination = party.cell
            else:
                last_target = party.cell
    put(inputs, 0, whole, 1.0)
    put(inputs, 1, mix(mix(CELL, name), destination * MAX_PLAYERS + encoder.seat), 1.0)
    count = put(inputs, count, mix(exact, 1), 1.0)
    if destination != ANYWHERE:
        count = _encode_surroundings(encoder, name, actor, origin, destination, inputs, count)
    if last_target != ANYWHERE:
        count = _encode_surroundings(
            encoder, mix(name, 1), mix(actor, 1), ANYWHERE, last_target, inputs, count
        )
    return count


@inlined
def _encode_surroundings(
    encoder: Encoder, verb: int, actor: int, origin: int, cell: int, inputs: int, count: int
) -> int:
    """What lies on and around the cell that an action aims at, and whether it comes nearer to anything."""
    square, around = _square(encoder, cell), 0
    count = put(inputs, count, mix(mix(AROUND, actor), square.piece), 1.0)
    for direction in range(0, encoder.directions, 2):
        line = 0
        for way in (direction, direction + 1):
            near = _neighbour(encoder, cell, way)
            far = _neighbour(encoder, near, way)
            around = around << 2 | _square(encoder, near).content
            line = line << 6 | _square(encoder, near).content << 4 | _square(encoder, far).content << 2
            line |= _square(encoder, _neighbour(encoder, far, way)).content
        count = put(inputs, count, mix(mix(LINE, verb + direction * MAX_PLAYERS + encoder.seat), line), 1.0)
    count = put(inputs, count, mix(mix(AROUND, verb + encoder.seat), around), 1.0)
    if origin != ANYWHERE and origin != cell:
        for goal in range(2):
            before, after = _square(encoder, origin).distances[goal], square.distances[goal]
            if after < _FAR and before < _FAR:
                count = put(inputs, count, mix(APPROACH, goal), bounded((before - after) / 2))
                count = put(inputs, count, mix(APPROACH + goal, actor), bounded((before - after) / 2))
                count = put(inputs, count, mix(mix(APPROACH + goal, actor), min(after, _FARTHEST_TOLD)), 1.0)
    return count
