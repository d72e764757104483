import sys
import textwrap
from pathlib import Path

import pytest

import ludolab
from ludolab.cli import main

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The reference material (GVGAI's games and traces, the duel's values), which is not ours to ship."""
    if not SHARED.is_dir():
        pytest.skip("needs the reference material in ../shared")
    return SHARED


@pytest.fixture
def write(tmp_path):
    """Write a file into the test's folder, and return its path."""

    def write_file(name, text):
        path = tmp_path / name
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    return write_file


@pytest.fixture
def arcade(write):
    """Build a one-player VGDL game from the lines of its sections, and a level."""

    def build(level, *, sprites=(), mapping=(), rules=(), endings=(), name="tiny"):
        sections = {
            "SpriteSet": sprites,
            "LevelMapping": mapping,
            "InteractionSet": rules,
            "TerminationSet": endings,
        }
        body = "".join(
            f"  {title}\n" + "".join(f"    {line}\n" for line in lines) for title, lines in sections.items()
        )
        write(f"{name}_lvl0.txt", level)
        return ludolab.load(write(f"{name}.txt", f"BasicGame\n{body}"))

    return build


@pytest.fixture
def corridor(arcade):
    """Five steps to the right win; one to the left loses."""
    return arcade(
        "wwwwwwwww\nwpA....gw\nwwwwwwwww".replace(".", " "),
        sprites=["goal > Immovable", "pit > Immovable", "avatar > MovingAvatar"],
        mapping=["g > goal", "p > pit"],
        rules=["avatar wall > stepBack", "goal avatar > killSprite scoreChange=1", "avatar pit > killSprite"],
        endings=["SpriteCounter stype=goal win=True", "SpriteCounter stype=avatar win=False"],
        name="corridor",
    )


@pytest.fixture
def run(capsys, monkeypatch):
    """Run the `ludolab` command in this process: its exit status, standard output and standard error."""

    def run_command(*arguments):
        monkeypatch.setattr(sys, "argv", ["ludolab", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run_command
