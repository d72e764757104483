"""Who wins: by seat, and by material."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ludolab.core.game import Game, Result
from ludolab.measures.estimates import ERROR_RATE, Estimate, highest_proportion, proportion

Material = tuple[str, ...]


def by_seat(episodes: pl.DataFrame, column: str) -> pl.DataFrame:
    """The columns `column_0`, `column_1` and so on."""
    return episodes.select(rf"^{column}_\d$")


def has_result(episodes: pl.DataFrame, result: Result) -> NDArray[np.bool_]:
    """[episode, seat]."""
    return by_seat(episodes, "result").select(pl.all() == result.value).to_numpy()


def win_shares(episodes: pl.DataFrame) -> NDArray[np.float64]:
    """[episode, seat]: one point an episode, split among the seats with the best result."""
    rank = has_result(episodes, Result.WIN).astype(int) - has_result(episodes, Result.LOSS)
    best = rank == rank.max(axis=1, keepdims=True)
    shares: NDArray[np.float64] = best / best.sum(axis=1, keepdims=True)
    return shares


def teams(game: Game) -> list[list[int]]:
    """The seats of each side."""
    sides: dict[int, list[int]] = {}
    for seat in range(game.players):
        sides.setdefault(game.type.teams[seat] or -seat, []).append(seat)
    return list(sides.values())


def has_rivals(game: Game) -> bool:
    """False for a game with one player, and for a co-operative one."""
    return len(teams(game)) > 1


def side_shares(game: Game, episodes: pl.DataFrame) -> NDArray[np.float64]:
    """[episode, seat]: the share of the win that went to the seat's side. With no rivals, 1 for a win."""
    if not has_rivals(game):
        return has_result(episodes, Result.WIN).astype(float)
    shares = win_shares(episodes)
    for side in teams(game):
        shares[:, side] = shares[:, side].sum(axis=1, keepdims=True)
    return shares


def team_shares(episodes: pl.DataFrame) -> NDArray[np.float64]:
    """[episode, seat]: the share of the win that went to the seat's team, by the columns `team_N`."""
    dealt, is_best = by_seat(episodes, "team").to_numpy(), win_shares(episodes) > 0
    are_allies = dealt[:, :, None] == dealt[:, None, :]
    best_teams = (is_best / are_allies.sum(axis=2)).sum(axis=1, keepdims=True)
    return np.asarray(is_best / best_teams)


def seat_advantage(episodes: pl.DataFrame, error_rate: float = ERROR_RATE) -> Estimate:
    """How far the best seat's share of wins lies above an even share."""
    shares = win_shares(episodes)
    return highest_proportion(list(shares.T), error_rate).scaled(1, -1 / shares.shape[1]).clipped(0, 1)


def material_shares(episodes: pl.DataFrame, count: int) -> list[NDArray[np.float64]]:
    """For each material, the shares that it won when no other seat fielded it too."""
    if not count:
        return []
    materials, shares = by_seat(episodes, "material").to_numpy(), win_shares(episodes)
    alone = (materials[:, :, None] == materials[:, None, :]).sum(axis=2) == 1
    return [shares[alone & (materials == material)] for material in range(count)]


def class_shares(episodes: pl.DataFrame, materials: Sequence[Material], name: str) -> NDArray[np.float64]:
    """For each episode, the share won by the one seat that fielded a class: NaN unless just one did."""
    fielded = np.array([name in material for material in materials])[by_seat(episodes, "material").to_numpy()]
    return np.where(fielded.sum(axis=1) == 1, (win_shares(episodes) * fielded).sum(axis=1), np.nan)


def matchup_matrix(
    episodes: pl.DataFrame, count: int, statistic: Callable[[NDArray[np.float64]], Estimate] = proportion
) -> list[list[Estimate]]:
    """[row][column]: the row material's share of wins against the column's, over both seats."""
    materials, shares = by_seat(episodes, "material").to_numpy(), win_shares(episodes)
    pairs = (materials * count + materials[:, ::-1]).ravel()
    order = np.argsort(pairs, kind="stable")
    cells = np.split(shares.ravel()[order], np.searchsorted(pairs[order], np.arange(1, count * count)))
    return [
        [statistic(cells[row * count + column] if row != column else np.empty(0)) for column in range(count)]
        for row in range(count)
    ]


def mixed_battles(materials: Sequence[Material], players: int) -> list[tuple[int, int]]:
    """Mahlmann et al.'s battles: the material with every class against each with one, from both seats."""
    if players != 2:
        return []
    classes = {name for material in materials for name in material}
    mixed = [index for index, material in enumerate(materials) if len(classes) > 1 and {*material} == classes]
    pure = [index for index, material in enumerate(materials) if len({*material}) == 1]
    return [battle for one in mixed[:1] for other in pure for battle in ((one, other), (other, one))]


def mixed_armies(materials: Sequence[Material], players: int) -> tuple[int, int] | None:
    """The mixed army in both seats, in a game that has `mixed_battles`."""
    battles = mixed_battles(materials, players)
    return (battles[0][0], battles[0][0]) if battles else None


def mixed_wins(episodes: pl.DataFrame, battles: Sequence[tuple[int, int]]) -> list[NDArray[np.bool_]]:
    """For each of `mixed_battles`, whether the mixed army won each trial. A draw is not a win."""
    materials, won = by_seat(episodes, "material").to_numpy(), has_result(episodes, Result.WIN)
    mixed = battles[0][0]
    return [won[(materials == battle).all(axis=1), battle.index(mixed)] for battle in battles]
