"""The form that an agent or a trial fills in before a run."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from rl_sweeps.core.measures import Measure
from rl_sweeps.theory.bound import Bound


@dataclass(frozen=True)
class Outline:
    """An account of a run. None of it changes a run's numbers or its identity."""

    measures: Sequence[str | Measure] = ()
    """Those that get a slope, the main one first. A name stands for its usual declaration.

    An agent that names no packaged measure gets the usual ones too.
    """
    schedule: dict[str, float] = field(default_factory=dict)
    """Values such as epsilon and width, which become columns of runs.csv."""
    bounds: tuple[Bound, ...] = ()
    """Claims that depend on the budget. Those of the agent's `claims` come first."""
    notes: tuple[str, ...] = ()
    """What a reader of the slope must know, such as a schedule that hit a limit."""
    flaws: tuple[str, ...] = ()
    """Reasons why a slope through this run is inconclusive."""
    theory_choices: dict[str, float] = field(default_factory=dict)
    """What the theory would set some dotted keys to. Plots against such a key mark it."""
    bytes_per_seed: float = 0.0
    shared_bytes: float = 0.0
    """Memory that the seeds of a job share, such as the env's tables."""
    seconds_per_seed: float = 0.0
    """A rough cost on one core. It orders jobs, weighs progress and warns of long runs."""
