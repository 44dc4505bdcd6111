"""Where a configuration lies in its sweep, which decides the series that it belongs to."""

import math
from typing import Literal

from pydantic import Field

from rl_sweeps.core.records import Labels, Record, describe


class Tie(Record):
    """A setting that follows from others, as in env.states=${T}."""

    expression: str
    on: tuple[str, ...]


class Choice(Record):
    """A key over which a point takes the largest mean, or the smallest."""

    how: Literal["worst", "best"]
    ordered: bool = True
    """False for numbers that are only names, whose grid has no edge."""
    whole: bool = False
    lowest: float | None = None
    highest: float | None = None
    attained: tuple[float, ...] = ()
    """Those of the two limits that are valid values. No grid can be widened past one."""


class SeedGoal(Record):
    half_width: float
    most_seeds: int


class Position(Record):
    labels: Labels = Field(default_factory=dict)
    """The agent and env, or the trial, and the swept keys but the budget. An idle one is None."""
    budget_key: str = ""
    """Such as T. A user's own trial has no budget."""
    budget: int = 0
    asked: int = 0
    """The budget that the command gave, where the agent can use only a part of it."""
    accuracy: float | None = None
    """If set, this is one budget on a ladder that searches for the samples needed."""
    coordinates: dict[str, float] = Field(default_factory=dict)
    """Where it lies on each scale, such as T, H or env.gap."""
    axes: dict[str, str] = Field(default_factory=dict)
    """The keys along which it forms series, each with the scale that it moves."""
    along: tuple[str, ...] = ()
    """The keys that the command named with x=."""
    ties: dict[str, Tie] = Field(default_factory=dict)
    over: dict[str, Choice] = Field(default_factory=dict)
    quantile: float | None = None
    """A quantile over seeds that gets a slope beside the mean."""
    seed_goal: SeedGoal | None = None
    seeds_due: int = 0
    """How many to measure on, where the first seeds serve to choose among members."""
    screen: int = 0
    """From this many seeds on, a member that is far from the worst is dropped."""
    dropped: bool = False
    """Whether those have shown it to be far from the worst, or not the best. It gets no more."""
    tuned_on: tuple[int, int] | None = None
    """The range of seeds that chose the best setting. They measure nothing."""

    @property
    def key(self) -> tuple[object, ...]:
        """It tells this position from every other of its command."""
        chosen = ((key, choice.how) for key, choice in self.over.items())
        return *self.labels.values(), self.budget, self.asked, *chosen

    @property
    def is_rung(self) -> bool:
        return self.accuracy is not None

    @property
    def nominal_budget(self) -> int:
        return self.asked or self.budget

    @property
    def name(self) -> str:
        name = describe(self.labels)
        return f"{name} {self.budget_key}={self.budget}" if self.budget_key else name

    def at(self, x: str) -> float:
        """NaN for the scale "", which is that of a point with no axis."""
        return self.coordinates[x] if x else math.nan

    def chosen(self, how: str) -> list[str]:
        """The keys of `worst`, or of `best`."""
        return [key for key, choice in self.over.items() if choice.how == how]

    def member_labels(self) -> Labels:
        """What tells it from the others that its point chooses among."""
        return {key: self.labels[key] for key in self.over if self.labels[key] is not None}
