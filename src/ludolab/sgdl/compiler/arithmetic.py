"""Code for arithmetic. A result that cannot be represented is a fault, never a wrapped or clipped value."""

from ludolab.core.faults import Cause
from ludolab.sgdl.compiler.geometry import NUDGES, SLACK
from ludolab.sgdl.compiler.ir import REAL, Value
from ludolab.sgdl.compiler.ranges import LARGEST_FRACTION
from ludolab.sgdl.compiler.state_access import World


class Arithmetic(World):
    def calculate(self, operator: str, left: Value, right: Value, line: int) -> Value:
        if operator == "/":
            return self._divide(left, right, line)
        if operator == "mod":
            if not self.program.clips:
                self.expect((right > 0) | left.equals(0), Cause.DIVISION_BY_ZERO.at(line))
            divisor = right.at_least(1)
            rest = left - left / divisor * divisor
            return (rest < 0).choose(rest + divisor, rest)
        if left.type == REAL:
            if operator == "*":
                return self.finite(left * right, line)
            return left + right if operator == "+" else left - right
        result, overflowed = left.with_overflow(operator, right)
        if not self.program.clips:
            self.expect(~overflowed, Cause.NUMBER_TOO_LARGE.at(line))
        return result

    def _divide(self, left: Value, right: Value, line: int) -> Value:
        """0 / 0 is 0, as the average of nothing is."""
        if not self.program.clips:
            self.expect(right.differs(0.0) | left.equals(0.0), Cause.DIVISION_BY_ZERO.at(line))
        return self.finite(right.equals(0.0).choose(0.0, left / right), line)

    def rounded(self, function: str, value: Value, line: int) -> Value:
        up = function == "ceil"
        nudged = value + NUDGES[function]
        whole = self.code.call("llvm.ceil.f64" if up else "llvm.floor.f64", nudged, result=REAL)
        return self.code.call("llvm.fptosi.sat.i64.f64", self.finite(whole, line))

    def absolute(self, value: Value, line: int) -> Value:
        if value.type == REAL:
            return self.code.call("llvm.fabs.f64", value, result=REAL)
        return value.at_least(self.calculate("-", self.code.lift(0), value, line))

    def finite(self, fraction: Value, line: int) -> Value:
        return self._within(fraction, -LARGEST_FRACTION, LARGEST_FRACTION, Cause.NUMBER_TOO_LARGE.at(line))

    def storable(self, value: Value, line: int) -> Value:
        """A number as an attribute holds it."""
        if value.type == REAL:
            return self.finite(value, line) + 0.0  # no -0.0, which would give a position two keys
        return self._within(value, -(2**31), 2**31 - 1, Cause.NUMBER_TOO_LARGE.at(line))

    def probability(self, odds: Value, line: int) -> Value:
        return self._within(odds, -SLACK, 1 + SLACK, Cause.CHANCE_OUT_OF_RANGE.at(line))

    def _within(self, value: Value, low: float, high: float, fault: int) -> Value:
        if self.program.clips:
            return value.at_most(high).at_least(low)
        self.expect((value >= low) & (value <= high), fault)
        return value
