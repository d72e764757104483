"""Parsing one line: Lark's grammar, and the nodes that its rules make."""

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import lark
from lark import Token

from ludolab.core.diagnostics import Span
from ludolab.core.folders import cache_folder
from ludolab.sgdl import advice, tree

LARGEST_NUMBER = 10**9

_DECLARES = re.compile(r"\s*\w+(\s*=|\s+in\b)")
_ASSIGNS = re.compile(r'(?:[=!<>]=|"[^"]*"|[^"=])*+=')

_TERMINALS = {
    "NAME": "a name",
    "CLASS": "a name that starts with a capital",
    "NUMBER": "a number",
    "SIGNED_NUMBER": "a number",
    "COMPARE": "a comparison",
    "ASSIGN": "'='",
    "$END": "the end of the line",
}


class LineError(Exception):
    def __init__(self, span: Span, message: str, hint: str = "") -> None:
        self.span, self.message, self.hint = span, message, hint


@dataclass(frozen=True)
class Else(tree.Statement):
    """Lives only until the parser joins it to its `if`."""

    condition: tree.Expression | None
    body: tuple[tree.Statement, ...] = ()
    otherwise: tuple[tree.Statement, ...] = ()

    def statements(self) -> tuple[tree.Statement, ...]:
        if self.condition is None:
            return self.body
        return (tree.If(self.condition, self.body, self.otherwise, span=self.span),)


def _span(token: Token) -> Span:
    return Span(token.line or 0, token.column or 1, max(len(token), 1))


def _plain(part: Any) -> Any:
    return part.strip('"') if isinstance(part, Token) else part


def _makes(sort: Callable[..., tree.Node], **fixed: Any) -> Any:
    """A rule whose parts are a node's fields. The node stands at its first word, else at its first part."""

    def make(*parts: Any) -> tree.Node:
        spans = [_span(part) for part in parts if isinstance(part, Token)]
        spans += [part.span for part in parts if isinstance(part, tree.Node)]
        return sort(*map(_plain, parts), **fixed, span=spans[0] if spans else Span())

    return staticmethod(make)


