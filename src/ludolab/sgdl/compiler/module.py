"""One game's functions and constant tables, as they are being written."""

import array
import contextlib
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, TypeVar

from ludolab.core.faults import MOST_ACTIONS
from ludolab.sgdl.compiler.ir import METADATA, POINTER, WHOLE, Code
from ludolab.sgdl.compiler.layout import WIDEST_BITBOARD, Layout
from ludolab.sgdl.compiler.ranges import Ranges
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.numbering import Numbering
from ludolab.sgdl.semantics.program import Program
from ludolab.sgdl.semantics.terms import contains

T = TypeVar("T")
_MOST_INLINED_LINES = 600
_OVERREAD = 64  # bytes that a comparison of many cells at a time may read beyond the last


class Module:
    def __init__(self, program: Program, counter: int = 0, optimise: bool = True) -> None:
        """Without `optimise`, every rule is compiled as it is written. It plays the same."""
        self.program, self.optimise, self.ranges = program, optimise, Ranges(program)
        self.nones = {
            "piece": 0,
            "cell": program.places,
            "player": program.players,
            "class": program.classes,
            "number": 0,
            "zone": 0,
        }
        self.counter = counter  # the address of a word in which to count the rounds of all loops, or 0
        self.layout = Layout(program)
        self.uses_bitboards = optimise and 0 < self.layout.words <= WIDEST_BITBOARD
        self._shared: dict[Hashable, Any] = {}
        self.numbering = Numbering(program)
        self.most_actions = min(self.numbering.count, MOST_ACTIONS)
        self.fuel = -(-self.layout.size // 8) * 8  # scratch, as is all that follows it
        self.action_list = self.fuel + 8
        self.scratch = self.capacity = self.action_list + max(self.most_actions * 4, _OVERREAD)
        self.watched = program.removals.reads | program.endings.reads
        if contains(op.Stuck, program.removals, program.endings):
            self.watched |= program.in_play.reads
        self.functions: dict[str, str] = {}
        self.tables: dict[Hashable, array.array[int]] = {}

    @contextlib.contextmanager
    def function(
        self, name: str, *parameters: str, result: str = WHOLE, public: bool = True, seldom: bool = False
    ) -> Iterator[Code]:
        """Define a function. Its first two arguments are the game's data and the state.

        One that runs `seldom` gets LLVM's quick code generator, which takes half as long.
        """
        code = Code([POINTER, POINTER, *parameters])
        yield code
        self.functions[name] = code.text(
            f"{'' if public else 'internal '}{result} @{name}", "nounwind" + " optnone noinline" * seldom
        )

    def shared(self, make: Callable[["Module"], T]) -> T:
        """The one planner of a kind that all functions use."""
        if make not in self._shared:
            self._shared[make] = make(self)
        planner: T = self._shared[make]
        return planner

    def is_new(self, name: str) -> bool:
        """Whether a function has yet to be defined. If so, the caller must now define it."""
        is_new = name not in self.functions
        self.functions.setdefault(name, "")
        return is_new

    def rename(self, old: str, new: str) -> None:
        self.functions[new] = self.functions.pop(old).replace(f"@{old}(", f"@{new}(", 1)

    def keep_scratch(self) -> None:
        """The functions so far are called while later ones use scratch memory, so they must not share it."""
        self.scratch = self.capacity

    def table(self, key: Hashable, format: str, values: Callable[[], Iterable[int]]) -> int:
        """The address of a constant table, which is filled when first asked for."""
        if key not in self.tables:
            self.tables[key] = array.array(format, values())
        return self.tables[key].buffer_info()[0]

    def text(self) -> str:
        return "\n".join([*self._inlined(), METADATA])

    def _inlined(self) -> Iterator[str]:
        """The functions, of which those that add little code when copied into their callers are so marked."""
        calls = Counter(re.findall(r" @(\w+)\(", "".join(self.functions.values())))
        for name, text in self.functions.items():
            is_small = text.count("\n") * (calls[name] - 1) <= _MOST_INLINED_LINES
            if is_small and text.startswith("define internal") and "noinline" not in text:
                text = text.replace(" nounwind", " nounwind alwaysinline", 1)
            yield text
