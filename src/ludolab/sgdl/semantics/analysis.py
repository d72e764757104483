"""From a whole rule tree to a `Program`, reporting every mistake on the way."""

import functools
import re
from dataclasses import dataclass
from typing import TypeVar, cast

from ludolab.core.diagnostics import Diagnostic, Reporter, Span, has_errors
from ludolab.core.files import Text
from ludolab.core.lazy import lazy
from ludolab.sgdl import tree
from ludolab.sgdl.parser import parse_leniently
from ludolab.sgdl.semantics import board_shapes, cards, match_setup
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.actions import Actions, Logged
from ludolab.sgdl.semantics.agenda import Agenda
from ludolab.sgdl.semantics.board import Drawing, lines_of, read_map
from ludolab.sgdl.semantics.capacities import MOST_ZONE_PLACES, with_capacities
from ludolab.sgdl.semantics.events import lasting_changes
from ludolab.sgdl.semantics.expressions import RuleScope
from ludolab.sgdl.semantics.functions import FUNCTIONS, UNRESERVED_FUNCTIONS
from ludolab.sgdl.semantics.numbering import UNBOUNDED, Numbering
from ludolab.sgdl.semantics.odds import chance_hint, rolled_constants
from ludolab.sgdl.semantics.ontology import Ontology
from ludolab.sgdl.semantics.program import Area, Program
from ludolab.sgdl.semantics.scope import DEEPEST, MOST_NODES, Context, TooLargeError
from ludolab.sgdl.semantics.terms import Part, Sort, Term, contains, find
from ludolab.sgdl.semantics.words import Words
from ludolab.sgdl.traversal import walk

