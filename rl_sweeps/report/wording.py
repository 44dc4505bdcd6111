"""How numbers are written for a reader."""

import hashlib
import math
import re
from collections.abc import Sequence

from rl_sweeps.core.cell import as_ranges
from rl_sweeps.stats.slopes import Estimate

MISSING = "-"
NO_AXIS = (
    "A slope needs three values or more along an axis: T, samples, a setting that a claim names, "
    "or a swept number that x=KEY names."
)


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def listing(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def spans(numbers: Sequence[int]) -> str:
    """Such as '1-4, 7', or '150 series' where that would be long."""
    if len(ranges := as_ranges(numbers)) > 8:
        return f"{len(numbers)} series"
    return ", ".join(str(a) if b == a + 1 else f"{a}-{b - 1}" for a, b in ranges)


def file_part(name: str) -> str:
    """A name of the user's as a part of a file's. Only one that has to change gets a digest."""
    if (safe := re.sub(r"[^a-z0-9_.]", "_", name.lower())[:60]) == name:
        return name
    return f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def file_stem(name: str, axis: str, detail: str = "") -> str:
    """Readable, safe on any file system, and told apart by a digest of the exact text."""
    short = re.sub(r"\b(env|agent|architecture|trial)\.", "", f"{name[:100]} {axis}")
    readable = re.sub(r"[^A-Za-z0-9_.=]+", "-", short).strip("-.=")[:120]
    return f"{readable}-{hashlib.sha256(repr((name, axis, detail)).encode()).hexdigest()[:6]}"


def exponent(value: float | None) -> str:
    return MISSING if value is None or math.isnan(value) else f"{value:.3f}"


def interval(estimate: Estimate) -> str:
    if math.isnan(estimate.low):
        return MISSING
    return f"[{exponent(estimate.low)}, {exponent(estimate.high)}]"


def amount(value: float) -> str:
    """Such as 0.05, 16000 or 2.5e7."""
    if math.isnan(value):
        return MISSING
    if value == 0 or 1e-3 <= abs(value) < 1e5:
        return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"
    mantissa, power = f"{value:.2e}".split("e")
    return f"{float(mantissa):g}e{int(power)}"


def amounts(low: float | None, high: float | None) -> str:
    if low is None or high is None or math.isnan(low + high):
        return MISSING
    return f"[{amount(low)}, {amount(high)}]"


def duration(seconds: float) -> str:
    for unit, length in (("days", 86400), ("hours", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{math.ceil(seconds)} s"


def disk(size: float) -> str:
    for unit, length in (("GB", 1e9), ("MB", 1e6)):
        if size >= length:
            return f"{size / length:,.{0 if size >= 10 * length else 1}f} {unit}"
    return f"{math.ceil(size / 1e3)} kB"