@lark.v_args(inline=True)
class _Nodes(lark.Transformer[Token, Any]):
    def words(self, *tokens: Token) -> Token:
        return Token.new_borrow_pos("WORDS", " ".join(tokens), tokens[0])

    def number(self, token: Token) -> tree.Literal:
        percent = token.endswith("%")
        exact = Decimal(token.removesuffix("%"))
        if abs(exact) > LARGEST_NUMBER:
            raise LineError(_span(token), "this number is too large", f"The limit is {LARGEST_NUMBER:,}.")
        value = float(exact / 100) if percent else float(exact) if "." in token else int(exact)
        return tree.Literal(value, percent, span=_span(token))

    def flag(self, token: Token) -> tree.Literal:
        return tree.Literal(token == "true", span=_span(token))

    def arguments(self, *items: Any) -> tuple[Any, ...]:
        return tuple(_plain(item) for item in items if item is not None)

    parameters = class_list = seats = zone_option = arguments

    def heading(self, *tokens: Token) -> tuple[tree.Node, ...]:
        sorts = {"NAME": tree.Name, "CLASS": tree.ClassName}
        return tuple(sorts[token.type](_plain(token), span=_span(token)) for token in tokens)

    def blank(self, _: Token) -> None:
        return None

    def offset(self, right: tree.Literal, ahead: tree.Literal) -> tuple[int, int]:
        if type(right.value) is not int or type(ahead.value) is not int:
            raise LineError(right.span, "an offset is two whole numbers", "For example: (-1, 2).")
        return right.value, ahead.value

    name = _makes(tree.Name)
    class_name = _makes(tree.ClassName)
    member_of = _makes(tree.Member)
    call = _makes(tree.Call)
    fold = _makes(tree.Fold)
    pick = _makes(tree.Pick)
    lookup = _makes(tree.Lookup)
    inside = _makes(tree.Inside)
    name_for = _makes(lambda name, key, span: tree.ForPlayer(tree.Name(name, span=span), key, span=span))
    member_for = _makes(
        lambda subject, name, key, span: tree.ForPlayer(tree.Member(subject, name, span=span), key, span=span)
    )
    unary = _makes(tree.Unary)
    binary = _makes(tree.Binary)
    between = _makes(tree.Between)
    choice = _makes(tree.Choice)
    is_owned = _makes(lambda it, no, side, kind, span: tree.Is(it, bool(no), side, kind, span=span))
    is_class = _makes(lambda it, no, kind, span: tree.Is(it, bool(no), None, kind, span=span))

    def selection(self, name: Any, side: Any, classes: Any, noun: tree.Expression, *rest: Any) -> tree.Node:
        return tree.Selection(_plain(name), _plain(side), bool(classes), noun, *rest, span=noun.span)

    next_to = _makes(functools.partial(tree.Place, "next to"))
    from_origin = _makes(
        lambda how, *parts, span: tree.Place(how, parts[-2], parts[:-2], passes=parts[-1], span=span)
    )
    between_cells = _makes(lambda origin, end, span: tree.Place("between", origin, end=end, span=span))
    connected = _makes(lambda origin, test, span: tree.Place("connected to", origin, passes=test, span=span))
    in_zone = _makes(functools.partial(tree.Place, "in"))
    within = _makes(lambda far, origin, span: tree.Place("within", origin, (), far, span=span))
    reached = _makes(lambda origin, *costs, span: tree.Place("reached by", origin, (), *costs, span=span))
    in_line = _makes(lambda line, number, span: tree.Place(f"in {line}", number, span=span))

    when = _makes(tree.When)
    naive_when = _makes(tree.When, naive=True)
    let = _makes(tree.Let)
    assign = _makes(tree.Assign)
    if_ = _makes(tree.If)
    else_ = _makes(Else)
    for_each = _makes(tree.ForEach)
    repeat = _makes(tree.Repeat)
    at_once = _makes(tree.AtOnce)
    create = _makes(tree.Create)
    remove = _makes(tree.Remove)
    move = _makes(tree.Move)
    move_under = _makes(tree.Move, under=True)
    enter_play = _makes(tree.EnterPlay)
    deal = _makes(tree.Deal)
    swap = _makes(tree.Swap)
    word = _makes(lambda name, span: tree.Literal(0, word=name, span=span))
    shuffle = _makes(tree.Shuffle)
    fill = _makes(lambda zone, *portions, span: tree.Fill(zone, portions, span=span))
    portion = _makes(lambda one, kind, test, span: tree.Portion(kind and one, kind or one, test, span=span))
    reveal = _makes(tree.Reveal)
    ask = _makes(lambda may, selection, span: tree.Ask(bool(may), selection, span=span))
    as_player = _makes(tree.As)
    next_player = _makes(tree.NextPlayer)
    begin = _makes(tree.Begin)
    raise_event = _makes(tree.Raise)
    change = _makes(tree.Change)
    require = _makes(tree.Require)
    do = _makes(lambda name, arguments, span: tree.Do(name, arguments or (), span=span))
    order = _makes(tree.Order)

    range = _makes(tree.Range)
    attribute = _makes(
        lambda name, value, bounds, each, seen, span: tree.Attribute(
            name, value, bounds, bool(each), seen, span=span
        )
    )
    bounded_attribute = _makes(
        lambda name, low, high, each, seen, span: tree.Attribute(
            name, low, None, bool(each), seen, high, span=span
        )
    )
    reference = _makes(
        lambda name, sort, each, seen, span: tree.Attribute(
            name, tree.Literal(0, span=span), None, bool(each), seen, refers_to=sort, span=span
        )
    )
    variants = _makes(lambda name, *values, span: tree.Variants(name, values, span=span))
    secret_action = _makes(lambda action, span: replace(action, secret=True))
    handler = _makes(lambda of_any, event, names, span: tree.Handler(bool(of_any), event, names or ()))
    always = _makes(tree.Always)
    phase = _makes(lambda name, at_once, span: tree.Phase(name, bool(at_once), span=span))
    teams = _makes(lambda *seats, span: tree.Teams(seats))
    teams_by = _makes(functools.partial(tree.Teams, ()))
    payoff = _makes(lambda value, zero_sum, span: tree.Payoff(value, bool(zero_sum)))
    fog = _makes(tree.Fog)
    link = _makes(lambda *stops, span: tree.Link(stops, span=span))
    stop = _makes(tree.Stop)
    action = _makes(lambda name, *targets, span: tree.Action(name, tuple(filter(None, targets)), span=span))
    removal = _makes(tree.Removal)
    look = _makes(tree.Look)
    class_definition = _makes(tree.ClassDefinition)
    player_definition = _makes(tree.PlayerDefinition)
    stats = _makes(tree.Stats)
    table = _makes(tree.Table)
    row = _makes(lambda kind, *cells, span: tree.Row(kind, cells, span=span))
    board = _makes(tree.Board)
    turn = _makes(tree.Turn)
    turn_while = _makes(functools.partial(tree.Turn, "while"))
    limit = _makes(lambda turns, by_score, span: tree.Limit(turns, bool(by_score), span=turns.span))
    draft = _makes(lambda count, unlike, kinds, span: tree.Draft(count, bool(unlike), kinds, span=span))
    lineups = _makes(lambda *options, span: tree.Lineups(options, span=span))
    define = _makes(lambda name, names, value, span: tree.Define(name, names or (), value, span=span))
    trigger = _makes(tree.Trigger)
    ending = _makes(tree.Ending)
    score = _makes(tree.Score)
    map = _makes(tree.Map)
    legend = _makes(tree.Legend)
    legend_entry = _makes(lambda symbol, *contents, span: tree.LegendEntry(symbol, contents, span=span))
    placement = _makes(lambda kind, owner, span: tree.Create(kind, None, owner, span=span))

    def players(self, count: tree.Literal, most: Any, bounds: Any, by_chance: Any, together: Any) -> Any:
        bounds = tree.Range(count, most, span=count.span) if most else bounds
        return tree.Players(count, bool(by_chance), bounds, bool(together))

    def zone(self, keyword: Token, name: Token, *options: tuple[Any, ...]) -> tree.Zone:
        fields = {"holds": "limit", "refilled from": "refill"}
        given = {fields.get(option[0], "audience"): option[-1] for option in options}
        if len(given) < len(options):
            raise LineError(_span(name), f"this says the same of '{name}' twice")
        return tree.Zone(str(keyword), str(name), **given)


