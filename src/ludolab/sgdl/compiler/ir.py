"""Writing LLVM IR as text, with Python's operators and `with` blocks.

llvmlite's own builder takes longer to make and print a module than LLVM takes to compile it.
Every whole number in a register is 64 bits wide; memory has the narrow types of `struct`'s format codes.
"""

import contextlib
import struct
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Union

WHOLE, REAL, FLAG, POINTER = "i64", "double", "i1", "ptr"
Operand = Union["Value", int, float, bool]
METADATA = '!0 = !{!"branch_weights", i32 100000, i32 1}'  # which `Code.expect` refers to

_MOST_UNROLLED = 4
_STORAGE = {
    "?": "i8",
    "b": "i8",
    "B": "i8",
    "h": "i16",
    "H": "i16",
    "i": "i32",
    "q": WHOLE,
    "Q": WHOLE,
    "f": "float",
    "d": REAL,
}
_WHOLE_TESTS = {"==": "eq", "!=": "ne", "<": "slt", "<=": "sle", ">": "sgt", ">=": "sge"}
_OVERFLOWING = {"+": "sadd", "-": "ssub", "*": "smul"}
_REAL_TESTS = {"==": "oeq", "!=": "une", "<": "olt", "<=": "ole", ">": "ogt", ">=": "oge"}


def _operator(whole: str, real: str = "") -> Callable[["Value", Operand], "Value"]:
    def apply(left: "Value", right: Operand) -> "Value":
        name = real if left.type == REAL else whole
        return left.code.emit(left.type, f"{name} {left}, {left.code.lift(right).text}")

    return apply


def _comparison(operator: str) -> Callable[["Value", Operand], "Value"]:
    return lambda left, right: left.compare(operator, right)


class Value:
    """A register or a constant. `//`, `%` and `>>` are for numbers that are not negative."""

    __slots__ = ("code", "text", "type")

    def __init__(self, code: "Code", type: str, text: str) -> None:
        self.code, self.type, self.text = code, type, text

    def __str__(self) -> str:
        return f"{self.type} {self.text}"

    def compare(self, operator: str, other: Operand) -> "Value":
        test = f"fcmp {_REAL_TESTS[operator]}" if self.type == REAL else f"icmp {_WHOLE_TESTS[operator]}"
        return self.code.emit(FLAG, f"{test} {self}, {self.code.lift(other).text}")

    def below(self, count: Operand) -> "Value":
        """Whether this is from 0 to count - 1."""
        return self.code.emit(FLAG, f"icmp ult {self}, {self.code.lift(count).text}")

    def with_overflow(self, operator: str, other: "Value") -> tuple["Value", "Value"]:
        """A sum, difference or product of whole numbers, and whether it wrapped."""
        pair = self.code.call(
            f"llvm.{_OVERFLOWING[operator]}.with.overflow.i64", self, other, result="{i64, i1}"
        )
        return self.code.emit(WHOLE, f"extractvalue {pair}, 0"), self.code.emit(
            FLAG, f"extractvalue {pair}, 1"
        )

    def cast(self, how: str, type: str) -> "Value":
        return self.code.emit(type, f"{how} {self} to {type}")

    def choose(self, then: Operand, otherwise: Operand) -> "Value":
        chosen = self.code.lift(then)
        return self.code.emit(chosen.type, f"select {self}, {chosen}, {self.code.lift(otherwise)}")

    def at_most(self, limit: Operand) -> "Value":
        return (self < limit).choose(self, limit)

    def at_least(self, limit: Operand) -> "Value":
        return (self > limit).choose(self, limit)

    def words(self) -> list["Value"]:
        """Of an integer that may be wider than a word, the lowest first."""
        if self.type == WHOLE:
            return [self]
        return [(self >> shift).cast("trunc", WHOLE) for shift in range(0, int(self.type[1:]), 64)]

    def widened(self, type: str) -> "Value":
        return self if type == self.type else self.cast("zext", type)

    def _counted(self, intrinsic: str, *options: bool) -> "Value":
        count = self.code.call(f"llvm.{intrinsic}.{self.type}", self, *options, result=self.type)
        return count if self.type == WHOLE else count.cast("trunc", WHOLE)

    def bit_count(self) -> "Value":
        return self._counted("ctpop")

    def lowest_bit(self) -> "Value":
        """The position of one that is set. There must be one."""
        return self._counted("cttz", True)

    def highest_bit(self) -> "Value":
        return self.code.lift(int(self.type[1:]) - 1) - self._counted("ctlz", True)

    def __invert__(self) -> "Value":
        return self ^ (True if self.type == FLAG else -1)

    __radd__ = _operator("add", "fadd")
    __add__, __sub__, __mul__ = _operator("add", "fadd"), _operator("sub", "fsub"), _operator("mul", "fmul")
    __floordiv__, __mod__, __truediv__ = _operator("udiv"), _operator("urem"), _operator("sdiv", "fdiv")
    __and__, __or__, __xor__ = _operator("and"), _operator("or"), _operator("xor")
    __lshift__, __rshift__ = _operator("shl"), _operator("lshr")
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("<", "<=", ">", ">="))
    equals, differs = _comparison("=="), _comparison("!=")


