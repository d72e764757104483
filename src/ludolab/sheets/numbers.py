"""Numbers as people type them into sheets."""

import functools
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from ludolab.sgdl.tree import Literal, Number

BLANKS = ("-", "–", "—", "--", "n/a", "na", "none", "null")
FLAGS = {"true": True, "yes": True, "y": True, "x": True, "false": False, "no": False, "n": False}
FLAGS |= dict.fromkeys("✓✔✅☑", True) | dict.fromkeys("✗✘❌☐", False)
_DIGITS = r"[-+−]?(?:\d[\d.,'\s]{0,30}\d|\d|[.,]\d{1,30})(?:e[-+]?\d{1,2})?"
_NUMBER = re.compile(
    rf"'?([$€£¥x×]?) ?({_DIGITS})\s?([%$€£¥×]|[a-z]{{1,9}}(?:/[a-z]{{1,6}})?)?\.?", re.IGNORECASE
)
_EITHER_WAY = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_DICE = re.compile(r"(?:\d+\()?(\d{0,3})d([1-9]\d{0,3})([-+]\d{1,6})?\)?")
_SPAN = re.compile(r"(\d[\d.,]{0,20}?) ?(?:[-–—~]|\.\.|to) ?(\d[\d.,]{0,20})")
_STARTS_AS_A_NUMBER = re.compile(r"(?!\d{4}-\d\d-\d\d)[^\w#]{0,3}[xd×]? ?\d", re.IGNORECASE)
# After a number, these are no unit. A capital M stands for millions, and a small one for metres.
_NO_UNIT = re.compile(r"\d\s?(?:[MBT]|(?i:[kde]|bn|mil|mio|thousand|[mb]illions?))\.?$")


class Amount(NamedTuple):
    """What a cell holds."""

    value: Number  # of dice or a span, the average
    percent: bool = False
    dice: int = 0  # how many are rolled: a span of whole numbers is one die
    sides: int = 0
    ends: tuple[Number, Number] | None = None  # of a span
    unit: str = ""  # as in `1.5s`. It is `x` for `x2`, and `+` for `+2`.

    @property
    def varies(self) -> bool:
        """Whether it is dice or a span."""
        return bool(self.sides or self.ends)


class EitherWay(ValueError):
    """The number depends on which mark is the decimal one."""


class SeveralNumbers(ValueError):
    """As in `700/800`."""


def starts_as_a_number(text: str) -> bool:
    """Whether a text was meant as an amount, though perhaps not one that can be read."""
    return bool(_STARTS_AS_A_NUMBER.match(text))


