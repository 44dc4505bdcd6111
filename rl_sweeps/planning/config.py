"""The keys of a sweep, apart from those of its components."""

from typing import Annotated, Any, Literal

from pydantic import Field

from rl_sweeps.core.settings import Count, Integer, Positive, Real, Seed, Settings
from rl_sweeps.trials.ladder import Samples

FEWEST_TO_STOP = 32
EpisodeCount = Annotated[Integer, Field(ge=1, le=10**15)]
Device = Literal["auto", "cpu", "cuda"]


class Seeds(Settings):
    count: Annotated[Count, Field(le=100_000)]
    first: Seed
    per_job: Count | None
    half_width: Positive | None = None
    max: Annotated[Count, Field(le=100_000)] = 1024
    screen: Count = 32

    @property
    def first_count(self) -> int:
        """A width that few seeds show may be luck, and stopping on it would cost coverage."""
        return max(self.count, min(FEWEST_TO_STOP, self.max)) if self.half_width else self.count


class LocalLauncher(Settings):
    name: Literal["local"]
    workers: Count | None
    threads: Count


class Call(Settings):
    """The arguments of a run from Python."""

    T: list[EpisodeCount]
    samples: list[Samples]
    seeds: Annotated[list[Seed], Field(min_length=1)]
    device: Device


class Root(Settings):
    agent: dict[str, Any]
    env: dict[str, Any]
    architecture: dict[str, Any]
    trial: dict[str, Any] | None = None
    seeds: dict[str, Any]
    ladder: dict[str, Any]
    launcher: dict[str, Any]
    wandb: dict[str, Any]
    T: EpisodeCount
    samples: Samples | None
    accuracy: Annotated[Real, Field(ge=1e-100)] | None
    x: list[str] | str | None = None
    worst: list[str] | str | None
    best: list[str] | str | None
    quantile: Annotated[Real, Field(ge=0.5, le=0.999)] | None
    settle: Positive | None = None
    device: Device | None
    memory_gb: Positive
    checkpoint_minutes: Positive
    out: Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)] | None
    dry_run: bool


# They say where and how a sweep runs, never what it computes. What `settle` adds, it adds as keys.
DELIVERY_KEYS = (
    "settle",
    "launcher",
    "wandb",
    "device",
    "memory_gb",
    "checkpoint_minutes",
    "out",
    "dry_run",
)


def thread_limits(threads: int) -> dict[str, str]:
    return {f"{name}_NUM_THREADS": str(threads) for name in ("OMP", "MKL", "OPENBLAS", "NUMBA")}
