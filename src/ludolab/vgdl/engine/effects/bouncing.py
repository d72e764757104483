"""Effects of continuous physics: stopping at walls and bouncing off them."""

import math

from ludolab.core.native import entry, inlined, kernel
from ludolab.vgdl.engine.accessors import member, type_of
from ludolab.vgdl.engine.effects.moving import abut, go_back
from ludolab.vgdl.engine.layout import Rect, Rule, Sprite, State, Tables
from ludolab.vgdl.engine.motion import face, gravity_of, unit
from ludolab.vgdl.engine.rules import DONE, TWICE

_CORNER, _VERTICAL, _HORIZONTAL = range(3)  # the ways to hit something


@inlined
def _between_centres(one: Rect, other: Rect) -> tuple[float, float]:
    return one.x - other.x + (one.width - other.width) / 2, one.y - other.y + (one.height - other.height) / 2


@kernel
def _redirect(game: Tables, sprite: Sprite, x: float, y: float) -> None:
    """Keep only part of an orientation, and as much of the speed."""
    sprite.facing_x, sprite.facing_y = unit(x, y)
    sprite.speed = max(math.sqrt(x * x + y * y) * sprite.speed, gravity_of(sprite, type_of(game, sprite)))


@entry
def wall_stop(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    abut(game, state, first, second)
    across, down = _between_centres(first.rect, second.rect)
    if abs(across) > abs(down):
        _redirect(game, first, 0.0, first.facing_y)
    else:
        _redirect(game, first, first.facing_x, 0.0)
    first.speed *= 1 - rule.drag
    return DONE


@inlined
def _earlier_side(gap_x: int, gap_y: int, sprite: Sprite) -> int:
    """How a sprite hit something, from which of two gaps it closed first."""
    time_x = abs(gap_x / (sprite.facing_x * sprite.speed))
    time_y = abs(gap_y / (sprite.facing_y * sprite.speed))
    return _HORIZONTAL if time_x < time_y else _VERTICAL if time_y < time_x else _CORNER


@inlined
def _gap(velocity: float, start: int, size: int, wall_start: int, wall_size: int) -> int:
    return start - wall_start + (size if velocity > 0 else -wall_size if velocity < 0 else 0)


@kernel
def _obstacle(state: State, sprite: Sprite) -> tuple[int, int, int, int, bool]:
    """The rectangle that stands for all that a sprite overlaps, and whether it is two merged into one."""
    walls = state.subjects
    wall = member(state, walls, 0).rect
    if walls.size == 2:
        other = member(state, walls, 1).rect
        across, down = _between_centres(wall, other)
        if across == 0:
            return wall.x, min(wall.y, other.y), wall.width, 2 * wall.height, True
        if down == 0:
            return min(wall.x, other.x), wall.y, 2 * wall.width, wall.height, True
    least = math.inf
    for index in range(walls.size):
        across, down = _between_centres(member(state, walls, index).last, sprite.last)
        distance = math.sqrt(across * across + down * down)
        if distance < least:
            least, wall = distance, member(state, walls, index).rect
    return wall.x, wall.y, wall.width, wall.height, False


@kernel
def _hit_walls(game: Tables, state: State, sprite: Sprite) -> tuple[int, int]:
    """Send a sprite and all that it hit back where they were. Returns how it hit them, and the outcome."""
    x, y, width, height, merged = _obstacle(state, sprite)
    rect = sprite.rect
    if x <= rect.x and rect.x + rect.width <= x + width:
        side = _VERTICAL
    elif y <= rect.y and rect.y + rect.height <= y + height:
        side = _HORIZONTAL
    else:
        gap_x = _gap(sprite.facing_x * sprite.speed, sprite.last.x, rect.width, x, width)
        gap_y = _gap(sprite.facing_y * sprite.speed, sprite.last.y, rect.height, y, height)
        side = _earlier_side(gap_x, gap_y, sprite)
    go_back(game, state, sprite)
    for index in range(state.subjects.size):
        go_back(game, state, member(state, state.subjects, index))
    return side, DONE | TWICE if merged else DONE


@entry
def wall_bounce(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    side, outcome = _hit_walls(game, state, first)
    x, y = first.facing_x, first.facing_y
    face(first, x if side == _VERTICAL else -x, y if side == _HORIZONTAL else -y)
    first.speed *= 1 - rule.drag
    return outcome


@entry
def wall_reverse(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    side, outcome = _hit_walls(game, state, first)
    _redirect(game, first, first.facing_x if side == _VERTICAL else -first.facing_x, 0.0)
    return outcome


@entry
def bounce_direction(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    """Leave a paddle at an angle that grows with the distance from its middle."""
    last, ball, paddle = first.last, first.rect, second.rect
    gap_x = min(abs(last.x - paddle.x - paddle.width), abs(last.x + ball.width - paddle.x))
    gap_y = min(abs(last.y - paddle.y - paddle.height), abs(last.y + ball.height - paddle.y))
    side = _earlier_side(gap_x, gap_y, first)
    first.speed *= 1 - rule.drag
    if side == _CORNER:
        first.facing_x = -first.facing_x
        return DONE
    across, down = _between_centres(ball, paddle)
    off_centre = across / (0.5 * paddle.width) if side == _VERTICAL else -down / (0.5 * paddle.height)
    angle = min(max(off_centre, -1.0), 1.0) * math.radians(rule.max_bounce_angle_deg)
    if side == _VERTICAL:
        x, y = math.sin(angle), -math.cos(angle) if down < 0 else math.cos(angle)
    else:
        x, y = math.cos(angle) if across > 0 else -math.cos(angle), -math.sin(angle)
    first.facing_x, first.facing_y = unit(x, y)
    return DONE
