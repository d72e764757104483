"""Prints a tree as text. Parsing what is printed gives an equal tree."""

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal

from ludolab.sgdl import tree

INDENT = "    "
_CHOICE, _OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _SIGN, _ATOM = range(9)
_BINDING = {"or": _OR, "and": _AND, "+": _SUM, "-": _SUM, "*": _PRODUCT, "/": _PRODUCT, "mod": _PRODUCT}


def to_text(rules: tree.Rules) -> str:
    """A whole rule file. Of the comments, a tree holds only the first line's."""
    lines = [f"# {rules.description}"] if rules.description else []
    after_block = False
    for declaration in rules.declarations:
        printed = list(_lines(declaration))
        lines += [""] * (bool(lines) and (after_block or len(printed) > 1)) + printed
        after_block = len(printed) > 1
    return "\n".join(lines) + "\n"


def literal_text(literal: tree.Literal) -> str:
    if literal.word:
        return _class(literal.word)
    if isinstance(literal.value, int):
        return str(literal.value).lower()
    exact = Decimal(repr(literal.value))
    return f"{(exact * 100).normalize():f}%" if literal.percent else f"{exact:f}"


def _class(name: str) -> str:
    return name if re.fullmatch(r"[A-Z]\w*", name) else f'"{name}"'


def _words(*parts: object) -> str:
    return " ".join(str(part) for part in parts if part)


def _listed(nodes: Iterable[tree.Expression]) -> str:
    return ", ".join(map(expression_text, nodes))


def _after(word: str, node: tree.Expression | None, binding: int = _SUM) -> str:
    return "" if node is None else f"{word} {expression_text(node, binding)}"


def expression_text(node: tree.Expression, at_least: int = _CHOICE) -> str:
    """An expression, in brackets if it binds less tightly than its place needs."""
    text, binding = _expression(node)
    return text if binding >= at_least else f"({text})"


def _expression(node: tree.Expression) -> tuple[str, int]:
    show = expression_text
    match node:
        case tree.Literal(value):
            return literal_text(node), _SIGN if value < 0 else _ATOM
        case tree.Name(name):
            return name, _ATOM
        case tree.ClassName(name):
            return _class(name), _ATOM
        case tree.Member(subject, name):
            return f"{show(subject, _ATOM)}.{name}", _ATOM
        case tree.ForPlayer(attribute, player):
            return f"{show(attribute)}[{show(player)}]", _ATOM
        case tree.Inside(piece, zone):
            return f"{show(piece, _SUM)} in {show(zone, _SUM)}", _COMPARISON
        case tree.Lookup(table, row, column):
            return f"{table}[{_listed([row, column])}]", _ATOM
        case tree.Call(function, arguments):
            return f"{function}({_listed(arguments)})", _ATOM
        case tree.Unary("not", operand):
            return f"not {show(operand, _NOT)}", _NOT
        case tree.Unary(_, operand):
            return f"-{show(operand, _SIGN)}", _SIGN
        case tree.Binary(left, operator, right):
            binding = _BINDING.get(operator, _COMPARISON)
            first = show(left, binding + (binding == _COMPARISON))  # comparisons do not chain
            return f"{first} {operator} {show(right, binding + 1)}", binding
        case tree.Between(value, low, high):
            return f"{show(value, _SUM)} in {show(low, _SUM)}..{show(high, _SUM)}", _COMPARISON
        case tree.Is(subject, negated, side, kind):
            words = _words(show(subject, _SUM), "is", negated and "not", side, kind and show(kind))
            return words, _COMPARISON
        case tree.Choice(then, condition, otherwise):
            return f"{show(then, _OR)} if {show(condition, _OR)} else {show(otherwise)}", _CHOICE
        case tree.Pick(function, selection, origin):
            return f"{function}({_selection(selection)}{_after(',', origin, _CHOICE)})", _ATOM
    assert isinstance(node, tree.Fold)
    return f"{node.function}({show(node.value)} for each {_selection(node.selection)})", _ATOM


def _selection(node: tree.Selection) -> str:
    noun = "..".join(expression_text(end, _SUM) for end in (node.noun, node.last) if end)
    items = _words(node.side, node.classes and "class of", noun, _place(node.place))
    return _words(node.name and f"{node.name}:", items, _after("where", node.where, _CHOICE))


