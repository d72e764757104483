"""Columns of words in a list of cards: each card's type, its keywords, and values such as its colour."""

import re
from collections.abc import Iterator, Mapping

from ludolab.core.diagnostics import UsageError, suggest
from ludolab.sgdl import tree
from ludolab.sheets.headings import identifier
from ludolab.sheets.numbers import BLANKS
from ludolab.sheets.tables import Table

OPTIONS = ("types", "keywords", "values")
_PART = re.compile(r'[^,;/|."]+')
_KEYWORD = re.compile(r"(?P<word>.*?)[\s:(]*(?P<amount>[-+]?[0-9]{1,9})?\)?")


def _cells(table: Table, heading: str) -> Iterator[tuple[str, int, str]]:
    """Each class whose cell in a column is not blank, with the column and the text."""
    if (column := table.column_called(heading)) is None:
        raise UsageError(f"there is no column '{heading}'. {suggest(heading, table.headings.values())}")
    if column == table.key:
        raise UsageError(f"the sheet needs a column of names besides '{heading}'. Give it the heading Name.")
    for name, row in table.rows.items():
        if (text := table.text(row.get(column))) and text.lower() not in BLANKS:
            yield name, column, text


def types(table: Table, heading: str, classes: Mapping[str, str]) -> dict[str, str]:
    """Each card's parent class. `classes` has those that the rules declare, by their names in lower case."""
    found = {}
    for name, column, text in _cells(table, heading):
        if text.lower() in classes:
            found[name] = classes[text.lower()]
        else:
            hint = f"Declare a class of that name. {suggest(text, classes.values())}".strip()
            table.mistake(name, column, f"the rules have no class for the type {text!r}", hint)
    return found


def rewritten(text: str, amounts: Mapping[str, object]) -> str:
    """A cell of keywords in which some have new numbers, which are given by attribute."""

    def rewrite(part: re.Match[str]) -> str:
        match = _KEYWORD.fullmatch(part[0].rstrip())
        if not match or not match["amount"] or (name := identifier(match["word"])) not in amounts:
            return part[0]
        return f"{part[0][: match.start('amount')]}{amounts[name]}{part[0][match.end('amount') :]}"

    return _PART.sub(rewrite, text)


def values(table: Table, heading: str, words: Mapping[str, str]) -> dict[str, tree.Literal]:
    """By card: one of the words that `each of` lists, which are given by their names in lower case."""
    found = {}
    for name, column, text in _cells(table, heading):
        if text.lower() in words:
            found[name] = tree.Literal(0, word=words[text.lower()])
        else:
            hint = f"List it after 'each of'. {suggest(text, words.values())}".strip()
            table.mistake(name, column, f"the rules have no value called {text!r}", hint)
    return found


def keywords(table: Table, heading: str, attributes: Mapping[str, str]) -> dict[str, dict[str, tree.Literal]]:
    """By attribute and then by card: true for a keyword such as "Taunt", and 2 for one such as "Armour 2"."""
    found: dict[str, dict[str, tree.Literal]] = {}
    for name, column, text in _cells(table, heading):
        for part in filter(None, map(str.strip, _PART.findall(text))):
            match = _KEYWORD.fullmatch(part)
            if match and (attribute := attributes.get(identifier(match["word"]))):
                value = int(match["amount"]) if match["amount"] else True
                found.setdefault(attribute, {})[name] = tree.Literal(value)
            else:
                hint = (
                    f"Give the cards an attribute of that name. {suggest(part.lower(), attributes)}".strip()
                )
                table.mistake(name, column, f"the rules do not use the keyword {part!r}", hint)
    return found
