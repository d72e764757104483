"""Parses text into a tree. Each line is parsed by itself, so one mistake never hides the next."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from ludolab.core.diagnostics import InputError, Reporter, Span
from ludolab.core.files import Text
from ludolab.sgdl import advice, tree
from ludolab.sgdl.line_parser import Else, LineError, parse_line
from ludolab.sgdl.traversal import children

MOST_LINES = 5000
LONGEST_LINE = 4000
LONGEST_MATERIAL = 100_000  # it may name every class, and nothing in it nests
DEEPEST = 40  # levels of blocks, and of an expression
MOST_ERRORS = 100

_CODE = re.compile(r'(?:[^#"]+|"[^"]*"?)*+')  # what comes before a comment
_CONTINUES = re.compile(
    r"(?:[,(=*/]|\s[-+]|\w\+|\band|\bor)$"
)  # in the next line, if that is indented further
_RESUMES = re.compile(r"\s*(?:and|or)\s")
_RULES = (tree.Action, tree.Trigger, tree.Handler, tree.Always)
_STATEMENT_BLOCKS = (*_RULES, tree.If, Else, tree.ForEach, tree.Repeat, tree.AtOnce, tree.As)


@dataclass
class _Line:
    number: int
    indent: int
    text: str
    block: list["_Line"] = field(default_factory=list)

    @property
    def span(self) -> Span:
        first = self.text.partition("\n")[0]
        return Span(self.number, len(first) - len(first.lstrip()) + 1, len(first.strip()))


def parse(text: Text) -> tree.Rules:
    """The tree of a rule file, or `InputError` with all of its syntax errors."""
    reporter = Reporter(text.file, text.content)
    rules, _ = parse_leniently(reporter)
    if reporter.diagnostics:
        raise InputError(reporter.diagnostics)
    return rules


def parse_leniently(reporter: Reporter) -> tuple[tree.Rules, set[str]]:
    """The tree of the lines that parse, and the words of those that do not, which it may be missing."""
    if len(reporter.lines) > MOST_LINES:
        reporter.error(Span(), f"this file is over the limit of {MOST_LINES:,} lines")
        return tree.Rules(()), set()
    # Release 0.1.0 knew only the capitals of Latin-1, so a stored game may start any name with another.
    has_others = any(letter > "Þ" and letter.istitle() for letter in set("".join(reporter.lines)))
    is_old = has_others and not _parses(reporter, True) and _parses(reporter, False)
    parser = _Parser(reporter, any_capital=not is_old)
    first = reporter.lines[0].strip()
    description = " ".join(first.lstrip("#").split()) if first.startswith("#") else ""
    return tree.Rules(parser.block(parser.outline(), "declaration"), description), parser.lost_words


def _parses(reporter: Reporter, any_capital: bool) -> bool:
    parser = _Parser(Reporter(reporter.file, "\n".join(reporter.lines)), any_capital)
    parser.block(parser.outline(), "declaration")
    return not parser.reporter.diagnostics


def _depth(root: tree.Node) -> int:
    level, depth = [root], 0
    while level:
        level, depth = [child for parent in level for child in children(parent)], depth + 1
    return depth


class _Parser:
    def __init__(self, reporter: Reporter, any_capital: bool) -> None:
        self.reporter, self.any_capital = reporter, any_capital
        self.lost_words: set[str] = set()

    def outline(self) -> list[_Line]:
        """The lines without comments, each holding those indented under it."""
        root = _Line(0, -1, "")
        path = [root]
        for number, raw in enumerate(self.reporter.lines, 1):
            wide = raw.expandtabs(4)
            indent = len(wide) - len(wide.lstrip())
            last = path[-1]
            opener = last.text.split(maxsplit=1)[:1] if len(path) == 2 and indent > last.indent else []
            code = (raw if opener == ["map"] else _CODE.findall(raw)[0]).rstrip()  # maps may use '#'
            if not code:
                continue
            if opener in (["map"], ["stats"], ["table"]):  # their rows are aligned as the writer likes
                last.block.append(_Line(number, indent, code))
                continue
            runs_on = _CONTINUES.search(last.text[-5:]) or _RESUMES.match(code)
            if last is not root and ((indent > last.indent and runs_on) or code.lstrip().startswith(")")):
                last.text += "\n" * (number - last.number - last.text.count("\n")) + code
                continue
            while indent <= path[-1].indent:
                path.pop()
            line, siblings = _Line(number, indent, code), path[-1].block
            if len(path) > DEEPEST:
                self.reporter.error(line.span, f"blocks nest more than {DEEPEST} deep here")
                return []
            if siblings and indent != siblings[0].indent:
                hint = f"Line it up with line {siblings[0].number}, or with a line further out."
                self.reporter.error(line.span, "this line's indentation matches no block", hint)
            siblings.append(line)
            path.append(line)
        return root.block

    def block(self, lines: list[_Line], start: str) -> tuple[Any, ...]:
        nodes: list[Any] = []
        for line in lines:
            try:
                if len(self.reporter.diagnostics) < MOST_ERRORS:
                    nodes.append(self._with_block(self._line(line, start), line))
                    continue
            except LineError as error:
                self.reporter.error(error.span, error.message, error.hint)
                if start == "statement" or line.text.split()[0] in ("action", "at", "after", "on"):
                    self.block(line.block, "statement")  # for its own mistakes
            self._lose(line)
            nodes.append(None)
        return self._joined(nodes)

    def _joined(self, nodes: list[Any]) -> tuple[Any, ...]:
        """Attach each `else` to the `if` before it. None stands for a line that did not parse."""
        joined: list[Any] = []
        branch = None
        for node in reversed([tree.Node(), *nodes]):
            if branch and (isinstance(node, tree.If) or (isinstance(node, Else) and node.condition)):
                node = replace(node, otherwise=branch.statements())
            elif branch and node:
                self.reporter.error(branch.span, "this 'else' follows no 'if'")
            branch = node if isinstance(node, Else) else None
            if node and not branch:
                joined.append(node)
        return tuple(reversed(joined[:-1]))

    def _lose(self, line: _Line) -> None:
        self.lost_words.update(re.findall(r"\w+", line.text), re.findall(r'"([^"]+)"', line.text))
        for inner in line.block:
            self._lose(inner)

    def _line(self, line: _Line, start: str) -> Any:
        longest = LONGEST_MATERIAL if re.match(r'\s*material +[\w"]', line.text) else LONGEST_LINE
        if len(line.text) > longest:
            raise LineError(line.span, f"this line is over the limit of {longest:,} characters")
        node = parse_line(line.text, line.number, start, self.any_capital)
        if isinstance(node, tree.Attribute) and not (node.value or node.range):
            fault = "opens no block" if line.block else "has no value"
            raise LineError(line.span, f"'{node.name}' {fault}", advice.hint(node.name, start, "", ()))
        if start == "heading":
            return node
        if _depth(node) > DEEPEST:
            raise LineError(line.span, f"this line nests more than {DEEPEST} deep", "Split it with 'let'.")
        return replace(node, span=line.span)

    def _with_block(self, node: Any, line: _Line) -> Any:
        if isinstance(node, tree.ClassDefinition | tree.PlayerDefinition | tree.Phase):
            return replace(node, body=self.block(line.block, "member"))
        if isinstance(node, tree.Board) and node.tiling == "graph":
            return replace(node, links=self.block(line.block, "link"))
        if isinstance(node, _STATEMENT_BLOCKS) or (isinstance(node, tree.Define) and node.value is None):
            if not line.block and not isinstance(node, tree.Action):
                raise LineError(line.span, "this line needs a block", "Indent the lines that belong to it.")
            return replace(node, body=self.block(line.block, "statement"))
        if isinstance(node, tree.Legend):
            return replace(node, entries=self.block(line.block, "legend_entry"))
        if isinstance(node, tree.Map):
            if not line.block:
                raise LineError(line.span, "this map has no rows", "Indent them under it.")
            rows = [tree.MapLine(row.text.strip(), span=row.span) for row in line.block]
            return replace(node, lines=tuple(rows))
        if isinstance(node, tree.Stats | tree.Table):
            return self._with_grid(node, line)
        if line.block:
            hint = f"Line {line.number} opens no block. To go on with a line, end it in ',' or an operator."
            if isinstance(node, tree.When):
                hint = "'when' opens no block: line up the consequences with it."
            self.reporter.error(line.block[0].span, "this line is indented too far", hint)
            for inner in line.block:
                self._lose(inner)
        return node

    def _with_grid(self, node: tree.Stats | tree.Table, line: _Line) -> tree.Node:
        if len(line.block) < 2:
            raise LineError(line.span, "a table needs a line of headings, then a row for each class")
        columns = self._line(line.block[0], "heading")
        for column in columns:
            if isinstance(column, tree.ClassName) != isinstance(node, tree.Table):
                hint = "The columns of 'stats' are attributes, and those of a 'table' are classes."
                raise LineError(column.span, f"'{column.name}' cannot head a column here", hint)
        rows = self.block(line.block[1:], "row")
        for row in rows:
            if len(row.cells) != len(columns):
                message = f"this row has {len(row.cells)} values for {len(columns)} columns"
                self.reporter.error(row.span, message, "Write '-' for an empty cell.")
        return replace(node, columns=columns, rows=rows)