def is_plain(text: str) -> bool:
    """Whether a text is one number with no word after it."""
    number = _NUMBER.fullmatch(text)
    return bool(number and not (number[3] or "").isalpha())


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark of the first number that can be read in only one way."""
    for number in filter(None, map(_NUMBER.fullmatch, texts)):
        if not _EITHER_WAY.fullmatch(number[2]) and (mark := _own_mark(number[2])):
            return mark
    return None


def _own_mark(digits: str) -> str | None:
    marks = re.findall("[.,]", digits)
    return marks[-1] if marks and marks.count(marks[-1]) == 1 else None


@functools.lru_cache(maxsize=2**14)
def parse(text: str, mark: str | None, take: str | None = None) -> Amount | None:
    """None for a word that says that there is no value. Raises `ValueError`, with the reason."""
    word = unicodedata.normalize("NFKC", text).lower()
    if word in BLANKS:
        return None
    if word in FLAGS:
        return Amount(FLAGS[word])
    if word == "melee":
        return Amount(1, unit=word)
    if dice := _DICE.fullmatch(word.replace(" ", "").replace("−", "-")):
        count, sides = int(dice[1] or 1), int(dice[2])
        return Amount(plain(count * (sides + 1) / 2 + int(dice[3] or 0)), dice=count, sides=sides)
    if span := _SPAN.fullmatch(word):
        low, high = (plain(float(_decimal(end, mark))) for end in span.groups())
        if low > high:
            raise ValueError(f"{text!r} does not go from low to high")
        sides = int(high - low + 1) if isinstance(low + high, int) else 0
        return Amount(plain((low + high) / 2), False, int(sides > 0), sides, (low, high))
    if (number := _NUMBER.fullmatch(word)) and not _NO_UNIT.search(text):
        before, digits, after = number.groups("")
        exact = _decimal(digits, mark) / (100 if after == "%" else 1)
        unit = after if after[:1].isalpha() else "+" * (word[0] == "+")
        unit = "x" if {before, after} & {"x", "×"} else unit
        return Amount(plain(float(exact), after == "%"), after == "%", unit=unit)
    parts = [part.strip() for part in text.split("/")]
    if len(parts) > 1 and text[0] != "#" and any(map(starts_as_a_number, parts)):
        if take:
            return parse(parts[0 if take == "first" else -1], mark)
        raise SeveralNumbers(f"{text[:60]!r} holds several numbers")
    raise ValueError(f"{text[:60]!r} is not a number")


def _decimal(text: str, mark: str | None) -> Decimal:
    digits = text.replace("−", "-")
    if not _EITHER_WAY.fullmatch(digits):
        mark = _own_mark(digits)
    elif mark is None:
        raise EitherWay(f"{text!r} could be about {digits[:-4]} or about {digits[:-4]} thousand")
    whole, _, fraction = digits.rpartition(mark) if mark and mark in digits else (digits, "", "")
    first, *groups = re.split(r"[.,'\s]", whole)
    if any(len(group) != 3 for group in groups) or re.search(r"['\s]", fraction):
        raise ValueError(f"{text!r} is not a number")
    try:
        return Decimal("".join([first, *groups, "." * bool(fraction), fraction]))
    except ArithmeticError:
        raise ValueError(f"{text!r} is not a number") from None


def plain(value: Number, percent: bool = False) -> Number:
    """A sheet does not tell 9.0 from 9, and its arithmetic leaves errors in the last digits."""
    if isinstance(value, bool):
        return value
    clean = float(f"{value:.12g}")
    return int(clean) if clean.is_integer() and not percent else clean


def literal(value: Number, percent: bool = False) -> Literal:
    return Literal(plain(value, percent), percent)


def rewritten(text: str, value: Number, mark: str, *, take: str | None = None, top: bool = False) -> str:
    """A cell's text with a new value, in the old one's style.

    Dice and spans are shifted so that `value` is their average or, with `top`, the end of the span.
    """
    before, core, after = re.fullmatch(r'([\s"]*)(.*?)([\s"]*)', text, re.DOTALL).groups()  # type: ignore[union-attr]
    if take and "/" in core and not _NUMBER.fullmatch(core):
        parts, at = core.split("/"), 0 if take == "first" else -1
        parts[at] = rewritten(parts[at], value, mark, top=top)
        return before + "/".join(parts) + after
    old = re.search(_DIGITS, core, re.IGNORECASE)
    try:
        amount = parse(core, mark)
    except ValueError:  # a price such as {"Gold": 45}
        amount = Amount(value)
    if isinstance(value, bool) or not old or "=" in core or not amount:
        return str(plain(value)).upper().replace(".", mark)
    shift = plain(value - amount.value)
    if amount.ends:
        ends = (amount.ends[0], value) if top else (end + shift for end in amount.ends)
        return before + "-".join(str(plain(end)).replace(".", mark) for end in ends) + after
    if amount.dice:
        bonus = plain(value - amount.dice * (amount.sides + 1) / 2)
        dice = f"{amount.dice}d{amount.sides}" + f"{bonus:+}" * bool(bonus)
        return before + (dice if isinstance(bonus, int) else str(value).replace(".", mark)) + after
    exact = (Decimal(repr(value)) * (100 if "%" in core else 1)).normalize()
    places = max(len(old[0].partition(mark)[2]), -int(exact.as_tuple().exponent))
    return before + core[: old.start()] + f"{exact:.{places}f}".replace(".", mark) + core[old.end() :] + after
