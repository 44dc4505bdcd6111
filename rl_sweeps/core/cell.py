"""A cell as it is stored. Nothing here needs the code that computes it."""

from collections.abc import Iterable, Mapping, Sequence
from os.path import basename
from typing import Any, Self

from pydantic import Field

from rl_sweeps.core.claims import Claims, Standing
from rl_sweeps.core.keys import INPUT, SOME_RUNS_ONLY, VERSION, settings_of
from rl_sweeps.core.position import Position
from rl_sweeps.core.records import Labels, Record, describe


class Probe(Record):
    """Small runs of a user's code, with the numbers that they gave."""

    spec: dict[str, Any]
    runs: tuple[tuple[int, int, dict[str, float]], ...] = ()
    """Each is a budget, a seed and the measures. There are none if it was too slow, or failed."""
    processor: str = ""


class Evidence(Record):
    """What the text of a user's code does not show."""

    probe: Probe
    files: dict[str, str]
    """A digest of each that the code had opened by the end of the probe."""
    libraries: dict[str, str]
    """Their versions, which stand in for a probe that has no runs."""
    replaces: str = ""
    """The id that these settings and this text had before their behaviour changed."""
    reason: str = ""
    """How that change showed."""


def changes(then: Mapping[str, str], now: Mapping[str, str]) -> str:
    """Such as 'helper.py changed'."""
    said = []
    for key in {**then, **now}:
        before, after, name = then.get(key), now.get(key), basename(key) if key[0] == "/" else key
        if not (before and after):
            said.append(f"{name} is {'now' if after else 'no longer'} used")
        elif before != after:
            versions = before.startswith(VERSION)
            said.append(f"{name} went from {before} to {after}" if versions else f"{name} changed")
    return ", ".join(said)


class Recipe(Record):
    """All that decides a run's numbers, but for its seed."""

    id: str
    """A digest of `spec`, `origin` and the files in `evidence`. With a seed it identifies a run."""
    spec: dict[str, Any]
    """The groups that it uses, each with its `_target_`, and its budget."""
    origin: dict[str, str]
    """What computes it: packaged versions, and digests of the user's code and input files."""
    options: dict[str, str]
    """The option chosen in each group of `spec`."""
    evidence: Evidence | None = None
    """If the user's code has a part in it."""
    import_paths: tuple[str, ...] = ()
    """Where its code lies, if it was combined from another project than its plan's."""

    @property
    def settings(self) -> Labels:
        return settings_of(self.spec)

    @property
    def code(self) -> list[tuple[str, str]]:
        """Its origin, less inputs and whatever else the settings of one class can differ in."""
        return sorted(i for i in self.origin.items() if not i[0].endswith((INPUT, *SOME_RUNS_ONLY)))

    @property
    def files(self) -> dict[str, str]:
        return self.evidence.files if self.evidence else {}

    def change_from(self, earlier: Self) -> str:
        if not earlier.origin:
            return "rl-sweeps was upgraded"
        reason = self.evidence.reason if self.evidence else ""
        if reason and (earlier.origin == self.origin or not earlier.evidence):
            return reason
        found = changes(earlier.origin, self.origin) or changes(earlier.files, self.files)
        return found or "its class has another name, or behaves otherwise"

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
    keys: dict[str, str] = Field(default_factory=dict)
    """Overrides that give it with no config file of the user's."""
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
