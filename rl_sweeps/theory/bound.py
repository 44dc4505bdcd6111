"""An upper bound's exponent along one axis."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Bound:
    """The measure `y` grows at most as x^exponent log(x)^log_power."""

    x: str
    y: str
    exponent: float
    log_power: float = 0.0
    source: str = ""
