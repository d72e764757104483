"""An SGDL game, ready to play."""

import copy
from collections.abc import Mapping
from dataclasses import replace
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from ludolab.core.diagnostics import InputError, has_errors
from ludolab.core.features import Features
from ludolab.core.game import Kind, Parameter, Rule
from ludolab.core.lazy import lazy
from ludolab.core.source import Source, Value
from ludolab.sgdl import constants, tree
from ludolab.sgdl.checker import analyses, check, impossible_chances, settable
from ludolab.sgdl.compiler.engine import engine_for
from ludolab.sgdl.compiler.game_start import NO_DIGIT
from ludolab.sgdl.loop_counts import mean_rounds
from ludolab.sgdl.reader import CompiledGame
from ludolab.sgdl.semantics import independence
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.ontology import Class
from ludolab.sgdl.semantics.terms import contains
from ludolab.sgdl.state import SgdlState

_ROUND_COST = 0.005  # in microseconds, fitted to the bundled games


class SgdlGame(CompiledGame):
    def __init__(self, source: Source) -> None:
        source = settable(source)
        self.warnings = check(source)
        if has_errors(self.warnings):
            raise InputError(self.warnings)
        self.analysis = analysis = next(analyses(source))
        assert analysis.program
        self.program = program = analysis.program
        self.drawing = analysis.drawing
        self._written = self._written_parameters(source)
        self.engine = engine_for(program)
        self.kinds = tuple(map(self._kind, analysis.ontology.classes.values()))
        self.rules = tuple(Rule(*logged) for logged in analysis.log)
        self.materials = tuple(tuple(self.kinds[kind].name for kind in kinds) for kinds in program.materials)
        if program.grid:
            self.tiling = "hex" if program.grid.hexagonal else "square"
            self.holes = program.grid.holes
        self.player_counts = constants.player_counts(analysis.rules)
        self.seats_alike = independence.seats_alike(program)
        one_step_a_turn = not program.turn_goes_on and not contains(op.Again, program.everything)
        one_step_a_turn &= not (program.asks or program.simultaneous)
        if one_step_a_turn and isinstance(program.limit, op.Literal):
            self.tick_limit = max(int(program.limit.value), 1)
        self.pass_action = self.engine.numbering.passing
        self._written_data = self._data_as_written()
        self._apply(source)

    def new_state(self) -> SgdlState:
        return SgdlState(self)

    def with_values(self, values: Mapping[str, Value]) -> Self:
        """The same game with some constants changed. It shares this one's machine code."""
        if constants.PLAYERS in values or constants.own_values(self.analysis.ontology, values):  # new rules
            return super().with_values(values)
        twin = object.__new__(type(self))
        cached = ("native", "levels", "step_cost", "call_costs")
        vars(twin).update((name, value) for name, value in vars(self).items() if name not in cached)
        twin._apply(replace(self.source, settings={**self.source.settings, **values}))
        return twin

    @lazy
    def step_cost(self) -> float:
        sample, step = mean_rounds(self, self.program, "sample", "step")
        return _ROUND_COST * (1 + sample + step)

    @lazy
    def call_costs(self) -> tuple[float, float, float]:
        legal, score, _, step = mean_rounds(self, self.program, "legal", "score", "sample", "step")
        return _ROUND_COST * step, _ROUND_COST * legal, _ROUND_COST * score

    @lazy
    def features(self) -> Features:
        return self.engine.features(tuple(kind.name for kind in self.kinds), brief=False)

    @lazy
    def brief_features(self) -> Features:
        return self.engine.features(tuple(kind.name for kind in self.kinds), brief=True)

    def text(self) -> str:
        """The rule file with this game's changed constants written in, and its comments and layout kept."""
        return constants.patched_text(self.source.rules.content, self.analysis.ontology, self.source.settings)

    def _apply(self, source: Source) -> None:
        ontology = self.analysis.ontology
        self.source, self._data, parameters = source, self._written_data.copy(), dict(self._written)
        settings = constants.resolve(ontology, source.settings)
        if errors := impossible_chances(source, self.analysis, settings):
            raise InputError(errors)
        for name, value in settings.items():
            self._fill(self._data, name, value)
            parameters[name] = replace(parameters[name], value=value)
        self.parameters = tuple(parameters.values())
        self.model = copy.copy(self.engine.model)
        self.model.game = self._data.ctypes.data

    def _fill(self, data: NDArray[np.int64], name: str, value: Value) -> None:
        constant = self.analysis.ontology.constants[name]
        (data.view(np.float64) if constant.attribute.sort == "fraction" else data)[constant.slots] = value

    def _data_as_written(self) -> NDArray[np.int64]:
        """A word for each slot, then a byte a cell for the map's symbols and for each of its layers."""
        drawing, cells = self.drawing, self.program.places
        codes = {symbol: index for index, symbol in enumerate(self.analysis.symbols, 1)}
        drawn = [codes.get(symbol, 0) for symbol in ("".join(drawing.rows) if drawing else "." * cells)]
        for rows in drawing.layers.values() if drawing else ():
            drawn += [int(symbol) if symbol.isdigit() else NO_DIGIT for symbol in "".join(rows)]
        slots = len(self.program.sources)
        data = np.zeros(slots + len(drawn) // 8 + 1, np.int64)
        data[slots:].view(np.uint8)[: len(drawn)] = drawn
        for slot, value in self.analysis.ontology.fixed.items():
            data[slot] = value
        for name, parameter in self._written.items():
            self._fill(data, name, parameter.value)
        return data

    def _written_parameters(self, source: Source) -> dict[str, Parameter]:
        ontology = self.analysis.ontology
        odds, fielded = independence.only_odds(self.program), independence.only_through_material(self.program)
        names, parameters = list(ontology.classes), {}
        for name, constant in ontology.constants.items():
            attribute, value = constant.attribute, constant.literal.value
            needs = [names[slot - attribute.slot] for slot in constant.slots if attribute in fielded]
            value = float(value) if attribute.sort == "fraction" else value
            choices = constants.choices_of(constant, source)
            if name in self.analysis.chances:
                choices = tuple(one for one in choices if 0 <= one <= 1)
            parameters[name] = Parameter(name, value, choices, attribute in odds, frozenset(needs))
        return parameters

    def _kind(self, kind: Class) -> Kind:
        members = [member for ancestor in kind.lineage() for member in ancestor.members]
        look = next((member for member in members if isinstance(member, tree.Look)), None)
        role: Literal["terrain", "wall", "unit"] = "terrain" if kind.terrain else "unit"
        if look is None:
            return Kind(kind.name, role)
        if role == "unit" and members == [look] and look.shape in ("block", "rock"):
            role = "wall"
        return Kind(kind.name, role, look.colour.lower(), look.shape)
