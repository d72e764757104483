"""How a game's tables and its states lie in memory.

A state is `State`, a `Roster` for each type, a status byte for each piece of scenery that can die, the
buckets of the grid, and then the pool, which grows. Past the pool's limit lies the scratch of one tick.
Inside a state, one thing names another by its *ref*: its distance in bytes from the state's start.
"""

from typing import Annotated

from ludolab.core.model import Header
from ludolab.core.records import F64, I8, I16, I32, I64, U8, Address, Bool, Record

MAX_SEATS = 2
MAX_COUNTERS = 8
NONE = -1  # no type, and no resource

NIL, UP, LEFT, DOWN, RIGHT, USE = range(6)

DOOMED = 1  # status bits: to be removed at the end of this tick,
DISABLED = 2  # an avatar that was killed, and stays,
GONE = 4  # removed

UPDATING, BEFORE_COLLISIONS = -2, -1  # the values of `State.phase` that precede the collisions' numbers
NEVER = 2**15 - 1  # the number of no collision

AWAKE, ASLEEP, WAKING = range(3)  # see `sleeping`
STIRRED = 1  # as `Sprite.blocker`: no handle is 1
LONGEST_STRIDE = 127  # pixels, as `Sprite.stride_x` holds them


class Run(Record):
    """A list of integers, as a stretch of `Tables.numbers`."""

    start: I32
    length: I32


class Rect(Record):
    x: I32
    y: I32
    width: I32
    height: I32


class Sprite(Record):
    """In the pool, a sprite is followed by the memory of its class, and then by the resources it holds."""

    status: U8  # read it through `status_of`, since scenery keeps its own in the state
    pending: Bool  # it is in `State.pending`
    restless: Bool  # it is in the list that `State.restless` starts
    fresh: Bool  # its first passive move is still to come
    oriented: Bool
    on_ground: Bool
    afloat: Bool  # waterPhysics has replaced its gravity
    seat: I8
    type: I16
    booked: I16  # the earliest collision in which it has a turn, or NEVER
    home: I32  # the ref of its status: for a sprite of the pool, its own ref
    rect: Rect
    last: Rect  # where it was before this tick
    facing_x: F64
    facing_y: F64
    speed: F64
    rotation: F64  # a vehicle's heading, in radians
    lastmove: I32  # ticks since its last step
    serial: I32  # creation order, from 1
    next: I32  # of its type
    previous: I32
    bucket: I32  # the ref of its bucket in the grid; scenery, which is in none, keeps its handle here
    pile: U8  # a bucket keeps its sprites in piles by type. With pile 0 it has no partner, and no bucket.
    on_top: Bool
    sleep: U8
    beside: I32  # from the top of a pile, the top of the next
    below: I32  # in its pile
    link: I32  # the ref of the field or bucket that names it
    next_restless: I32
    contact: I32  # the one sprite that its booked turns concern, 0 for none, or `collisions.SEVERAL`
    age: I16  # updates so far
    ground: I16  # the piles of scenery under it (see `spatial_grid.ground_under`)
    health: I32
    pulled: I32  # the `Rule.memory` bits of the rules that have pulled it in this tick
    blocker: I32  # the handle of what has sent it back, 0 for none, or STIRRED after any other change
    blocked_in: I16  # the collision in which it was sent back,
    stride_x: I8  # and from how far. For a missile that cruises, its last step.
    stride_y: I8


