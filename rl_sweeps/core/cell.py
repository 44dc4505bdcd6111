"""A cell as it is stored. Nothing here needs the code that computes it."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

from pydantic import Field

from rl_sweeps.core.claims import Claims, Standing
from rl_sweeps.core.keys import settings_of
from rl_sweeps.core.position import Position
from rl_sweeps.core.records import Labels, Record, describe


class Recipe(Record):
    """All that decides a run's numbers, but for its seed."""

    id: str
    """A digest of `spec` and `origin`. With a seed it identifies a run."""
    spec: dict[str, Any]
    """The groups that it uses, each with its `_target_`, and its budget."""
    origin: dict[str, str]
    """What computes it: packaged versions, and digests of the user's code and input files."""
    options: dict[str, str]
    """The option chosen in each group of `spec`."""
    import_paths: tuple[str, ...] = ()
    """Where its code lies, if it was combined from another project than its plan's."""

    @property
    def settings(self) -> Labels:
        return settings_of(self.spec)

    @property
    def subject(self) -> str:
        """Such as 'ucbvi on lock'."""
        return describe({k: v for k, v in self.options.items() if k != "architecture"})


class Cost(Record):
    """Rough estimates. `Outline` explains those that it shares with this."""

    bytes_per_seed: float = 0.0
    shared_bytes: float = 0.0
    seconds_per_seed: float
    seconds_per_batch: float = 0.0
    """What seeds that run together share, such as the calls to NumPy."""
    is_known: bool = True
    """False if the seconds only stand in, to pack jobs by."""
    kernels: dict[str, float] = Field(default_factory=dict)
    """The modules that are slow to compile, each with its seconds."""
    stored_bytes: int = 0
    """What a run takes on disk."""
    warning: str = ""
    """Why it costs more than a reader would expect."""


class Packing(Record):
    """How a cell's seeds go into jobs. None of it changes a draw."""

    cost: Cost
    seeds_per_job: int
    seeds_per_batch: int
    """How many of a job's seeds are in memory at once."""
    can_use_gpu: bool = False
    rounds_by_batch: bool = False
    """Whether a seed's rounding depends on the others of its batch, as a network's does."""
    may_cover_shorter: bool = False
    """Whether its runs may give the results of smaller budgets too."""

    def seconds(self, seeds: int) -> float:
        batches = -(-seeds // self.seeds_per_batch)
        return seeds * self.cost.seconds_per_seed + batches * self.cost.seconds_per_batch


class Cell(Record):
    """One resolved configuration, and the seeds that it is to run."""

    recipe: Recipe
    seed_ranges: tuple[tuple[int, int], ...]
    """Each is a first seed, and one past the last."""
    packing: Packing
    position: Position
    claims: Claims
    standing: Standing = Field(Standing(), exclude=True)

    @property
    def id(self) -> str:
        return self.recipe.id

    @property
    def key(self) -> tuple[object, ...]:
        """One recipe can lie at several positions, as a series' point and as a family's member."""
        return self.id, *self.position.key

    @property
    def seeds(self) -> Sequence[int]:
        ranges = [range(*ends) for ends in self.seed_ranges]
        return ranges[0] if len(ranges) == 1 else [seed for part in ranges for seed in part]

    @property
    def name(self) -> str:
        return self.position.name

    def with_labels(self, labels: Labels) -> Self:
        return self.but(position=self.position.but(labels=labels))


def as_ranges(seeds: Iterable[int]) -> tuple[tuple[int, int], ...]:
    chosen = set(seeds)
    firsts = sorted(seed for seed in chosen if seed - 1 not in chosen)
    ends = sorted(seed + 1 for seed in chosen if seed + 1 not in chosen)
    return tuple(zip(firsts, ends, strict=True))
