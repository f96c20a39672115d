"""A measurement as a sentence quotes it."""

from math import isfinite


def figure(value: float, decimals: int = 0) -> str:
    """To two or three digits: 0.69, 120, 4e-7. `decimals` are those shown before a power of ten."""
    if not isfinite(value):
        return "∞"
    if value == 0 or 1e-3 <= abs(value) < 1e5:
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}" if abs(value) >= 1 else f"{value:.2g}"
    digits, power = f"{value:.{decimals}e}".split("e")
    return f"{digits}e{int(power)}"