class SpriteType(Record):
    """Fields after `template` are the parameters of that name; each class reads those that it has."""

    bit: I64  # stands for the type in masks. Types share bits past 64, so a mask only narrows a search.
    partners: I64  # a bit for each pile of the pool that it collides with, on either side of a rule
    scenery_partners: I64  # likewise, for the piles of scenery
    sought: I64  # the partners that it searches for before the collisions: those that do not probe
    wall_pile: I32  # the bit of the scenery that sends it back at once (see `analysis.Wall`), or 0
    wall_type: I32
    wall_rule: Address
    stops_early: Bool  # nothing could see it inside that wall, so it need not step in
    always_probes: Bool  # it searches for its partners in every tick, so they need not
    rests: Bool  # it may fall asleep
    inert: Bool  # its update would do nothing but prepare it
    is_scenery: Bool  # the level's sprites of this type are; any made later are in the pool
    scenery_pile: U8  # the `Sprite.pile` of those
    mortal: Bool  # some rule can remove it
    ages: Bool  # its age matters
    steered: Bool  # it points along its rotation
    has_class: Bool  # on its own line or an ancestor's
    is_avatar: Bool
    is_resource: Bool
    walks: Bool  # it feels for the ground
    in_z_order: Bool
    has_edge_rule: Bool
    continuous: Bool
    retargetable: Bool  # updateSpawnType can change what it spawns
    draws_type: Bool  # it spawns one of its types at a time
    exit: I32  # the type that teleportToExit leads to from it, or NONE
    shared_limit: I32  # once it has more sprites than this, they are indexed by place
    last_collision: I32  # of those that it takes part in, or -1
    turn: I32  # its place in the order of updates
    behaviour: Address
    first_scenery: I32  # a handle (see `accessors.sprite_at`), or 0
    accepts: I32  # a bit for each of its `actions`
    actions: Run
    family: Run
    singletons: Run  # it and its ancestors, where marked
    template: Address  # of a new sprite
    cooldown: I32
    time_to_live: I32
    limit_health_points: I32
    is_static: Bool
    only_active: Bool
    stationary: Bool
    rotate_in_place: Bool
    solid: Bool
    hidden: Bool
    is_npc: Bool
    portal: Bool
    mass: F64
    gravity: F64
    friction: F64
    max_speed: F64
    jump_strength: F64
    stypes: Run  # what it spawns, shoots or chases
    prob: F64
    limit: I32
    value: I32
    resource_name: I32
    total: I32
    spawn_cooldown: I32
    spawn_x: F64
    spawn_y: F64
    cons: I32
    fleeing: Bool
    random_target: Bool
    airsteering: Bool
    max_distance: F64
    epsilon: F64
    swerve: F64
    compare_counts: Bool
    stype2: Run
    ammo: Run
    min_ammo: I32
    ammo_cost: I32
    angle_diff: F64
    facing: I32
    ground_speedup_factor: F64
    air_slowdown_factor: F64
    throttle: I32
    fuel: I32
    max_tilt: F64
    strength: F64
    noise_level: F64


class Rule(Record):
    """A line of the InteractionSet. Fields after `delayed` are the parameters of that name."""

    effect: Address
    number: I32  # index into `Game.rules`
    memory: I32  # its own bit, for the few effects that remember something
    needs_second: Bool
    batch: Bool
    pays: Bool  # it changes a score
    counts: Bool  # it changes a counter
    stirs: Bool  # it does more than send its first sprite back
    scores: Annotated[list[F64], MAX_SEATS]
    scores_if_killed: Annotated[list[F64], MAX_SEATS]
    shield: I64  # what shieldFrom raises, less the type of its first sprite
    delayed: I32  # the index of the rule that addTimer schedules
    counter: Run
    counter_else: Run
    timer: I32
    repeating: Bool
    kill_second: Bool
    kill_resource: Bool
    subtract: Bool
    pixel_perfect: Bool
    align: Bool
    orient: Bool
    step_back: Bool
    force_orientation: Bool
    take_orientation: Bool
    of_avatar: Bool
    clamp: Bool
    stype: I32
    stype_to: I32
    stype_other: I32
    stype_count: I32
    estype: I32
    spawn_point: I32
    not_stype: Run
    resource: I32
    held_resource: I32
    limit: I32
    spend: I32
    geq: I32
    leq: I32
    sub_types_num: I32
    value: F64
    prob: F64
    limspeed: F64
    offset: F64
    drag: F64
    max_bounce_angle_deg: F64


class Pairing(Record):
    """A rule between two named types, or between one and the edge of the screen."""

    rule: Address
    first: I32
    second: I32
    firsts: I64  # mask of the family of `first`
    shield: I64  # the shield that stops it


class Termination(Record):
    judge: Address
    number: I32  # index into `Game.rules`
    ending: I32
    counted: Run  # the types whose live sprites it sums
    winners: I32  # a bit for each seat
    limits: Run
    limit: I32
    sub_types_num: I32
    stype: I32  # a ResourceCounter's resource
    min: Bool
    count_score: Bool
    use_counter: Bool
    compare: Bool
    bonus: F64
    tick_bonus: F64


class Bucket(Record):
    """The sprites of the pool whose top left corners lie in one square of the grid."""

    top: I32  # of its first pile
    piles: I32  # a bit for each that it has


class Axis(Record):
    """How the grid of buckets divides one direction. The outermost buckets have no end."""

    scale: I64  # 2**32 / the side of a bucket
    origin: I32  # pixels from the start of the first bucket to the screen
    last: I32  # the index of the last bucket
    reach: I32  # the size of the largest sprite


