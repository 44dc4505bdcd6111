"""How a network's width and depth follow T: the options of the `architecture` group.

Depth counts weight matrices, as in the paper: a depth of 2 has one hidden layer.
"""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated, ClassVar

from pydantic import Field

from rl_sweeps.core.settings import Component, Count, Integer, Real
from rl_sweeps.theory.schedules import anchored, budget_depth, budget_width

Width = Annotated[Integer, Field(ge=2, le=10**6)]
Depth = Annotated[Integer, Field(ge=2, le=100)]

MIN_WIDTH = 4
MIN_DEPTH = 2
MAX_DEPTH = 100


@dataclass(frozen=True)
class Growth:
    """What an agent's theorem asks for: width ~ T^exponent log(T)^log_power, depth ~ the log."""

    exponent: float
    log_power: float
    T0: int
    width: int
    """At T0, as is `depth`."""
    depth: int
    ends: tuple[int, int]
    """The numbers of inputs and outputs."""
    min_width: int = MIN_WIDTH
    two_layers: bool = False

    def width_for(self, parameters: int, depth: int) -> float:
        """The width at which a network has that many weights and biases."""
        (inputs, outputs), square = self.ends, depth - 2
        linear, rest = inputs + outputs + depth - 1, max(0, parameters - outputs)
        return 2 * rest / (linear + math.sqrt(linear**2 + 4 * square * rest))


@dataclass(frozen=True)
class Shape:
    width: int
    depth: int
    notes: tuple[str, ...] = ()


def _within_limits(name: str, value: float, floor: int, cap: int) -> tuple[int, tuple[str, ...]]:
    """`value` rounded into [floor, cap], and a note if it hit either."""
    rounded = round(value)
    if rounded < floor:
        return floor, (f"{name} is held at its floor of {floor}",)
    if rounded > cap:
        return cap, (f"{name} is held at its cap of {cap}",)
    return rounded, ()


class Architecture(Component):
    is_anchored: ClassVar[bool] = True
    """Whether it starts from the agent's `width0` and `depth0`."""

    @abstractmethod
    def shape(self, T: int, growth: Growth) -> Shape: ...


class _Scaled(Architecture):
    max_width: Annotated[Integer, Field(ge=MIN_WIDTH, le=10**6)] = 512

    def _limited(self, growth: Growth, width: float, depth: float) -> Shape:
        floor = min(growth.min_width, self.max_width)
        units, width_notes = _within_limits("width", width, floor, self.max_width)
        layers, depth_notes = _within_limits("depth", depth, MIN_DEPTH, MAX_DEPTH)
        return Shape(units, layers, width_notes + depth_notes)


class Theory(_Scaled):
    """The agent's own theorem."""

    numbers_version = 1

    def shape(self, T: int, growth: Growth) -> Shape:
        return self._limited(
            growth,
            anchored(growth.width, T, growth.T0, growth.exponent, growth.log_power),
            anchored(growth.depth, T, growth.T0, 0, growth.log_power),
        )


class Power(_Scaled):
    """Width ~ T^exponent from the agent's anchor, at the depth of that anchor."""

    numbers_version = 1

    exponent: Annotated[Real, Field(ge=0, le=2)] = 0.5

    def shape(self, T: int, growth: Growth) -> Shape:
        width = anchored(growth.width, T, growth.T0, self.exponent)
        return self._limited(growth, width, growth.depth)


class Budget(_Scaled):
    """Section 5's split of N = width^2 depth parameters, in which width / depth = T^w.

    That count is a poor one for shallow networks. So where the depth is given, the width is the
    one at which the weights and biases really number N, and depths compare at equal size.
    """

    numbers_version = 1
    is_anchored = False

    parameters: Annotated[Count, Field(le=10**12)] = 4096
    depth: Depth | None = None

    def shape(self, T: int, growth: Growth) -> Shape:
        if given := 2 if growth.two_layers else self.depth:
            return self._limited(growth, growth.width_for(self.parameters, given), given)
        depth = budget_depth(self.parameters, T, growth.exponent)
        width = budget_width(self.parameters, T, growth.exponent)
        return self._limited(growth, min(width, math.sqrt(self.parameters / MIN_DEPTH)), depth)


class Fixed(Architecture):
    """The same network at every T."""

    numbers_version = 1
    is_anchored = False

    width: Width = 32
    depth: Depth = 3

    def shape(self, T: int, growth: Growth) -> Shape:
        return Shape(self.width, self.depth)