def _place(place: tree.Place | None) -> str:
    if place is None:
        return ""
    passes = _after("while", place.passes, _CHOICE)
    if place.pattern:
        return _words(place.relation, *place.pattern, _after("from", place.origin), passes)
    if place.relation == "within":
        return _words(_after("within", place.distance), _after("of", place.origin))
    cost = _after("paying", place.cost, _CHOICE)
    ends = _after(place.relation, place.origin), _after("and", place.end)
    return _words(*ends, _after("in", place.distance), cost, passes)


def _options(first: str, *options: object) -> str:
    return ", ".join([first, *(str(option) for option in options if option)])


def _variant(value: tree.Expression | tree.Range) -> str:
    return _range(value).removeprefix("in ") if isinstance(value, tree.Range) else expression_text(value)


def _portion(portion: tree.Portion) -> str:
    count = portion.count and f"{expression_text(portion.count, _SUM)} of"
    return _words(count, expression_text(portion.kind, _SUM), _after("where", portion.where, _CHOICE))


def _stop(stop: tree.Stop) -> str:
    name = stop.name if re.fullmatch(r"[a-z]\w*", stop.name) else _class(stop.name)
    return f"{name} at ({_listed([stop.column, stop.row])})" if stop.column and stop.row else name


def _range(bounds: tree.Range | None) -> str:
    if bounds is None:
        return ""
    return _words(f"in {literal_text(bounds.low)}..{literal_text(bounds.high)}", _after("step", bounds.step))


def _grid(columns: Sequence[tree.Expression], rows: Sequence[tree.Row]) -> list[str]:
    cells = [["", *map(expression_text, columns)]]
    cells += [
        [_class(row.of_class.name), *(literal_text(c) if c else "-" for c in row.cells)] for row in rows
    ]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    return ["  ".join([name.ljust(first), *map(str.rjust, values, widths)]) for name, *values in cells]


def _indented(nodes: Iterable[tree.Node]) -> Iterator[str]:
    return (INDENT + line for node in nodes for line in _lines(node))


def _lines(node: tree.Node) -> Iterator[str]:
    yield _statement(node) if isinstance(node, tree.Statement) else _declaration(node)
    match node:
        case tree.Stats() | tree.Table():
            yield from (INDENT + line for line in _grid(node.columns, node.rows))
        case tree.Map(lines):
            margin = min((line.span.column for line in lines), default=1)
            yield from (INDENT + " " * (line.span.column - margin) + line.text for line in lines)
        case tree.Legend(entries) | tree.Board(links=entries):
            yield from _indented(entries)
        case tree.If(_, body, (tree.If() as chained,)):
            first, *rest = _lines(chained)
            yield from (*_indented(body), f"else {first}", *rest)
        case tree.If(_, body, otherwise):
            yield from (*_indented(body), *["else"] * bool(otherwise), *_indented(otherwise))
        case _:
            yield from _indented(getattr(node, "body", ()))


def _statement(node: tree.Statement) -> str:
    show = expression_text
    match node:
        case tree.When(condition, naive):
            return _words(naive and "naive", "when", show(condition))
        case tree.Let(name, value):
            return f"let {name} = {show(value)}"
        case tree.Assign(target, operator, value):
            return f"{show(target, _ATOM)} {operator} {show(value)}"
        case tree.If(condition) | tree.Require(condition) | tree.Remove(condition):
            return f"{type(node).__name__.lower()} {show(condition)}"
        case tree.ForEach(selection):
            return f"for each {_selection(selection)}"
        case tree.Repeat(times):
            return f"repeat {show(times, _SUM)} times"
        case tree.Create(kind, cell, owner, zone):
            return _words(
                _after("create", kind), _after("at", cell), _after("for", owner), _after("in", zone)
            )
        case tree.Move(piece, pile, True):
            return _words(_after("move", piece), _after("under", pile))
        case tree.EnterPlay(piece, owner):
            return _words(_after("move", piece), "into play", _after("for", owner))
        case tree.Deal(count, source, goal):
            return _words(_after("deal", count), _after("from", source), _after("to", goal))
        case tree.Shuffle(subject) | tree.As(subject):
            return _after(type(node).__name__.lower(), subject)
        case tree.Swap(first, second):
            return _words(_after("swap", first), _after("with", second))
        case tree.Fill(pile, portions):
            return f"{_after('fill', pile)} with {', '.join(map(_portion, portions))}"
        case tree.Reveal(subject, items, audience):
            each = items and f"for each {_selection(items)}"
            return _words(_after("reveal", subject, _CHOICE), each, _after("to", audience))
        case tree.Ask(optional, selection):
            return _words(optional and "may", "choose", _selection(selection))
        case tree.NextPlayer(player):
            return _after("next player is", player)
        case tree.Begin(phase):
            return f"begin {phase}"
        case tree.Raise(event, arguments):
            return f"trigger {event}({_listed(arguments)})"
        case tree.Move(subject, goal) | tree.Change(subject, goal):
            return _words(_after(type(node).__name__.lower(), subject), _after("to", goal))
        case tree.Do(helper, arguments):
            return f"do {helper}({_listed(arguments)})" if arguments else f"do {helper}"
        case tree.Order(command):
            return command
    return "at once"