# What the block of each declaration may hold, besides attributes and actions.
_MEMBERS: dict[str, tuple[type, ...]] = {
    "'player'": (tree.Zone,),
    "a class": (tree.Removal, tree.Look, tree.Variants, tree.Handler, tree.Always, tree.Trigger),
    "terrain": (tree.Removal, tree.Look, tree.Variants, tree.Zone),
    "a phase": (tree.Trigger,),
}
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
        self.players, self.turn = self._only(tree.Players), self._only(tree.Turn)
        seats, teams = match_setup.seats(self.players, reporter), self._only(tree.Teams)
        words = Words(self.rules, reporter)
        self.rules = words.filled_in(self.rules, lost_words)
        self.ontology = Ontology(self.rules, reporter, set(lost_words), seats, words)
        self.entries = [entry for legend in self.rules.all(tree.Legend) for entry in legend.entries]
        self.symbols = match_setup.symbols(self.entries, reporter)
        self.material = cast(tree.Draft | tree.Lineups | None, self._only(tree.Draft, tree.Lineups))
        board, own_map = self._only(tree.Board), self._only(tree.Map)
        self.drawing = self._read_map(board, own_map, level)
        self.context = Context(
            self.ontology,
            board_shapes.grid(board, self.drawing, bool(own_map or level or "map" in lost_words), reporter),
            seats,
            self.material is not None,
            self.turn is not None and self.turn.mode == "each piece once",
            self._helpers(),
            clips,
            Agenda(reporter),
            match_setup.seat_teams(self.players, teams, seats, reporter),
            teams.value if teams else None,
        )
        self.actions = Actions(self.context, self.rules)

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
        if drawing and board.columns and board.rows and board.tiling in ("square", "hex"):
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
            *(name for name in FUNCTIONS if name not in UNRESERVED_FUNCTIONS),
            *(name for holder, name in self.ontology.attributes if holder in ("game", "player")),
            *(name for holder, name in self.ontology.zones if holder != "cell"),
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
        context.modifiers = lasting_changes(context, rules)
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
        tasks, payoff = actions.tasks(), self._only(tree.Payoff)
        worth = self._certain(payoff.value, "fraction", "the payoff") if payoff else None
        points = self._certain(score.value if score else tree.Literal(0), "fraction", "the score")
        if worth and not score and not contains(op.HasWon, worth):
            points = worth
        at_once = self.turn is not None and self.turn.mode == "all at once"
        materials = match_setup.materials(self.material, ontology)
        terrain, layers = ontology.of_holder("cell"), self.drawing.layers if self.drawing else ()
        program = Program(
            players=context.players,
            first_by_chance=bool(self.players and self.players.first_by_chance),
            grid=context.grid,
            area=Area(context.grid.size, 1)
            if context.grid
            else Area(context.players + 1, max([1, *map(len, materials)])),
            classes=len(ontology.classes),
            terrain=terrain,
            ground=next((kind.index for kind in ontology.concrete(terrain)), len(ontology.classes)),
            materials=materials,
            attributes=tuple(ontology.attributes.values()),
            sources=ontology.sources(),
            layers=tuple(ontology.attributes["cell", name] for name in layers),
            legend=tuple(match_setup.legend(entry, context) for entry in self.entries),
            verbs=(*verbs, *context.agenda.choices),
            turn_goes_on=goes_on,
            setup=setup,
            turn_start=turn_start,
            after_action=after_action,
            turn_end=turn_end,
            removals=actions.removals(),
            endings=actions.endings(rules),
            limit=self._certain(limit.turns, "number", "the limit") if limit else None,
            limit_by_score=bool(limit and limit.by_score),
            score=points,
            creation_rules=creation_rules,
            clips=context.clips,
            zones=tuple(ontology.zones.values()),
            tasks=tasks,
            enters=context.events["enters"].task if "enters" in context.events else 0,
            dies=context.events["dies"].task if "dies" in context.events else 0,
            modifiers=tuple(context.modifiers.items()),
            simultaneous=op.literal(True) if at_once else actions.simultaneous(),
            phases=tuple(ontology.phases.values()),
            seat_teams=context.seat_teams,
            team=self._team(),
            payoff=worth,
            zero_sum=bool(payoff and payoff.zero_sum),
            sight=self._sight(),
        )
        return with_capacities(program)

    def _team(self) -> Term | None:
        scope, node = RuleScope(self.context, "score"), self.context.team_rule or tree.Node()
        team = scope.team(op.ME, node)
        return team and scope.certain(team, node, "a team")

    def _sight(self) -> Term | None:
        if not (fog := self._only(tree.Fog)):
            return None
        self_ = op.Variable("piece", op.SELF, self.ontology.of_holder("piece"))
        scope = RuleScope(self.context, "score", op.Owner(self_), {"self": self_}, (self_,))
        scope.board(fog)
        return scope.certain(scope.expect(fog.sight, "number"), fog, "sight")

    def _certain(self, node: tree.Expression, sort: Sort, what: str) -> Term:
        scope = RuleScope(self.context, "score")
        return scope.certain(scope.expect(node, sort), node, what)

    def _check_members(self) -> None:
        error = self.reporter.error
        for player in self.rules.all(tree.PlayerDefinition):
            for member in player.body:
                if isinstance(member, tree.Removal | tree.Look):
                    error(member.span, "this belongs in a class")
                else:
                    self._check_member(member, "'player'")
        for phase in self.rules.all(tree.Phase):
            for member in phase.body:
                self._check_member(member, "a phase")
        self._check_zones()
        for kind in self.ontology.classes.values():
            for member in kind.members:
                self._check_member(member, "terrain" if kind.terrain else "a class")
            for look in [member for member in kind.members if isinstance(member, tree.Look)]:
                if not re.fullmatch(r"#[0-9a-fA-F]{6}", look.colour):
                    error(look.span, "this is not a colour", 'Write one such as "#3f83f0".')
                if look.shape and look.shape not in _SHAPES.split():
                    self.ontology.unknown(look.span, "shape", look.shape, _SHAPES.split())
            if kind.terrain and not self.context.grid and not kind.parent:
                RuleScope(self.context, "score").board(tree.Node(span=kind.span))
        for entry in self.entries[:1]:
            RuleScope(self.context, "score").board(entry)

    def _check_member(self, member: tree.Declaration, home: str) -> None:
        fits = isinstance(member, (tree.Action, *_MEMBERS[home]))
        if isinstance(member, tree.Attribute):
            fits = home != "a phase"
        elif isinstance(member, tree.Trigger):
            fits &= member.moment != "at game start" and (
                member.moment != "at phase start" or home == "a phase"
            )
        if not fits:
            self.reporter.error(member.span, f"this cannot be in {home}", "Move it to the top level.")

    def _check_zones(self) -> None:
        for zone in self.ontology.zones.values():
            if zone.refill and cards.refill_of(RuleScope(self.context, "score"), zone) in (None, zone):
                others = [one.name for one in self.ontology.zones.values() if one is not zone]
                self.ontology.unknown(Span(zone.line), "other zone", zone.refill, others)
        for node in walk(self.rules):
            is_teams = isinstance(node, tree.Zone | tree.Attribute) and node.audience == "seen by team"
            if is_teams and not self.context.seat_teams:
                hint = "Write 'teams 1, 3 against 2, 4'. For teams that rules decide, use 'reveal ... to'."
                self.reporter.error(node.span, "'seen by team' needs fixed teams", hint)

    def _check_whole(self, program: Program) -> None:
        if not program.verbs:
            self.reporter.error(Span(), "nobody can do anything in this game", "Add an 'action'.")
        elif program.zone_places > MOST_ZONE_PLACES:
            message = f"the zones together have room for over {MOST_ZONE_PLACES:,} pieces"
            self.reporter.error(Span(program.zones[0].line), message, "Give them less with 'holds'.")
        elif Numbering(program).count >= UNBOUNDED:
            widest = max(program.verbs, key=lambda verb: len(verb.targets))
            hint = "Split this action in two, or choose its targets 'next to' something."
            self.reporter.error(Span(widest.line), "there are over 2 billion possible actions", hint)
        elif not program.limit and Part.RESULTS not in program.everything.writes:
            self.reporter.warning(Span(), "this game never ends", "Add 'win when', 'lose when' or 'limit'.")
        fielded = program.materials and not program.grid
        ends = any(one.result == "end" for one in find(op.Declare, program.everything))
        if ends and program.score == op.Widen(op.literal(0)):
            self.reporter.error(
                Span(), "there is no score to decide who wins at the end", "Add a 'score' line."
            )
        if (
            program.pieces
            and not fielded
            and not program.zones
            and not contains(op.Create, program.everything)
        ):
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
