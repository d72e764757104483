"""From a whole rule tree to a `Program`, reporting every mistake on the way."""

import functools
import re
from dataclasses import dataclass, replace
from typing import TypeVar, cast

from ludolab.core.diagnostics import Diagnostic, Reporter, Span, has_errors
from ludolab.core.files import Text
from ludolab.core.lazy import lazy
from ludolab.sgdl import tree
from ludolab.sgdl.parser import parse_leniently
from ludolab.sgdl.semantics import match_setup
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.actions import Actions, Logged, certain
from ludolab.sgdl.semantics.board import Drawing, lines_of, read_map
from ludolab.sgdl.semantics.expressions import RuleScope
from ludolab.sgdl.semantics.functions import FUNCTIONS
from ludolab.sgdl.semantics.numbering import UNBOUNDED, Numbering
from ludolab.sgdl.semantics.odds import chance_hint, rolled_constants
from ludolab.sgdl.semantics.ontology import Ontology
from ludolab.sgdl.semantics.program import Program, Zones, adds_pieces
from ludolab.sgdl.semantics.scope import DEEPEST, MOST_NODES, Context, TooLargeError
from ludolab.sgdl.semantics.terms import Part, Sort, Term, contains

MOST_PLAYERS = 8
# With no board, an owner has room for this many pieces for each class of the game, within these bounds.
PIECES_A_CLASS, LEAST_CAPACITY, MOST_CAPACITY = 32, 256, 6400
_SHAPES = (
    "disc ring square diamond triangle star cross hexagon heart shield sword bow staff dagger tank "
    "house tower flag rock tree crown pawn block tile"
)
D = TypeVar("D", bound=tree.Declaration)


@dataclass(frozen=True)
class Analysis:
    """A rule file with one map. Only one with no errors has a program."""

    diagnostics: tuple[Diagnostic, ...]
    rules: tree.Rules
    ontology: Ontology
    program: Program | None
    drawing: Drawing | None
    symbols: tuple[str, ...]  # of the legend, in the order of `Program.legend`
    log: tuple[Logged, ...]
    sorts: tuple[tuple[tree.Expression, Sort], ...]  # each expression of `rules`, at each of its uses

    @lazy
    def chances(self) -> dict[str, int]:
        """The constants that must lie from 0 to 1, each with a line that takes it as a chance."""
        return (
            rolled_constants(self.program, self.ontology) if self.program and not self.program.clips else {}
        )


@functools.lru_cache(maxsize=16)
def _parse(text: Text) -> tuple[tree.Rules, frozenset[str], tuple[Diagnostic, ...]]:
    reporter = Reporter(text.file, text.content)
    rules, lost_words = parse_leniently(reporter)
    return rules, frozenset(lost_words), tuple(reporter.diagnostics)


@functools.lru_cache(maxsize=16)
def analyse(text: Text, level: Text | None = None, clips: bool = False) -> Analysis:
    return _Analyser(text, level, clips).finish()


