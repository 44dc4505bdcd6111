"""Cells and runs as they are stored. Nothing here needs the code that computed them."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from rl_sweeps.core.outline import Outline

Label = str | int | float | bool | None


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Cell(Record):
    """One resolved configuration."""

    id: str
    """A digest of `spec`, the env's inputs and the code. With a seed it identifies a run."""
    spec: dict[str, Any]
    """The groups that it uses, each with its `_target_`, and its budget."""
    labels: dict[str, Label]
    """`agent`, `env` and the swept keys but T and samples. None where a key does not apply."""
    facts: dict[str, Any]
    outline: Outline
    first_seed: int
    seed_count: int
    seeds_per_job: int
    uses_network: bool

    @property
    def seeds(self) -> range:
        return range(self.first_seed, self.first_seed + self.seed_count)

    @property
    def axis(self) -> str:
        return "T" if "T" in self.spec else "samples"

    @property
    def budget(self) -> int:
        return int(self.spec[self.axis])

    @property
    def is_rung(self) -> bool:
        """Whether it is one budget on a ladder that searches for the samples needed."""
        return "accuracy" in self.spec

    @property
    def name(self) -> str:
        return f"{describe(self.labels)} {self.axis}={self.budget}"


class Run(Record):
    """A cell and a seed, finished."""

    measures: dict[str, float]
    curve: dict[str, list[float]]
    seconds: float
    """Its share of the job's time."""
    device: str


class Failure(Record):
    cause: str
    traceback: str = ""
    log: str = ""
    """The job's log, relative to the sweep's folder."""


RunKey = tuple[str, int]
Failures = dict[RunKey, Failure]


def describe(labels: dict[str, Label]) -> str:
    """Such as 'dnn_vi on besov, env.alpha=2'."""
    pair = " on ".join(str(labels[key]) for key in ("agent", "env") if labels.get(key) is not None)
    swept = (f"{k}={v}" for k, v in labels.items() if k not in ("agent", "env") and v is not None)
    return ", ".join(filter(None, [pair, *swept]))
