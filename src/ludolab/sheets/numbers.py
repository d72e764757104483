"""Numbers as people type them into sheets."""

import re
from collections.abc import Iterable
from decimal import Decimal

from ludolab.sgdl.tree import Literal, Number

BLANKS = ("-", "–", "—", "n/a", "na", "none", "null")
_FLAGS = {"true": True, "yes": True, "y": True, "x": True, "false": False, "no": False, "n": False}
_DIGITS = r"[-+−]?(?:\d[\d.,'\s]*\d|\d|[.,]\d+)(?:e[-+]?\d{1,2})?"
_NUMBER = re.compile(rf"'?[$€£¥x×]?\s*({_DIGITS})\s*(?:(%)|[$€£¥x×])?", re.IGNORECASE)
_EITHER_WAY = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")


def looks_numeric(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark of the first number that can be read in only one way."""
    for number in filter(None, map(_NUMBER.fullmatch, texts)):
        if not _EITHER_WAY.fullmatch(number[1]) and (mark := _own_mark(number[1])):
            return mark
    return None


def _own_mark(digits: str) -> str | None:
    marks = re.findall("[.,]", digits)
    return marks[-1] if marks and marks.count(marks[-1]) == 1 else None


def parse(text: str, mark: str | None) -> Literal:
    """Raises `ValueError`, with the reason."""
    if text.lower() in _FLAGS:
        return Literal(_FLAGS[text.lower()])
    if not (number := _NUMBER.fullmatch(text)):
        raise ValueError(f"{text!r} is not a number")
    digits = number[1].replace("−", "-")
    if not _EITHER_WAY.fullmatch(digits):
        mark = _own_mark(digits)
    elif mark is None:
        raise ValueError(f"{text!r} could be about {digits[:-4]} or about {digits[:-4]} thousand")
    whole, _, fraction = digits.rpartition(mark) if mark and mark in digits else (digits, "", "")
    first, *groups = re.split(r"[.,'\s]", whole)
    if any(len(group) != 3 for group in groups) or re.search(r"['\s]", fraction):
        raise ValueError(f"{text!r} is not a number")
    exact = Decimal("".join([first, *groups, "." * bool(fraction), fraction]))
    return literal(float(exact / 100 if number[2] else exact), bool(number[2]))


def average(text: str) -> float | None:
    """Of dice such as `2d6+1`, or of a span such as `3-5`."""
    if dice := re.fullmatch(r"(\d{0,3})d(\d{1,3})([-+]\d{1,3})?", text.lower().replace(" ", "")):
        return int(dice[1] or 1) * (int(dice[2]) + 1) / 2 + int(dice[3] or 0)
    span = re.fullmatch(r"(\d{1,9}) *[-–] *(\d{1,9})", text)
    return (int(span[1]) + int(span[2])) / 2 if span else None


def literal(value: Number, percent: bool = False) -> Literal:
    """A sheet does not tell 9.0 from 9, and its arithmetic leaves dust in the last digits."""
    if isinstance(value, bool):
        return Literal(value)
    clean = float(f"{value:.12g}")
    return Literal(int(clean) if clean.is_integer() and not percent else clean, percent)


def rewritten(text: str, value: Number, mark: str) -> str:
    """A cell's text with a new value, in the old one's style."""
    old = re.search(_DIGITS, text, re.IGNORECASE)
    if isinstance(value, bool) or not old or "=" in text:
        return str(value).upper().replace(".", mark)
    exact = (Decimal(repr(value)) * (100 if "%" in text else 1)).normalize()
    places = max(len(old[0].partition(mark)[2]), -int(exact.as_tuple().exponent))
    return text[: old.start()] + f"{exact:.{places}f}".replace(".", mark) + text[old.end() :]
