"""What a sheet leaves open, as data. The command line's message and the studio's dialog both come from it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

from ludolab.core.diagnostics import Diagnostic, InputError, LudolabError, Span
from ludolab.sheets.options import Option, Sheet, as_flags, as_python

T = TypeVar("T")

NO_RULE = "the fight has no rule for"
_MOST_SHOWN = 100
_MOST_ROUNDS = 6  # an answer may lead to a further question


class Answer(NamedTuple):
    label: str
    option: Option


SKIP_ROW = Answer("leave out the rows that have a mistake", ("skip", "unreadable"))


def leave_out(name: str) -> Answer:
    return Answer("leave it out", ("ignore", name))


@dataclass(frozen=True)
class Question:
    """A mistake or a doubt. The first answer is the one that the printed command gives."""

    file: str
    message: str
    answers: tuple[Answer, ...] = ()
    hint: str = ""
    line: int = 0
    row: str = ""  # the class that cannot be read because of it
    column: str = ""  # the heading, if this is a column for which there is no rule
    is_open: bool = False  # no answer is likelier than the others, so the command has a gap to fill in
    cell_column: int = 0  # of the cell that is wrong

    @property
    def default(self) -> Option:
        name, value = self.answers[0].option
        return name, f"HEADING={value.rpartition('=')[2]}" if self.is_open else value

    def diagnostic(self) -> Diagnostic:
        shown = [] if SKIP_ROW in self.answers or self.is_open else self.answers  # the hint has those
        ways = [f"{as_flags([answer.option])}: {answer.label}" for answer in shown]
        return Diagnostic("error", self.message, self.file, Span(self.line), _lines([self.hint, *ways]))

    def to_json(self) -> dict[str, Any]:
        answers = [{"label": label, "option": list(option)} for label, option in self.answers]
        return {"message": self.message, "hint": self.hint, "answers": answers, "open": self.is_open}


class SheetQuestions(InputError):
    """A sheet cannot be used until these questions are answered."""

    def __init__(self, questions: Iterable[Question], way_on: str = "") -> None:
        self.questions, self.way_on = tuple(dict.fromkeys(questions)), way_on
        cells = sorted((one for one in self.questions if SKIP_ROW in one.answers), key=lambda one: one.line)
        found = [one.diagnostic() for one in cells[:_MOST_SHOWN]]
        if rest := cells[_MOST_SHOWN:]:
            found.append(Diagnostic("error", f"there are {len(rest):,} more such mistakes", rest[0].file))
        found += [
            one.diagnostic() for one in self.questions if SKIP_ROW not in one.answers and not one.column
        ]
        if columns := [one for one in self.questions if one.column]:
            message = f"{NO_RULE} these columns, which differ between classes: "
            message += ", ".join(one.column for one in columns)
            found.append(
                Diagnostic("error", message, columns[0].file, Span(columns[0].line), columns[0].hint)
            )
        found[-1] = replace(found[-1], hint=_lines([found[-1].hint, way_on]))
        super().__init__(found)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.questions, self.way_on)


def answered(
    read: Callable[[Sheet], T], sheet: Sheet, way_on: Callable[[Sheet, list[Option]], str] | None = None
) -> T:
    """Read a sheet, or raise all of its questions together with a way to go on.

    The first answers are tried out, so that the way on is known to work and no second message follows it.
    """
    questions: dict[Question, None] = {}
    options: list[Option] = []
    for _ in range(_MOST_ROUNDS):
        try:
            result = read(sheet.with_options(options))
        except SheetQuestions as asked:
            new = [one.default for one in asked.questions if one.answers]
            new = [option for option in dict.fromkeys(new) if option not in options]
            if options and not new:
                break
            questions |= dict.fromkeys(asked.questions)
            if not all(one.answers for one in asked.questions):
                break
            options += new
            if any(one.is_open for one in asked.questions):  # the user must fill in a heading
                raise SheetQuestions(questions, (way_on or _way_on)(sheet, options)) from None
        except LudolabError:
            if not questions:
                raise
            break
        else:
            if not questions:
                return result
            raise SheetQuestions(questions, (way_on or _way_on)(sheet, options))
    raise SheetQuestions(questions)


def _way_on(sheet: Sheet, options: Sequence[Option]) -> str:
    flags = as_flags(options)
    check = (
        "Put a heading in place of HEADING." if "HEADING=" in flags else "Change any answer that is wrong."
    )
    if sheet.command:
        return f"To go on, run this. {check}\n      {sheet.command} {flags}"
    return (
        f"To go on, pass this in place of the path. {check}\n      {as_python(sheet.with_options(options))}"
    )


def _lines(lines: Iterable[str]) -> str:
    return "\n    ".join(filter(None, lines))
