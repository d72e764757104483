"""What it costs to draw an episode, on a bundled level and on ever larger ones. CPU time, one core."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ludolab
from ludolab.arena.replay import make_replay, moments
from ludolab.core.game import Game
from ludolab.report.gif import gif
from ludolab.report.picture import Painter
from ludolab.report.replay_player import replay_player
from ludolab.report.scene import Scene
from ludolab.report.text import text_table

TICKS = 300
OBSERVATION_CELL = 8  # pixels


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    began = time.process_time()
    result = work()
    return time.process_time() - began, result


def pasture(side: int, folder: Path) -> Game:
    """A square field with a sheep on every tenth cell of every tenth row."""
    rows = [("." * 9 + ("s" if row % 10 == 5 else ".")) * (side // 10) for row in range(side)]
    rows[0] = "AF" + rows[0][2:]
    (level := folder / f"{side}.txt").write_text("\n".join(rows))
    return ludolab.load("shepherd", level=level)


def measure(label: str, game: Game) -> list[str]:
    recording = ludolab.record(game, "random", max_ticks=TICKS).replay.recording
    painter = Painter(Scene(recording.game), OBSERVATION_CELL)
    painting, frames = timed(lambda: sum(bool(painter.paint(state)) for state, _ in moments(recording)))
    row = [label, str(frames), f"{frames / painting:,.0f}"]
    for make in (lambda r: make_replay(r).text(), replay_player, gif):
        seconds, made = timed(lambda make=make: make(recording))
        row.append(f"{seconds:.2f} s, {len(made) / 1000:,.0f} kB")
    return row


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        games = {"space-invaders": ludolab.load("space-invaders")}
        games |= {f"{side} x {side}": pasture(side, Path(folder)) for side in (20, 60, 200)}
    rows = [measure(label, game) for label, game in games.items()]
    print(text_table(["level", "frames", "pictures/s", "replay file", "page player", "GIF"], rows))


if __name__ == "__main__":
    main()