class Memory:
    """An array of one type, `stride` bytes apart. `value` is its first item."""

    def __init__(self, base: Value, format: str, offset: int = 0, stride: int = 0) -> None:
        self.code, self.base, self.format, self.offset = base.code, base, format, offset
        self.stride = stride or struct.calcsize(format)

    @staticmethod
    def at(whole: "Memory", index: Operand) -> "Memory":
        """The same array, from one of its items on."""
        return Memory(whole.address(index), whole.format, 0, whole.stride)

    def address(self, index: Operand = 0) -> Value:
        code, base, offset = self.code, self.base, self.offset
        if isinstance(index, Value):
            base = code.emit(POINTER, f"getelementptr [{self.stride} x i8], {base}, {index}")
        else:
            offset += int(index) * self.stride
        return code.emit(POINTER, f"getelementptr i8, {base}, i64 {offset}") if offset else base

    def __getitem__(self, index: Operand) -> Value:
        type = _STORAGE[self.format]
        loaded = self.code.emit(type, f"load {type}, {self.address(index)}, align 1")
        if self.format == "?":
            return loaded.differs(0)
        return (
            loaded
            if type in (WHOLE, REAL)
            else loaded.cast("zext" if self.format.isupper() else "sext", WHOLE)
        )

    def wide(self, index: Operand, words: int) -> Value:
        """Some words from an index on, as one integer."""
        return self.code.emit(f"i{64 * words}", f"load i{64 * words}, {self.address(index)}, align 1")

    def compare_many(self, first: int, count: int, operator: str, other: Value) -> Value:
        """A bit for each of some items in a row. The other value must fit an item."""
        code, item = self.code, _STORAGE[self.format]
        vector, narrow = f"<{count} x {item}>", other.cast("zext" if other.type == FLAG else "trunc", item)
        one = code.emit(vector, f"insertelement {vector} poison, {narrow}, i32 0")
        others = code.emit(vector, f"shufflevector {one}, {one}, <{count} x i32> zeroinitializer")
        items = code.emit(vector, f"load {vector}, {self.address(first)}, align 1")
        flags = code.emit(f"<{count} x i1>", f"icmp {_WHOLE_TESTS[operator]} {items}, {others.text}")
        return flags.cast("bitcast", f"i{count}")

    def __setitem__(self, index: Operand, operand: Operand) -> None:
        value, type = self.code.lift(operand), _STORAGE[self.format]
        if value.type != type:
            how = {FLAG: "zext", REAL: "fptrunc"}.get(value.type, "sitofp" if type == "float" else "trunc")
            value = value.cast(how, type)
        self.code.write(f"store {value}, {self.address(index)}, align 1")

    @property
    def value(self) -> Value:
        return self[0]

    @value.setter
    def value(self, operand: Operand) -> None:
        self[0] = operand

    def fill(self, byte: int, count: int) -> None:
        """Set every byte of the first `count` items."""
        size = count * self.stride
        self.code.write(f"call void @llvm.memset.p0.i64({self.address()}, i8 {byte}, i64 {size}, i1 false)")


class Variable:
    """A local that LLVM will keep in a register."""

    def __init__(self, code: "Code", initial: Operand) -> None:
        self.code, self.type, self.name = code, code.lift(initial).type, f"%{code.label()}"
        code.locals.append(f"{self.name} = alloca {self.type}")
        self.value = initial

    @property
    def value(self) -> Value:
        return self.code.emit(self.type, f"load {self.type}, ptr {self.name}")

    @value.setter
    def value(self, operand: Operand) -> None:
        self.code.write(f"store {self.code.lift(operand)}, ptr {self.name}")


@dataclass(frozen=True)
class Loop:
    index: Value
    next: str  # the label that goes on to the next round
    end: str


