"""Builds the engine's tables from a rule set and a level."""

import ctypes
import math
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from ludolab.core.model import EVERYONE
from ludolab.core.records import Buffer, dtype_of
from ludolab.vgdl.engine import rule_tables, sleeping, timers
from ludolab.vgdl.engine.accessors import ROSTER_BYTES, SPRITE_BYTES, STATE_BYTES
from ludolab.vgdl.engine.analysis import analyse, members, set_of, size_of
from ludolab.vgdl.engine.catalogue import CLASSES
from ludolab.vgdl.engine.collision_plan import plan_collisions
from ludolab.vgdl.engine.initial_state import Plan, lay_out
from ludolab.vgdl.engine.layout import NONE, Pairing, Run, Sprite, SpriteType, State, Table, Tables
from ludolab.vgdl.engine.paths import BLOCKED, LARGEST_EXACT_SIDE, Paths
from ludolab.vgdl.engine.queues import ENTRY_BYTES
from ludolab.vgdl.engine.spatial_grid import BUCKET_BYTES, axis
from ludolab.vgdl.engine.tick import MAX_TICKS
from ludolab.vgdl.levels import Level
from ludolab.vgdl.ruleset import RuleSet

SPRITE_LIMIT = 20_000  # beyond those of the level. GVGAI holds 10,000, and those just removed count here.
_LEAST_LOOKS, _MOST_LOOKS = 50, 1000  # the sprites that one tick may look at, for each that it may hold
_FEW_BUCKETS = 1024  # a level may have this many whatever the number of its sprites
MAX_LEVEL_SPRITES = 4_000_000
_PATH_BITS = 20  # up to 2**20 answers are kept


class TooLarge(Exception):
    """A state would not fit the 32 bits of its refs."""


def _aligned(size: int) -> int:
    return size + 7 & ~7


