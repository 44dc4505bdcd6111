"""The keys of a sweep, apart from those of its agent, env and architecture."""

from typing import Annotated, Any, Literal

from pydantic import Field

from rl_sweeps.core.settings import Count, Integer, Positive, Real, Seed, Settings

MAX_SAMPLES = 10**18
Samples = Annotated[Integer, Field(ge=1, le=MAX_SAMPLES)]


class Seeds(Settings):
    count: Annotated[Count, Field(le=100_000)]
    first: Seed
    per_job: Count | None


class Ladder(Settings):
    first: Samples | None
    cap: Samples | None
    ratio: Annotated[Real, Field(ge=1.1, le=10)]


class LocalLauncher(Settings):
    name: Literal["local"]
    workers: Count | None
    threads: Count


class Root(Settings):
    agent: dict[str, Any]
    env: dict[str, Any]
    architecture: dict[str, Any]
    seeds: dict[str, Any]
    ladder: dict[str, Any]
    launcher: dict[str, Any]
    T: Annotated[Integer, Field(ge=1, le=10**9)]
    samples: Samples | None
    accuracy: Positive | None
    device: Literal["auto", "cpu", "cuda"]
    memory_gb: Positive
    checkpoint_minutes: Positive
    out: Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)] | None
    dry_run: bool


LAUNCHERS: dict[str, type[Settings]] = {"local": LocalLauncher}

COMPONENT_GROUPS = ("agent", "env", "architecture")
BUDGET_KEYS = ("T", "samples", "accuracy")
# They say where and how a sweep runs, never what it computes.
DELIVERY_KEYS = ("launcher", "device", "memory_gb", "checkpoint_minutes", "out", "dry_run")


def top_key(key: str) -> str:
    return key.partition(".")[0]
