"""Reads a level's text into a grid of characters, and checks it against the game."""

import re
from collections import Counter
from typing import NamedTuple

from ludolab.core.diagnostics import has_errors
from ludolab.core.files import Text
from ludolab.vgdl import dialects
from ludolab.vgdl.description import Description, span_of, word
from ludolab.vgdl.reporter import WordReporter
from ludolab.vgdl.ruleset import AVATAR, RuleSet
from ludolab.vgdl.suggestions import sprite_hint

MAX_SIDE = 1000  # cells
_MOST_UNMAPPED = 20  # characters reported for a level
_SCREEN = 800  # pixels into which GVGAI fits a level
_TITLE = re.compile(r"\W*+level[ _]?\d*+\b", re.IGNORECASE)

_Rows = list[tuple[int, str]]  # each with its line number


class Level(NamedTuple):
    rows: tuple[str, ...]  # equally long; a character that the rule set does not map is an empty cell
    block: int  # pixels a cell
    lines: tuple[int, ...]  # where each row stands in its file

    @property
    def width(self) -> int:
        return len(self.rows[0])

    @property
    def height(self) -> int:
        return len(self.rows)

    def sprite_counts(self, rules: RuleSet) -> Counter[int]:
        """How many sprites of each type it asks for."""
        cells = "".join(self.rows)
        counts: Counter[int] = Counter()
        for character, type_ids in rules.symbols.items():
            if found := cells.count(character):
                for type_id in type_ids:
                    counts[type_id] += found
        return counts

    def find(self, character: str) -> str:
        """A character as the word at its first place in the file."""
        line, row = next(
            (line, row) for line, row in zip(self.lines, self.rows, strict=True) if character in row
        )
        return word(character, line, row.index(character) + 1)


def read_level(text: Text, rules: RuleSet, reporter: WordReporter) -> Level | None:
    """As in GVGAI, the first row sets the width, and an empty line after it is a row."""
    python = dialects.named(rules.dialect).python
    numbered = _without_wrapping(
        list(enumerate(text.content.removesuffix("\n").split("\n"), 1)), rules, reporter
    )
    first = next((index for index, (_, row) in enumerate(numbered) if row), None)
    if first is None or not any(row.strip() for _, row in numbered):
        reporter.refuse(
            word("", 1, 1), "this level is empty", "Draw it with the characters of the LevelMapping."
        )
        return None
    if (heading := numbered[first][1].strip()) == "LevelMapping":  # as GVGAI's level generators write
        hint = "Move its mapping into the game, and keep only the rows after 'LevelDescription'."
        reporter.refuse(word(heading, first + 1, 1), "a level cannot have a LevelMapping of its own", hint)
        return None
    numbered = [(line, row) for line, row in numbered[first:] if row or not python]
    width = max(len(row) for _, row in numbered) if python else len(numbered[0][1])
    if max(width, len(numbered)) > MAX_SIDE:
        reporter.refuse(word("", first + 1, 1), f"a level may be at most {MAX_SIDE} cells wide and high")
        return None
    _warn_of_rows(numbered, width, reporter)
    rows = tuple(row[:width].ljust(width) for _, row in numbered)
    level = Level(rows, _block(rules, width, len(rows)), tuple(line for line, _ in numbered))
    _warn_of_margins(level, numbered[-1][1], rules, reporter)
    return level


def _without_wrapping(numbered: _Rows, rules: RuleSet, reporter: WordReporter) -> _Rows:
    """Drop a Markdown fence and refuse a title. Either would set the width, and cut the level short."""
    if "`" not in rules.symbols:
        numbered = [(line, row) for line, row in numbered if not row.startswith("```")]
    line, first = next(((line, row) for line, row in numbered if row), (0, ""))
    if _TITLE.match(first) and set(first) - {*rules.symbols, " "}:
        reporter.mistake(word(first, line, 1), "this title is read as a row of the level", "Delete the line.")
        return numbered if reporter.lenient else [row for row in numbered if row[0] != line]
    return numbered


def _warn_of_rows(numbered: _Rows, width: int, reporter: WordReporter) -> None:
    first_line, first = numbered[0]
    walled = set(first) == {"w"}
    for line, row in numbered:
        if cut := row[width:].rstrip():
            message = f"this row is longer than the first, which has {width} cells, so its end is cut off"
            reporter.warn(word(cut, line, width + 1), message, "Make all rows equally long.")
        elif walled and len(row) < width and row.endswith("w"):
            message = f"this row is shorter than the first, which has {width} cells, so the wall has a gap"
            reporter.warn(word("w", line, len(row)), message, "Make all rows equally long.")
    if first.startswith("w w w") and not any(row[1::2].strip() for _, row in numbered):
        message = "every second column of this level is empty, because each space is a cell"
        reporter.warn(word(" ", first_line, 2), message, "Write the characters with no spaces between.")