class Build:
    """A game's `Tables`, and the memory that they point into."""

    def __init__(self, rules: RuleSet, level: Level, sprite_limit: int = SPRITE_LIMIT) -> None:
        self._rules, self._level = rules, level
        self._kept: list[Any] = []
        self._numbers = rule_tables.Numbers()
        self._text = "".join(level.rows)
        cells = Counter(self._text)
        self._tiles = {character: rules.symbols.get(character, ()) for character in cells}
        self._counts: Counter[int] = Counter()  # of each type in the level
        for character, tile in self._tiles.items():
            for number in tile:
                self._counts[number] += cells[character]
        if self._counts.total() > MAX_LEVEL_SPRITES:
            raise TooLarge
        self._facts = analyse(rules, level.block, self._tiles.values())
        self._collision_plan = plan_collisions(rules, self._facts, self._counts)

        self.tables = Tables(players=rules.players, counters=rules.counters, nobody=Sprite(type=NONE))
        self._fill_geometry()
        self._fill_types()
        self._fill_rules()
        opening = self._lay_out_state(sprite_limit)
        plan = self._plan()
        self.tables.numbers = self._table(np.frombuffer(self._numbers.items, np.int32))
        lay_out(self.tables, opening, plan)

    def _table(self, items: Any) -> Table:
        """Keep a NumPy or ctypes array for as long as the tables live."""
        self._kept.append(items)
        return Table(
            items.ctypes.data if isinstance(items, np.ndarray) else ctypes.addressof(items), len(items)
        )

    def _count(self, types: int) -> int:
        """How many sprites of some types the level has."""
        return sum(count for number, count in self._counts.items() if types >> number & 1)

    def _fill_geometry(self) -> None:
        tables, level = self.tables, self._level
        tables.block, tables.columns, tables.rows = level.block, level.width, level.height
        tables.width, tables.height = level.width * level.block, level.height * level.block
        tables.per_block = -(-(2**32) // level.block)
        sizes = [size_of(self._rules.types[number], level.block) for number in members(self._facts.pooled)]
        reach_x, reach_y = map(max, zip((level.block, level.block), *sizes, strict=True))
        buckets = max(_FEW_BUCKETS, 4 * self._count(~self._facts.scenery))
        # Small buckets make searches cheap, and large ones make moves cheap. With few searches, go large.
        seekers = self._facts.pooled & ~self._collision_plan.always_probes
        sought = seekers & (self._facts.created | ~set_of(self._collision_plan.shared_limit))
        many_search = any(self._facts.partners[number] & sought for number in members(seekers))
        side = level.block * max(1 if many_search else 3, math.isqrt(len(self._text) // buckets) + 1)
        tables.fine_grid = side == level.block
        tables.across = axis(tables.width, reach_x, side)
        tables.down = axis(tables.height, reach_y, side)
        tables.cells = self._table(np.zeros(len(self._text) + 1, np.int32))
        tables.cell_masks = self._table(np.zeros(len(self._text), np.int16))
        self.scenery = np.empty((self._count(self._facts.scenery), SPRITE_BYTES), np.uint8)
        tables.scenery = self._table(self.scenery)

    def _fill_types(self) -> None:
        tables, rules, facts, numbers = self.tables, self._rules, self._facts, self._numbers
        count, piles = len(rules.types), rule_tables.piles_of(facts)
        tables.holdings = SPRITE_BYTES + max(map(rule_tables.memory_bytes, rules.types))
        tables.sprite_bytes = _aligned(tables.holdings + 4 * len(rules.resources))
        templates = self._table(np.zeros((count, tables.sprite_bytes), np.uint8)).items
        records = (SpriteType * count)()
        ranks = np.full((count, count), NONE, np.int32)
        for number, kind in enumerate(rules.types):
            records[number].family = numbers.run(kind.family)
            for rank, relative in enumerate(kind.family):
                ranks[number, relative] = rank
        for number in members(facts.pooled | facts.scenery):  # the rest never have a sprite
            record = records[number]
            record.template = templates + number * tables.sprite_bytes
            template = Sprite.from_address(record.template)
            template.pile = piles.pool.get(number, 0)
            rule_tables.fill_template(template, number, rules.types[number], tables.block)
            rule_tables.fill_class(record, number, rules, numbers)
            rule_tables.fill_relations(record, number, rules, facts, self._collision_plan, piles)
            if record.rests:
                sleeping.allow_strides(tables, template, any_way=bool(facts.created >> number & 1))
        for turn, number in enumerate(reversed(rules.z_order)):
            records[number].turn, records[number].in_z_order = turn, True
        tables.types, tables.ranks = self._table(records), self._table(ranks.ravel())
        tables.acting = numbers.run(
            number
            for number in reversed(rules.z_order)
            if facts.acting >> number & 1 and records[number].behaviour
        )
        tables.z_order = numbers.run([*members(~set_of(rules.z_order) & (1 << count) - 1), *rules.z_order])
        tables.resource_limits = numbers.run(resource.limit for resource in rules.resources)

    def _fill_rules(self) -> None:
        tables, rules, facts = self.tables, self._rules, self._facts
        records = self._rule_records = rule_tables.rule_records(rules, self._numbers)
        tables.rules = self._table(records)
        self._fill_walls()

        def pairings(pairs: Iterable[tuple[int, int, int]]) -> Table:
            made = [
                Pairing(
                    records[index].address,
                    first,
                    second,
                    rule_tables.mask_of(facts.families[first]),
                    rule_tables.shield_of(rules.effects[index].entry.name, second) + first,
                )
                for first, second, index in pairs
            ]
            return self._table((Pairing * len(made))(*made))

        tables.collisions = pairings(rules.collisions)
        tables.edge_rules = pairings((first, NONE, index) for first, index in rules.edges)
        tables.has_batch_rule = any(record.batch for record in records)
        if rules.edges:
            tables.apply_edge_rules = timers.apply_edge_rules.address
        if rules.timers or len(records) > len(rules.effects):
            tables.fire_timers = timers.fire_timers.address

        on_ground = 0
        for number, kind in enumerate(rules.types):
            on_ground |= facts.as_second[number] * kind.values["solid"]
        tables.collision_words = words = len(rules.collisions) // 64 + 1
        roles = [*zip(facts.as_first, facts.as_second, strict=True), (0, on_ground)]
        packed = b"".join(role.to_bytes(8 * words, "little") for both in roles for role in both)
        tables.roles = self._table(np.frombuffer(packed, "<i8").astype(np.int64))

        tables.terminations = self._table(rule_tables.termination_records(rules, self._numbers))
        timeouts = [ending.values for ending in rules.endings if ending.entry.name == "Timeout"]
        starts = [0 if values["tickBonus"] else values["limit"] for values in timeouts]
        tables.judge_always_from = min(starts, default=MAX_TICKS)
        tables.reads_score = any(ending.values["count_score"] for ending in rules.endings)
        tables.reads_clock = bool(timeouts) or any(
            kind.values.get("spawnCooldown", 1) > 1 or kind.entry.name == "WizardAvatar"
            for kind in rules.types
        )

    def _fill_walls(self) -> None:
        records = (SpriteType * len(self._rules.types)).from_address(self.tables.types.items)
        piles = rule_tables.piles_of(self._facts).scenery
        sharing = Counter(piles.values())
        for number, wall in self._facts.walls.items():
            if sharing[piles[wall.type]] == 1:
                record = records[number]
                record.wall_pile, record.wall_type = 1 << piles[wall.type], wall.type
                record.wall_rule = self._rule_records[wall.effect].address
                record.stops_early = bool(self._facts.stop_early >> number & 1)

    def _lay_out_state(self, sprite_limit: int) -> State:
        """Decide where each part of a state lies, and return an empty one."""
        tables, rules, facts = self.tables, self._rules, self._facts
        grows = facts.created or tables.fire_timers
        slots = self._count(~facts.scenery) + len(rules.timers) + (sprite_limit if grows else 0)
        self.most_sprites = most = slots + len(self.scenery)
        # A pile costs the square of its size, so a low limit must bound the work for each sprite too.
        looks = min(max(sprite_limit // 10, _LEAST_LOOKS), _MOST_LOOKS)
        tables.work_limit = min(looks * (sprite_limit + self._counts.total()), 2**30)
        tables.statuses = _aligned(STATE_BYTES + ROSTER_BYTES * len(rules.types))
        tables.buckets = _aligned(tables.statuses + 1 + self._count(facts.scenery & facts.mortal))
        tables.pool = tables.buckets + BUCKET_BYTES * (tables.across.last + 1) * (tables.down.last + 1)
        tables.pool_limit = self.capacity = tables.pool + slots * tables.sprite_bytes

        all_or_none = 0 if tables.fine_grid else -1
        state = State(recount=True, undone_by=NONE, too_wide=all_or_none, too_high=all_or_none)
        for number, effect in enumerate(rules.effects):
            if effect.entry.name.startswith("collectResource") and not effect.values["applyScore"]:
                state.unscored |= self._rule_records[number].memory
        state.header.size, state.header.mover = tables.pool, EVERYONE
        finds_paths = any(CLASSES[kind.entry.name].finds_paths for kind in rules.types)
        shields = sum(effect.entry.name == "shieldFrom" for effect in rules.effects) * len(rules.types)
        for stack, room, item_bytes in (
            (state.shields, shields, 8),
            (state.pending, slots, 8),
            (state.doomed, most, 8),
            (state.near, most, 8),
            (state.subjects, most, 8),
            (state.chosen, 2 * most, 8),
            (state.agenda, 3 * most + len(rules.collisions), ENTRY_BYTES),
            (state.sorter, max(most, len(self._text) * finds_paths), ENTRY_BYTES),
        ):
            stack.start, stack.room = self.capacity, room
            self.capacity += room * item_bytes
        if finds_paths:
            self._fill_paths()
        if self.capacity >= 2**31:
            raise TooLarge
        self._opening = Buffer(self.capacity)
        self._opening.bytes[: tables.pool] = 0
        tables.opening = self._opening.address
        ctypes.memmove(tables.opening, state.address, STATE_BYTES)
        return State.from_address(tables.opening)

    def _fill_paths(self) -> None:
        rules, level, cells = self._rules, self._level, len(self._text)
        blocked = np.zeros((level.height, level.width), np.uint8)
        obstacles = {number for number in rules.obstacles if not rules.types[number].values["hidden"][0]}
        characters = np.array(list(self._text)).reshape(blocked.shape)
        for character, tile in self._tiles.items():
            for number in obstacles.intersection(tile):
                rows, columns = np.nonzero(characters == character)
                width, height = size_of(rules.types[number], level.block)
                for down, across in np.ndindex(-(-height // level.block), -(-width // level.block)):
                    below, beside = rows + down, columns + across
                    blocked[below.clip(max=level.height - 1), beside.clip(max=level.width - 1)] = BLOCKED
        avatars = [rules.types[number].entry for number in self._seating() if self._counts[number]]
        bits = min(_PATH_BITS, (cells * cells).bit_length())
        paths = Paths(
            blocked=self._table(blocked).items,
            marks=self.capacity,
            sideways=bool(avatars) and len(avatars[0].actions) == 3,
            from_goal=max(level.width, level.height) > LARGEST_EXACT_SIDE,
            known=self._table(np.zeros(1 << bits, np.int32)),
            known_bits=bits,
        )
        self._kept.append(paths)
        self.tables.paths = paths.address
        self.capacity += _aligned(cells)

    def _seating(self) -> list[int]:
        """The types of avatar as GVGAI searches them for players, and then those that it would miss."""
        order = dict.fromkeys([*self._rules.z_order[1:], *range(len(self._rules.types))])
        return [number for number in order if self._facts.avatars >> number & 1]

    def _plan(self) -> Plan:
        numbers, due = self._numbers, []
        runs = {character: bytes(numbers.run(tile)) for character, tile in self._tiles.items()}
        for subject, index in self._rules.timers:
            values = self._rules.effects[index].values
            due += [index, subject, -1 if values["nextExecution"] == -1 else values["timer"]]
        return Plan(
            tiles=self._table(np.frombuffer(b"".join(map(runs.__getitem__, self._text)), dtype_of(Run))),
            seating=numbers.run(self._seating()),
            timers=numbers.run(due),
        )