class _Analyser:
    def __init__(self, text: Text, level: Text | None, clips: bool) -> None:
        self.rules, lost_words, syntax_errors = _parse(text)
        self.reporter = reporter = Reporter(text.file, text.content)
        reporter.diagnostics += syntax_errors
        self.ontology = Ontology(self.rules, reporter, set(lost_words))
        self.entries = [entry for legend in self.rules.all(tree.Legend) for entry in legend.entries]
        self.symbols = match_setup.symbols(self.entries, reporter)
        self.players, self.turn = self._only(tree.Players), self._only(tree.Turn)
        self.material = cast(tree.Draft | tree.Lineups | None, self._only(tree.Draft, tree.Lineups))
        board, own_map = self._only(tree.Board), self._only(tree.Map)
        self.drawing = self._read_map(board, own_map, level)
        self.context = Context(
            self.ontology,
            match_setup.grid(board, self.drawing, bool(own_map or level or "map" in lost_words), reporter),
            match_setup.whole(self.players.count, 1, MOST_PLAYERS, "players", reporter)
            if self.players
            else 2,
            self.material is not None,
            self.turn is not None and self.turn.mode == "each piece once",
            self._helpers(),
            clips,
        )
        self.actions = Actions(self.context)

    def _only(self, *sorts: type[D]) -> D | None:
        found = [node for node in self.rules.declarations if isinstance(node, sorts)]
        for extra in found[1:]:
            self.reporter.error(extra.span, f"this is already said on line {found[0].span.line}")
        return found[0] if found else None

    def _read_map(self, board: tree.Board | None, own: tree.Map | None, level: Text | None) -> Drawing | None:
        if board is None:
            if (own or level) and "board" not in self.ontology.lost_words:
                self.reporter.error(own.span if own else Span(), "a map needs a board", "Add: board square")
            return None
        symbols = self.symbols + [word for word in self.ontology.lost_words if len(word) == 1]
        layers = [
            a.name for a in self.ontology.attributes.values() if (a.holder, a.sort) == ("cell", "number")
        ]
        drawing = read_map(own.lines, symbols, layers, self.reporter, own.span) if own else None
        if drawing and board.columns and board.rows:
            columns, rows = len(drawing.rows[0]), len(drawing.rows)
            if (board.columns.value, board.rows.value) != (columns, rows):
                self.reporter.error(board.span, f"the map is {columns} by {rows}", "Leave the size out here.")
        if level:
            reporter = Reporter(level.file, level.content)
            drawing = read_map(lines_of(level.content), symbols, layers, reporter, Span())
            self.reporter.diagnostics += reporter.diagnostics
        return drawing

    def _helpers(self) -> dict[str, tree.Define]:
        helpers: dict[str, tree.Define] = {}
        taken = {
            *FUNCTIONS,
            *(name for holder, name in self.ontology.attributes if holder in ("game", "player")),
        }
        for helper in self.rules.all(tree.Define):
            if helpers.setdefault(helper.name, helper) is not helper or helper.name in taken:
                self.reporter.error(helper.span, f"the name '{helper.name}' is already taken")
            if len(set(helper.parameters)) < len(helper.parameters):
                self.reporter.error(helper.span, "two of these values have the same name")
        return helpers

    def finish(self) -> Analysis:
        program = None
        try:
            program = self._program()
        except TooLargeError as error:
            message = f"with helpers written out, the rules are over {MOST_NODES:,} terms or {DEEPEST} levels"
            self.reporter.error(error.span, message, "Name shared values with 'let', and nest less.")
        self._check_members()
        if program and not has_errors(self.reporter.diagnostics):
            self._check_whole(program)
        found = sorted(
            dict.fromkeys(self.reporter.diagnostics),
            key=lambda d: (d.file != self.reporter.file, d.span.line),
        )
        return Analysis(
            tuple(found),
            self.rules,
            self.ontology,
            None if has_errors(found) else program,
            self.drawing,
            tuple(self.symbols),
            tuple(self.actions.log),
            tuple(self.context.sorts),
        )

    def _program(self) -> Program:
        rules, context, ontology, actions = self.rules, self.context, self.ontology, self.actions
        verbs = actions.verbs(rules)
        creation_rules = actions.creation_rules()
        moments = ("at game start", "at turn start", "after each action", "at turn end")
        setup, turn_start, after_action, turn_end = (actions.triggers(rules, moment) for moment in moments)
        goes_on = None
        if self.turn and self.turn.condition:
            goes_on = RuleScope(context, "ending").expect(self.turn.condition, "flag")
        elif self.turn and context.each_piece_acts:
            wake, goes_on, rest = actions.readiness(verbs, self.turn.span.line)
            turn_start = op.Block((wake, turn_start))
            turn_end = op.Block((turn_end, rest))
        limit, score = self._only(tree.Limit), self._only(tree.Score)
        if limit and limit.by_score and not score and "score" not in ontology.lost_words:
            self.reporter.error(limit.span, "there is no score to compare", "Add a line that begins 'score'.")
        if limit and limit.by_score and context.players == 1:
            hint = "Say what wins instead, as in: win when turn >= 20 and points >= 50"
            self.reporter.error(limit.span, "one player has no other score to beat", hint)
        materials = match_setup.materials(self.material, ontology)
        terrain, layers = ontology.of_holder("cell"), self.drawing.layers if self.drawing else ()
        program = Program(
            players=context.players,
            first_by_chance=bool(self.players and self.players.first_by_chance),
            grid=context.grid,
            zones=Zones(context.grid.size, 1)
            if context.grid
            else Zones(context.players + 1, max([1, *map(len, materials)])),
            classes=len(ontology.classes),
            terrain=terrain,
            ground=next((kind.index for kind in ontology.concrete(terrain)), len(ontology.classes)),
            materials=materials,
            attributes=tuple(ontology.attributes.values()),
            sources=ontology.sources(),
            layers=tuple(ontology.attributes["cell", name] for name in layers),
            legend=tuple(match_setup.legend(entry, context) for entry in self.entries),
            verbs=tuple(verbs),
            turn_goes_on=goes_on,
            setup=setup,
            turn_start=turn_start,
            after_action=after_action,
            turn_end=turn_end,
            removals=actions.removals(),
            endings=actions.endings(rules),
            limit=self._certain(limit.turns, "number", "the limit") if limit else None,
            limit_by_score=bool(limit and limit.by_score),
            score=self._certain(score.value if score else tree.Literal(0), "fraction", "the score"),
            creation_rules=creation_rules,
            clips=context.clips,
        )
        return program if context.grid or not adds_pieces(program.everything) else _with_room(program)

    def _certain(self, node: tree.Expression, sort: Sort, what: str) -> Term:
        scope = RuleScope(self.context, "score")
        return certain(scope, scope.expect(node, sort), node, what)

    def _check_members(self) -> None:
        error = self.reporter.error
        for player in self.rules.all(tree.PlayerDefinition):
            for member in player.body:
                if isinstance(member, tree.Removal | tree.Look):
                    error(member.span, "this belongs in a class")
        for kind in self.ontology.classes.values():
            for look in [member for member in kind.members if isinstance(member, tree.Look)]:
                if not re.fullmatch(r"#[0-9a-fA-F]{6}", look.colour):
                    error(look.span, "this is not a colour", 'Write one such as "#3f83f0".')
                if look.shape and look.shape not in _SHAPES.split():
                    self.ontology.unknown(look.span, "shape", look.shape, _SHAPES.split())
            if kind.terrain and not self.context.grid and not kind.parent:
                RuleScope(self.context, "score").board(tree.Node(span=kind.span))
        for entry in self.entries[:1]:
            RuleScope(self.context, "score").board(entry)

    def _check_whole(self, program: Program) -> None:
        if not program.verbs:
            self.reporter.error(Span(), "nobody can do anything in this game", "Add an 'action'.")
        elif Numbering(program).count >= UNBOUNDED:
            widest = max(program.verbs, key=lambda verb: len(verb.targets))
            hint = "Split this action in two, or choose its targets 'next to' something."
            self.reporter.error(Span(widest.line), "there are over 2 billion possible actions", hint)
        elif not program.limit and Part.RESULTS not in program.everything.writes:
            self.reporter.warning(Span(), "this game never ends", "Add 'win when', 'lose when' or 'limit'.")
        fielded = program.materials and not program.grid
        if program.pieces and not fielded and not contains(op.Create, program.everything):
            hint = "Create some 'at game start', draw them on a map or, with no board, add a 'material' line."
            first = next(kind for kind in self.ontology.classes.values() if not kind.terrain)
            self.reporter.warning(first.span, "no piece ever comes into play", hint)
        for name, line in rolled_constants(program, self.ontology, changing=True).items():
            if not 0 <= (literal := self.ontology.constants[name].literal).value <= 1:
                message = f"{name} starts at {literal.value:g}, and line {line} takes it as a chance"
                self.reporter.warning(literal.span, message, chance_hint(literal.value))
        for name, helper in self.context.helpers.items():
            if name not in self.context.used_helpers:
                self.reporter.warning(helper.span, f"'{name}' is never used, and so is not checked")


def _with_room(program: Program) -> Program:
    """A game with no board, given room for the pieces that it adds. Its action ids must still fit."""
    by_class = min(PIECES_A_CLASS * max(program.classes, 1), MOST_CAPACITY)
    for capacity in (max(by_class, LEAST_CAPACITY), by_class):
        program = replace(program, zones=program.zones._replace(capacity=capacity))
        if Numbering(program).count < UNBOUNDED:
            break
    return program