def _block(rules: RuleSet, width: int, height: int) -> int:
    return rules.square_size or max(2, _SCREEN // max(width, height, 1))


def _warn_of_margins(level: Level, last_line: str, rules: RuleSet, reporter: WordReporter) -> None:
    """Stray blanks after a level move the edge of the screen, and can change the size of a cell."""
    drawn = [row.rstrip() for row in level.rows]
    while drawn and not drawn[-1]:
        drawn.pop()
    width, height = max(map(len, drawn), default=0), len(drawn)
    if not rules.edges and _block(rules, width, height) == level.block:
        return
    if height < level.height and len(last_line) < level.width:
        message = "as in GVGAI, the blank lines from here on are rows of the level"
        reporter.warn(word("", level.lines[height], 1), message, "Delete them, or fill them with spaces.")
    if width < level.width and all(len(row) == width for row in drawn):
        message = "as in GVGAI, the spaces at the end of this row widen the level"
        reporter.warn(word(level.rows[0][width:], level.lines[0], width + 1), message, "Delete them.")


def check_level(
    level: Level, game: Description, rules: RuleSet, reporter: WordReporter, in_game: WordReporter
) -> None:
    """Report any mismatch between a level and its game, in the file where it can be corrected."""
    used = set("".join(level.rows))
    for character in sorted(used - rules.symbols.keys() - {" "})[:_MOST_UNMAPPED]:
        if character == "#":
            _refuse_hash(level, reporter, in_game)
        else:
            message = f"{character!r} is not in the LevelMapping, so its cells are empty"
            hint = f"Add a line '{character} > sprite', or use a space."
            reporter.warn(level.find(character), message, hint if character.strip() else "Use a space.")
    declared = {kind.name for kind in rules.types}
    for character, names in dict(game.symbols).items():
        for name in names:
            if character in used and name not in declared:
                message = f"'{character}' stands for '{name}', which is not declared"
                reporter.mistake(level.find(character), message, sprite_hint(name, sorted(declared)))

    _check_avatars(level, rules, reporter, in_game)
    _warn_of_slow_sprites(level, rules, in_game)


def _check_avatars(level: Level, rules: RuleSet, reporter: WordReporter, in_game: WordReporter) -> None:
    sprite_counts = level.sprite_counts(rules)
    avatars = sum(
        count for type_id, count in sprite_counts.items() if rules.types[type_id].entry.role == "avatar"
    )
    start = word(level.rows[0], level.lines[0], 1)
    if avatars < rules.players and not has_errors(in_game.diagnostics):
        keys = [
            key
            for key, made in rules.symbols.items()
            if any(rules.types[n].entry.role == "avatar" for n in made)
        ]
        hint = f"Place '{keys[-1]}' in it." if keys else "Map a character to a sprite of an avatar class."
        reporter.mistake(start, f"this level has {avatars} avatar(s) for {rules.players} player(s)", hint)
    elif avatars > rules.players:
        message = (
            f"this level has {avatars} avatars for {rules.players} player(s), so the later ones are left out"
        )
        reporter.warn(start, message, "Remove them, or put no_players=2 on the game line.")
    elif AVATAR in sprite_counts and not span_of(rules.types[AVATAR].written.name).line:
        mapped = {n for made in rules.symbols.values() for n in made}
        own = [n for n, kind in enumerate(rules.types) if kind.entry.role == "avatar" and n != AVATAR]
        if own and mapped.isdisjoint(own):
            name = rules.types[own[-1]].written.name
            message = f"no level places '{name}': the player gets the built-in sprite 'avatar' instead"
            in_game.warn(name, message, f"Add 'A > {name}' to the LevelMapping.")


def _warn_of_slow_sprites(level: Level, rules: RuleSet, in_game: WordReporter) -> None:
    for kind in rules.types:
        if kind.values["physicstype"] == "GRID" and 0 < kind.values["speed"] * level.block < 1:
            message = (
                f"'{kind.name}' never moves: its speed is under one pixel, in cells of {level.block} pixels"
            )
            in_game.warn(
                kind.written.name,
                message,
                "Raise its speed and cooldown, or set square_size on the game line.",
            )


def _refuse_hash(level: Level, reporter: WordReporter, in_game: WordReporter) -> None:
    hint = "Use another character, such as 'w' for walls, in the level and in the LevelMapping."
    message = "'#' cannot be a level character, because it starts a comment in the game"
    for number, line in enumerate(in_game.lines, 1):
        if re.match(r"\s*#\s*>", line):
            message += f" (line {number})"
            attempt = word("#", number, line.index("#") + 1)
            in_game.mistake(attempt, "this line is a comment, so it does not map '#'", hint)
            break
    reporter.mistake(level.find("#"), message, hint)
