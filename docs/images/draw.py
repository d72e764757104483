"""Draws the pictures of games.md and replays.md again: `python docs/images/draw.py`."""

from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

import ludolab
from ludolab.api.loading import bundled_games
from ludolab.arena.replay import moments
from ludolab.report.appearance import BLACK, Look, draw
from ludolab.report.picture import Painter, cell_to_fit, stamp
from ludolab.report.scene import Scene
from ludolab.report.shapes import shapes

LABEL = 30


def contact_sheet(pictures: dict[str, Image.Image], columns: int, width: int, height: int, file: str) -> None:
    rows = -(-len(pictures) // columns)
    sheet = Image.new("RGB", (columns * width, rows * (height + LABEL) + LABEL // 2), BLACK)
    for index, (name, picture) in enumerate(pictures.items()):
        middle, top = index % columns * width + width // 2, index // columns * (height + LABEL) + LABEL // 2
        corner = (middle - picture.width // 2, top + height - picture.height)
        sheet.paste(picture, corner, picture.convert("RGBA"))
        ImageDraw.Draw(sheet).text(
            (middle, top + height + 2), name, "#dfe4ee", ImageFont.load_default(14), "ma"
        )
    sheet.quantize(256, Image.Quantize.FASTOCTREE).save(Path(__file__).with_name(file), optimize=True)


def in_play(name: str) -> Image.Image:
    recording = ludolab.record(ludolab.load(name, level=1), "planner", max_ticks=36).replay.recording
    *_, (state, _) = moments(recording)
    scene = Scene(recording.game)
    return Painter(scene, cell_to_fit(scene, 250, 170)).paint(state)


if __name__ == "__main__":
    games = {name: in_play(name) for name, file in bundled_games().items() if file.suffix == ".txt"}
    contact_sheet(games, 5, 262, 170, "games.png")
    icons = {name: stamp(draw(Look(shape, shape.colour)), 44, 44) for name, shape in shapes().items()}
    contact_sheet(icons, 14, 70, 44, "shapes.png")
