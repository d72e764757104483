"""Hints for syntax errors: the likely cause, and how SGDL writes the same thing."""

import difflib
import re
from collections.abc import Collection

_LONGEST_SEARCHED = 4000  # characters: some of the patterns below are slow on a longer line

# These words open a line only where it cannot be about an attribute, so games may use them as names.
UNRESERVED = {
    "declaration": ("zone", "pile", "on", "always", "secret", "phase", "teams", "payoff", "end", "fog"),
    "member": ("zone", "pile", "on", "always", "secret", "at", "after"),
    "statement": (
        "deal",
        "swap",
        "shuffle",
        "fill",
        "reveal",
        "choose",
        "may",
        "as",
        "next",
        "begin",
        "trigger",
    ),
}

# How each sort of line is written, by the grammar's rule and the line's first word.
_ACTION = "action NAME, or action NAME(TARGET: SELECTION, ...)"
_OPTIONS = "with any of: hidden, seen by owner, seen by team, seen by others, holds N, refilled from ZONE"
_ANYWHERE = {
    "always": "always, and a block of lasting changes",
    "on": "on EVENT, or on any EVENT(NAME, ...), and a block",
    "pile": f"pile NAME, {_OPTIONS}",
    "secret": "secret action NAME(TARGET: SELECTION, ...)",
    "zone": f"zone NAME, {_OPTIONS}",
}
_FORMS = {
    "declaration": {
        **_ANYWHERE,
        "action": _ACTION,
        "after": "after each action",
        "at": "at game start, at turn start, or at turn end",
        "board": "board square 8 by 6, board hex 8 by 6, board rhombus 9 by 9, board hexagon 5, or "
        "board graph; with no board, leave the line out",
        "class": 'class Name, class Name is Parent, or class "Two Words"',
        "define": "define NAME(A, B) = VALUE, or define NAME(A, B) and a block",
        "draw": "draw when CONDITION",
        "end": "end when CONDITION",
        "fog": "fog beyond DISTANCE",
        "legend": "legend, and a block",
        "limit": "limit 50 turns, or limit 50 turns, highest score wins",
        "lose": "lose when CONDITION",
        "map": "map, and its rows indented",
        "material": "material 2 of A, B, C, or material A, B or C, D",
        "payoff": "payoff VALUE, or payoff VALUE, zero sum",
        "phase": "phase NAME, or phase NAME, all at once",
        "player": "player, and a block of what every player has",
        "players": "players 2, players 2..4, or players 2, first by chance",
        "score": "score VALUE",
        "stats": "stats, or stats of Parent, and its rows indented",
        "table": "table NAME, and its rows indented",
        "teams": "teams 1, 3 against 2, 4, or teams by VALUE",
        "terrain": "terrain Name, or terrain Name is Parent",
        "turn": "turn one action, turn each piece once, turn all at once, or turn while CONDITION",
        "win": "win when CONDITION",
    },
    "member": {
        **_ANYWHERE,
        "action": _ACTION,
        "after": "after each action",
        "at": "at turn start, at turn end or, in a phase, at phase start",
        "look": 'look "#3f83f0" SHAPE',
        "remove": "remove when CONDITION",
    },
    "statement": {
        "again": "again",
        "as": "as PLAYER, and a block",
        "at": "at once",
        "begin": "begin PHASE",
        "change": "change X to CLASS",
        "choose": "choose NAME: SELECTION",
        "create": "create CLASS at cell(COLUMN, ROW) for PLAYER, or create CLASS in ZONE",
        "deal": "deal 2 from ZONE to ZONE",
        "do": "do HELPER(VALUE, ...)",
        "draw": "draw, which ends the game in a tie",
        "else": "else, or else if CONDITION",
        "end": "end turn, or end game",
        "fill": "fill ZONE with CLASS, or fill ZONE with 7 of CLASS, 3 of CLASS",
        "for": "for each NAME: SELECTION",
        "if": "if CONDITION, and a block",
        "let": "let NAME = VALUE",
        "lose": "lose, which is said of `player`",
        "may": "may choose NAME: SELECTION",
        "move": "move PIECE to CELL, move PIECE to ZONE, move PIECE under PILE, or move PIECE into play",
        "naive": "naive when CONDITION",
        "next": "next player is PLAYER",
        "remove": "remove PIECE",
        "repeat": "repeat 3 times",
        "require": "require CONDITION",
        "reveal": "reveal X, reveal X to PLAYER, or reveal TEST for each SELECTION",
        "shuffle": "shuffle PILE",
        "swap": "swap ZONE with ZONE",
        "trigger": "trigger EVENT(PIECE, VALUE, ...)",
        "when": "when CONDITION",
        "win": "win, which is said of `player`",
    },
}
_HOMES = {"declaration": "at the top level", "member": "in a class", "statement": "in an action or a trigger"}
_ROWS = {
    "legend_entry": 'A legend\'s line reads: "x" = Knight for 1.',
    "link": "A line of a graph reads: Rome - Paris at (2, 1) - London.",
    "heading": "Headings are names, with only spaces between them.",
    "row": "A row is a class and then its values, with only spaces between them.",
}
_VALUE = "An attribute starts as a plain number, true or false, as in: health = 5 in 1..9."
_SELECTION = "A selection reads: foe: enemy Unit next to self where CONDITION."

