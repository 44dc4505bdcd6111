"""What is known of a run before it starts."""

from dataclasses import dataclass, field

from rl_sweeps.core.errors import InputError
from rl_sweeps.theory.bound import Bound


@dataclass(frozen=True)
class Outline:
    """An agent's account of a run: its schedule, the theory that covers it and its cost."""

    measures: tuple[str, ...]
    """The measures that get a slope."""
    schedule: dict[str, float] = field(default_factory=dict)
    """Values such as epsilon and width, which become columns of runs.csv."""
    bounds: tuple[Bound, ...] = ()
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

    def __post_init__(self) -> None:
        """A misspelt claim would otherwise pass as no theory at all."""
        scale = "samples" if "error" in self.measures else "T"
        valid = [(scale, y) for y in self.measures]
        if scale == "samples":
            valid += [(x, "samples_needed") for x in ("horizon", "size", "precision")]
        for bound in self.bounds:
            if not isinstance(bound, Bound) or (bound.x, bound.y) not in valid:
                choices = ", ".join(f"Bound({x!r}, {y!r}, ...)" for x, y in valid)
                raise InputError(f"the agent claims {bound!r}. Choose from: {choices}")
