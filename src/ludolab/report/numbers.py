"""How a figure and its interval are written, in tables and charts alike."""

import math

from ludolab.measures.estimates import Estimate, telling_apart

Figure = float | Estimate


def bounds(figure: Figure | None) -> tuple[float, float, float]:
    """Value, low and high. An exact figure is its own bounds, and a missing one is NaN."""
    if isinstance(figure, Estimate):
        return float(figure.value), float(figure.low), float(figure.high)
    value = math.nan if figure is None else float(figure)
    return value, value, value


def number(value: float, spec: str = "") -> str:
    """A number in a format such as ".0%" or, by default, to about three digits."""
    if math.isnan(value):
        return "–"
    spec = spec or (",.0f" if abs(value) >= 100 else ".3g")
    text = format(value, spec.replace("d", ".0f"))
    rounds_to_zero = math.isfinite(value) and not any(digit in text for digit in "123456789")
    return text.replace("-", "" if rounds_to_zero else "−")


def figure_parts(figure: str | Figure | None, spec: str = "") -> tuple[str, str]:
    """A figure as text, and its interval as text, which is empty for an exact figure."""
    if isinstance(figure, str):
        return figure, ""
    value, low, high = bounds(figure)
    if math.isinf(high - low):
        return number(value, spec), "no interval"
    spec = telling_apart(low, high, spec)
    return number(value, spec), f"{number(low, spec)} to {number(high, spec)}" if low < high else ""