# Syntax from other languages. The first pattern that is found in the line gives the hint.
_FOREIGN_SYNTAX = {
    r"^(//|--|/\*)|\s//\s*[^\W\d]+\s+\w": "A comment starts with '#'.",
    r"^```": "Leave out the Markdown fence.",
    r"^(game|name|title)\b\W+\w[\w ]*\W*$": "A game is named after its file. Describe it in a comment.",
    r"^(elif|elsif|elseif)\b": "Write 'else if'.",
    r"^(while|until|loop)\b": "Loops are bounded: write 'repeat 20 times' with an 'if' inside.",
    r"^return\b": "A helper with a value is one line: define NAME(A) = VALUE.",
    r"^(break|continue)$": "Leave this out, and put what may be skipped under an 'if'.",
    r"^pass$": "Leave this out: a class or an action may be empty.",
    r"^class \w+( extends |\(\w+\)|: *[A-Z])": "Write: class Name is Parent.",
    r"^(def|function)\b": "A helper begins with 'define'.",
    r"^(set|var|const)\s": "Write just NAME = VALUE.",
    r"^game over when\b": "A game ends by 'win when', 'lose when', 'draw when', 'end when' or 'limit'.",
    r"^draw( (?!when\b)|\()": "'draw' by itself ends the game in a tie. To take cards, write: "
    "deal 2 from deck to hand.",
    r"^(deck|hand|stack) \w": "Declare a 'pile', which keeps its order, or a 'zone': pile deck, hidden.",
    r"^(destroy|kill|delete|capture)\s": "Write: remove PIECE.",
    r"^(spawn|place|put|add)\s": "Write: create CLASS at CELL.",
    r"^(setup\b|on (game |turn )?(start|end)\b)": "Rules run 'at game start', 'at turn start', 'at turn end' "
    "or 'after each action'.",
    r"\bwins\b(?<!score wins)": "'win' and 'win when' are said of `player`. For a rival, use 'lose'.",
    r"\b(sum|min|max|all)\((?!.* for each ).*\b(own|enemy|for)\s": "Write: sum(health for each own Unit).",
    r"(\bfor( each)?|^action \w+\()\s*\w+ in (?!row|column)": "An item is named with a colon: n: 1..6.",
    r"\b\d*d\d+\b|\brandom\(\)": "A die is random(1..6), and odds are chance(25%).",
    r"\d%\d": "The remainder is 'mod'.",
    r"\blen\(": "Write count(...).",
    r"\bis (not )?(none|null|player|opponent|self|\d)": "Compare with '==' or '!='.",
    r"\bis (not )?empty|\bempty cell": "Write empty(CELL), as in: spot: cell where empty(spot).",
    r"\badjacent\b": "Write 'next to'.",
    r"\bthen\b|^if .*:\s*\S[^)]*$": "What follows an 'if' goes on the next line, indented.",
    r"=\s*\[": "There are no lists. Keep such values on pieces or cells, and select them.",
    r"\+\+|\w--": "Write '+= 1' or '-= 1'.",
    r"//|/=": "To divide a whole number, write: x = floor(x / 2).",
    r"\*\*|\^": "There are no powers: multiply.",
    r"\?": "A choice reads: A if CONDITION else B.",
    r"=>|=<|<>|[≤≥≠]": "The comparisons are == != < <= > >=.",
    r"[<>]=? *\w+ *[<>]": "Comparisons do not chain. Write: x in 1..3.",
    r"^\w+ *= *-?\d+,\d+%?$": "Write a decimal point, and not a comma.",
    r"(?<![\w.)])\.\d": "Write a 0 before the point.",
    r"^[A-Z][a-z']* .* .*[.:!]$": "If this is prose, make it a comment with '#'.",
    r":$": "A line that opens a block takes no colon.",
}
_SYMBOLS = {
    "=": "Compare with '=='.",
    "==": "Set a value with '='.",
    "&": "Write 'and'.",
    "|": "Write 'or'.",
    "!": "Write 'not'.",
    "%": "The remainder is 'mod'.",
    ";": "Put each statement on a line of its own.",
    "{": "Blocks are made by indenting.",
    "}": "Blocks are made by indenting.",
    "−": "This is a typeset minus. Write '-'.",
    "–": "This is a dash. Write '-'.",
    "“": 'Write plain quotes: ".',
}
_OTHER_WORDS = {  # from other languages, for names that mean nothing here
    r"null|nil|None|nobody": "Write 'none'.",
    r"enemy|other": "The next player is 'opponent'. To test an owner, write: X is enemy.",
    r"me|current_player": "The player whom a rule is about is 'player'.",
    r"this": "The acting piece is 'self'.",
    r"player_?\d": "Write player(1).",
    r"[xy]|col|position": "A place has a 'column' and a 'row', and a piece has a 'cell'.",
    r"roll|dice|die|rand|randint|d\d+": "A die is random(1..6).",
    r"empty|is_empty": "Write empty(CELL).",
    r"Cell|Piece|Player": "Write it in lower case.",
    r"[a-z]\d\d?": "Write a cell as cell(COLUMN, ROW).",
}