class Extent(Record):
    """The pixels from `least` to `most`, both included."""

    least: I32
    most: I32


class Table(Record):
    """An array of records or numbers."""

    items: Address
    length: I64


class Tables(Record):
    """A game on one level."""

    players: I32
    counters: I32
    block: I32  # pixels a cell
    columns: I32
    rows: I32
    width: I32  # pixels
    height: I32
    per_block: I64  # 2**32 / block, rounded up
    across: Axis
    down: Axis
    fine_grid: Bool  # a bucket is one cell
    statuses: I32  # refs of the state's parts. The first status is that of all immortal scenery.
    buckets: I32
    pool: I32
    pool_limit: I32
    sprite_bytes: I32  # with memory and resources
    holdings: I32  # where a sprite's resources start
    work_limit: I32
    judge_always_from: I32  # before this tick, only a change in the sprites' numbers can end the game
    collision_words: I32  # 64-bit words in a set of collisions
    types: Table
    rules: Table
    collisions: Table  # of Pairing, in the order in which they run
    edge_rules: Table  # likewise
    terminations: Table
    scenery: Table  # of Sprite, in creation order
    cells: Table  # of 32-bit integers: the index of each cell's first scenery, and then its number
    cell_masks: Table  # of 16 bits: the piles of each cell's scenery
    numbers: Table  # of 32-bit integers
    roles: Table  # of 64-bit words: each type's collisions as first sprite, then as second
    ranks: Table  # of 32-bit integers [type, member]: the member's place in that type's family, or NONE
    acting: Run  # the types that have a behaviour, in the order of their updates
    z_order: Run  # all types, from back to front
    resource_limits: Run
    paths: Address  # of `paths.Paths`, or 0
    fire_timers: Address  # of entries that only some games need
    apply_edge_rules: Address
    wake_near: Address
    strides_x: Extent  # that a sleeper may have
    strides_y: Extent
    opening: Address  # of the state before the first tick
    has_batch_rule: Bool
    reads_clock: Bool
    reads_score: Bool
    nobody: Sprite  # stands for a missing sprite; its type is NONE


class Roster(Record):
    """The sprites of one exact type."""

    first: I32  # of those in the pool, which were all created after its scenery
    last: I32
    count: I32  # with scenery, the doomed and the disabled
    disabled: I32
    founder: I32  # the serial of the first ever created


class Stack(Record):
    """A list in the scratch, so it lasts for one tick at most."""

    start: I32  # a ref
    room: I32
    size: I32


class State(Record):
    header: Header
    scores: Annotated[list[F64], MAX_SEATS]
    avatars: Annotated[list[I32], MAX_SEATS]  # refs, or 0
    counters: Annotated[list[I32], MAX_COUNTERS]
    serial: I32  # of the next sprite
    free: I32  # the first of the pool's vacant slots
    restless: I32  # the first of the sprites that need a look in the next tick even if they stand still
    timers: I32  # the earliest
    unscored: I32  # the `Rule.memory` bits of the collectResource rules that last collected nothing
    shared: Bucket  # the bucket of the sprites that are not indexed by place
    gridded: I32  # the piles that are indexed by place instead
    too_wide: I32  # the piles in which some sprite may stick out of its bucket, to the right
    too_high: I32  # and below
    recount: Bool  # something has changed that a termination may read
    stopped: Bool  # a StopCounter keeps the other counters from ending the game
    # The rest has meaning only during a tick.
    phase: I32  # UPDATING, BEFORE_COLLISIONS, or the number of the collision being run
    work: I32  # sprites updated or looked at, which `Tables.work_limit` bounds
    horizon: I32  # sprites with this serial or a later one sit out the present collision
    turn: I64  # the agenda's present key; while UPDATING, the `SpriteType.turn` in progress
    sleepers: I32  # the piles in which some sprite may be asleep
    undone_by: I32  # the number of the undoAll rule since which nothing has moved, or NONE
    at_edge: I64  # mask of the types that may have a sprite at the edge of the screen
    pending: Stack  # sprites that are yet to look for their neighbours
    doomed: Stack
    near: Stack  # the result of a search for neighbours
    subjects: Stack  # the sprites that a rule is being applied to
    chosen: Stack  # for a behaviour's or an effect's own use
    shields: Stack
    agenda: Stack  # queues (see `queues`)
    sorter: Stack