def _declaration(node: tree.Node) -> str:
    show = expression_text
    match node:
        case tree.Attribute(name, value, bounds, per_player, audience, highest, refers_to):
            start = f"= no {refers_to}" if refers_to else _after("=", value)
            start += f"..{show(highest)}" if highest else ""
            return _options(_words(name, start, _range(bounds), per_player and "for each player"), audience)
        case tree.Variants(name, values):
            return f"{name} = each of {', '.join(map(_variant, values))}"
        case tree.Zone(keyword, name, audience, limit, refill):
            source = refill and f"refilled from {refill}"
            return _options(f"{keyword} {name}", audience, _after("holds", limit), source)
        case tree.Action(name, targets, _, secret):
            listed = f"({', '.join(map(_selection, targets))})" * bool(targets)
            return _words(secret and "secret", "action", name + listed)
        case tree.Handler(of_any, event, parameters):
            return _words("on", of_any and "any", event + f"({', '.join(parameters)})" * bool(parameters))
        case tree.Phase(name, simultaneous):
            return _options(f"phase {name}", simultaneous and "all at once")
        case tree.Teams(seats, value):
            return _words("teams", " against ".join(map(_listed, seats)), _after("by", value, _CHOICE))
        case tree.Payoff(value, zero_sum):
            return _options(f"payoff {show(value)}", zero_sum and "zero sum")
        case tree.Fog(sight):
            return f"fog beyond {show(sight)}"
        case tree.Link(stops):
            return " - ".join(map(_stop, stops))
        case tree.Removal(condition):
            return f"remove when {show(condition)}"
        case tree.Look(colour, shape):
            return _words(f'look "{colour}"', shape)
        case tree.ClassDefinition(keyword, name, parent):
            return _words(keyword, _class(name), _after("is", parent))
        case tree.Stats(name, parent):
            return _words("stats", name, _after("of", parent))
        case tree.Table(name, bounds):
            return _words("table", name, _range(bounds))
        case tree.Players(count, first_by_chance, bounds, together):
            words = _words("players", show(count), _range(bounds))
            return _options(words, first_by_chance and "first by chance", together and "together")
        case tree.Board(tiling, columns, rows):
            return _words("board", tiling, columns and show(columns), _after("by", rows))
        case tree.Turn(mode, condition):
            return _words("turn", mode, condition and show(condition))
        case tree.Limit(turns, by_score):
            return f"limit {show(turns, _SUM)} turns{', highest score wins' * by_score}"
        case tree.Draft(count, different, classes):
            return _words("material", show(count), different and "different", "of", _listed(classes))
        case tree.Lineups(options):
            return f"material {' or '.join(map(_listed, options))}"
        case tree.Define(name, parameters, value):
            return _words(
                "define", name + f"({', '.join(parameters)})" * bool(parameters), _after("=", value, _CHOICE)
            )
        case tree.Trigger(moment):
            return moment
        case tree.Ending(verdict, condition):
            return f"{verdict} when {show(condition)}"
        case tree.Score(value):
            return f"score {show(value)}"
        case tree.LegendEntry(symbol, contents):
            return f'"{symbol}" = ' + ", ".join(_statement(item).removeprefix("create ") for item in contents)
    return type(node).__name__.lower().removesuffix("definition")  # map, legend, player or always
