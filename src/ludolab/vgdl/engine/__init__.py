"""The VGDL engine: compiled once, and driven by tables that each game fills.

A tick costs in proportion to what moves or touches, and still keeps GVGAI's order of events:

- Sprites of the level that nothing can move or alter are *scenery*. They live in the game's tables, and a
  state holds one byte for each that can die. All other sprites live in the state's *pool* (`layout`).
- Only types with a behaviour are visited (`tick`).
- A sprite looks for neighbours only after it has moved or appeared, or while it touches something. Each
  contact books a turn on an agenda that is ordered as GVGAI's nested loops are (`collisions`).
- A sprite that has walked into a wall goes back without a turn, if no earlier rule could tell (`analysis`).
- Of two partners, the one that is fewer may do the looking for both (`collision_plan`).
- A missile that is only ever sent back sleeps until something comes near it (`sleeping`).
- Behaviours and effects are called by address, so a game compiles only those that it uses.
"""