def on_name(name: str) -> str:
    """What SGDL has in place of a name that other languages use, if it is one."""
    return next((words for pattern, words in _OTHER_WORDS.items() if re.fullmatch(pattern, name)), "")


def stray_first_word(line: str, start: str) -> str | None:
    """The first word, if the line can be neither one that a keyword opens nor one about an attribute."""
    first = re.match(r'([^\W\d]\w*)(\s+(?!in\b)[\w"]|:|$)', line)
    return first[1] if first and start in _FORMS and first[1] not in _FORMS[start] else None


def hint(line: str, start: str, found: str, expected: Collection[str]) -> str:
    """For a line, without its indentation, that broke the grammar's rule `start` at the text `found`."""
    if start in _ROWS:
        return _ROWS[start]
    line = line[:_LONGEST_SEARCHED]
    forms, first = _FORMS[start], re.split(r"\W", line)[0]
    if is_name := first in forms and re.match(r"\w+(\s*[-+*]?=|\(.*\)\.)", line):
        forms = {word: form for word, form in forms.items() if word not in UNRESERVED[start]}
    if is_name and first in forms:
        return f"'{first}' is a word of the language: choose another name, or write: {forms[first]}."
    if correction := next(
        (words for pattern, words in _FOREIGN_SYNTAX.items() if re.search(pattern, line)), None
    ):
        return correction
    if stray_first_word(line, start):
        return _on_first_word(line, first, start)
    if start != "statement" and first[:1].isupper():
        return "Only classes start with a capital."
    if found.isalpha() and (close := _nearest(f"'{found}'", expected)):
        return f"Did you mean {close}?"
    if found in _SYMBOLS:
        return _SYMBOLS[found]
    if first in forms:
        selects = first in ("action", "for") and "'where'" in expected
        return f"{_expecting(expected)}{_SELECTION if selects else f'Write: {forms[first]}.'}"
    if start != "statement":
        return _VALUE if first else _openings(start)
    if re.fullmatch(r"\w+\(.*\)", line):
        return f"To run a helper, write: do {line}"
    return _expecting(expected).strip() or "A change reads: NAME = VALUE, with '=', '+=', '-=' or '*='."


def _on_first_word(line: str, first: str, start: str) -> str:
    forms = _FORMS[start]
    if homes := [words for rule, words in _HOMES.items() if first in _FORMS[rule]]:
        return f"It belongs {' or '.join(homes)}: check its indentation."
    if close := _nearest(first, forms):
        return f"Did you mean '{close}'?"
    if start == "statement" and line == first:
        return f"To run a helper, write: do {line}"
    return _openings(start)


def _openings(start: str) -> str:
    return f"Write NAME = VALUE, or begin with one of: {', '.join(sorted(_FORMS[start]))}."


def _nearest(word: str, choices: Collection[str]) -> str | None:
    return next(iter(difflib.get_close_matches(word.lower(), choices, n=1, cutoff=0.8)), None)


def _expecting(expected: Collection[str]) -> str:
    if {"a name", "a number"} <= set(expected):
        return "Expected a value. "
    return f"Expected {' or '.join(expected)}. " if 0 < len(expected) <= 4 else ""