class Code:
    """The body of one function, under construction."""

    def __init__(self, parameters: list[str]) -> None:
        self.arguments = [Value(self, type, f"%a{index}") for index, type in enumerate(parameters)]
        self.locals: list[str] = []
        self.lines: list[str] = []
        self.write = self.lines.append
        self.epilogues: list[Callable[[], None]] = []  # emit what follows the body
        self._names = 0

    def label(self) -> str:
        self._names += 1
        return f"v{self._names}"

    def lift(self, operand: Operand) -> Value:
        if isinstance(operand, Value):
            return operand
        if isinstance(operand, bool):
            return Value(self, FLAG, str(operand).lower())
        if isinstance(operand, int):
            return Value(self, WHOLE, str(operand))
        return Value(self, REAL, f"0x{struct.pack('>d', operand).hex()}")

    def words(self, count: int) -> Memory:
        """A small array on the stack."""
        name = f"%{self.label()}"
        self.locals.append(f"{name} = alloca [{count} x i64]")
        return Memory(Value(self, POINTER, name), "q")

    def stacked(self, values: Sequence[Operand]) -> Memory:
        """Some whole numbers, in an array on the stack."""
        array = self.words(len(values))
        for index, value in enumerate(values):
            array[index] = value
        return array

    def pointer(self, address: int) -> Value:
        return Value(self, POINTER, f"inttoptr (i64 {address} to ptr)")

    def emit(self, type: str, instruction: str) -> Value:
        name = f"%{self.label()}"
        self.write(f"{name} = {instruction}")
        return Value(self, type, name)

    def call(self, function: str | int, *arguments: Operand, result: str = WHOLE) -> Value:
        """Call a function by its name or address. LLVM declares its own intrinsics."""
        callee = f"@{function}" if isinstance(function, str) else self.pointer(function).text
        return self.emit(result, f"call {result} {callee}({', '.join(str(self.lift(a)) for a in arguments)})")

    def place(self, label: str) -> None:
        self.write(f"br label %{label}\n{label}:")

    def jump(self, label: str) -> None:
        self.write(f"br label %{label}\n{self.label()}:")

    def jump_if(self, condition: Value, label: str, expected: bool = True) -> None:
        onward = self.label()
        yes, no = (label, onward) if expected else (onward, label)
        self.write(f"br {condition}, label %{yes}, label %{no}\n{onward}:")

    def jump_unless(self, condition: Value, label: str) -> None:
        self.jump_if(condition, label, False)

    def switch(self, value: Value, cases: Mapping[int, str], otherwise: str) -> None:
        """Jump to the label for a value."""
        listed = " ".join(f"i64 {case}, label %{label}" for case, label in cases.items())
        self.write(f"switch {value}, label %{otherwise} [{listed}]\n{self.label()}:")

    def cases(self, value: Value, cases: Iterable[int]) -> Iterator[int]:
        """Yields each case, in code that runs if the value is that one."""
        labels, end = {case: self.label() for case in cases}, self.label()
        self.switch(value, labels, end)
        for case, label in labels.items():
            self.place(label)
            yield case
            self.jump(end)
        self.place(end)

    def expect(self, condition: Value, label: str) -> None:
        """As `jump_unless`, for a jump that is hardly ever made."""
        onward = self.label()
        self.write(f"br {condition}, label %{onward}, label %{label}, !prof !0\n{onward}:")

    def leave(self, result: Operand = 0) -> None:
        self.write(f"ret {self.lift(result)}\n{self.label()}:")

    @contextlib.contextmanager
    def section(self) -> Iterator[str]:
        """Yields the label of the section's end, to jump to."""
        end = self.label()
        yield end
        self.place(end)

    @contextlib.contextmanager
    def when(self, condition: Value) -> Iterator[str]:
        with self.section() as end:
            self.jump_unless(condition, end)
            yield end

    @contextlib.contextmanager
    def forever(self) -> Iterator[tuple[str, str]]:
        """Yields the labels of the loop's top and end."""
        top = self.label()
        with self.section() as end:
            self.place(top)
            yield top, end
            self.jump(top)

    @contextlib.contextmanager
    def count(self, times: Value | int) -> Iterator[Loop]:
        if times == 1:
            with self.section() as end:
                yield Loop(self.lift(0), end, end)
            return
        counter = Variable(self, 0)
        with self.forever() as (_, end):
            index = counter.value
            self.jump_unless(index < times, end)
            with self.section() as onward:
                yield Loop(index, onward, end)
            counter.value = index + 1

    def rounds(self, times: Value | int) -> Iterator[Value]:
        """Like `count`, but a loop of a known, small length is written out. Yields the index."""
        if isinstance(times, int) and times <= _MOST_UNROLLED:
            yield from map(self.lift, range(times))
        else:
            with self.count(times) as loop:
                yield loop.index

    def text(self, heading: str, attributes: str) -> str:
        for epilogue in self.epilogues:
            epilogue()
        parameters = ", ".join(map(str, self.arguments))
        return "\n".join(
            [f"define {heading}({parameters}) {attributes} {{", *self.locals, *self.lines, "unreachable\n}"]
        )
