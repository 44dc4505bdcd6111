"""An upper bound's exponent along one axis."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Bound:
    """The measure `y` is at most a constant times x^exponent |log x|^log_power."""

    x: str
    y: str
    exponent: float
    log_power: float = 0.0
    source: str = ""
    small_x: bool | None = None
    """Whether it is about x falling to 0, as with a gap, and not about x growing. With None, the
    range that was run decides: it is about small x if no x is over 1."""
    from_budget: float = 0.0
    """Under this T, or these samples, another term leads, and the next claim in x and y counts."""

    @property
    def direction(self) -> int:
        """1 if a larger slope breaks it, and -1 if a smaller one does."""
        return -1 if self.small_x else 1