@functools.cache
def _parser(any_capital: bool) -> lark.Lark:
    def classify(word: Token) -> Token:  # `re` has no pattern for a capital of any alphabet
        is_capital = word[0].istitle() and (any_capital or word[0] <= "Þ")
        word.type = "CLASS" if is_capital or word[0] == '"' else "NAME"
        return word

    starts = ["declaration", "member", "statement", "legend_entry", "link", "heading", "row"]
    starts += [f"unreserved_{start}" for start in advice.UNRESERVED]
    tables = str(cache_folder() / "sgdl-parser")  # Lark checks that they are this grammar's
    options = {"transformer": _Nodes(), "lexer_callbacks": {"CLASS": classify, "NAME": classify}}
    return lark.Lark.open("grammar.lark", __file__, parser="lalr", start=starts, cache=tables, **options)


def _describe(terminals: set[str]) -> list[str]:
    spelled = {t.name: f"'{t.pattern.value}'" for t in _parser(True).terminals if t.pattern.type == "str"}
    return sorted({words for name in terminals if (words := _TERMINALS.get(name) or spelled.get(name))})


def parse_line(text: str, number: int, start: str, any_capital: bool) -> Any:
    """Parse a line as the grammar's rule `start`. Without `any_capital`, only Latin-1 has capitals."""
    first = re.split(r"\W", text.lstrip(), maxsplit=1)[0]
    is_word = first in advice.UNRESERVED.get(start, ())
    if is_word and (_ASSIGNS if start == "statement" else _DECLARES).match(text):
        is_word = False
    try:
        return _parser(any_capital).parse("\n" * (number - 1) + text, "unreserved_" * is_word + start)
    except (lark.UnexpectedToken, lark.UnexpectedCharacters) as error:
        raise _explained(error, text, number, start) from None


def _explained(
    error: lark.UnexpectedToken | lark.UnexpectedCharacters, text: str, number: int, start: str
) -> LineError:
    line = text.strip()
    if isinstance(error, lark.UnexpectedCharacters):
        found, span = error.char, Span(error.line, error.column)
    elif found := str(error.token):
        span = _span(error.token)
    else:
        span = Span(error.token.end_line or number, error.token.end_column or 1)
    message = f"did not expect {found!r} here" if found else "this line ends too soon"
    if stray := advice.stray_first_word(line, start):
        span, message = (
            Span(number, text.index(stray) + 1, len(stray)),
            f"a line here cannot begin with '{stray}'",
        )
    expected = _describe(error.interactive_parser.accepts())  # type: ignore[no-untyped-call]
    return LineError(span, message, advice.hint(line, start, found, expected))
