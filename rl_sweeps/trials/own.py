"""A user's own experiment, with no agent or env."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from rl_sweeps.core.cell import Cost
from rl_sweeps.core.checkpoint import Checkpoint
from rl_sweeps.core.errors import InputError, unknown
from rl_sweeps.core.keys import TRIAL
from rl_sweeps.core.measures import Measure
from rl_sweeps.core.outline import Outline
from rl_sweeps.core.settings import Component
from rl_sweeps.rng.streams import Purpose, stream
from rl_sweeps.theory.bound import Bound
from rl_sweeps.trials.base import BaseTrial, Brief, Parts
from rl_sweeps.trials.own_measures import as_numbers, call
from rl_sweeps.trials.result import Result

# A run of unknown length may well be a long one, so SLURM gives each job a task of its own.
_UNKNOWN_SECONDS = 300


class Trial(Component):
    """Annotated attributes are its settings. Each seed runs a copy, which may add any others."""

    numbers_version = 1
    uses_gpu: ClassVar[bool | None] = None
    """With None it gets a GPU if the command asks for one. True asks for one itself."""

    @property
    def keeps_state(self) -> bool:
        return True

    @abstractmethod
    def run(self, rng: np.random.Generator) -> Mapping[str, float]:
        """The measures of one seed, by name. All of its random draws must come from `rng`.

        With an argument named `device` it is also told where to compute: "cpu" or "cuda".
        """

    def claims(self) -> Sequence[Bound]:
        """Each names a setting bare, as in Bound("n", "loss", -0.5)."""
        return ()

    def outline(self) -> Outline:
        """What a run costs, how its measures are to be judged, and notes for a reader."""
        return Outline()


@dataclass(frozen=True)
class OwnTrial(BaseTrial):
    numbers_version = 1
    group = TRIAL
    subject = Trial

    own: Trial

    @classmethod
    def planned(cls, parts: Parts, brief: Brief) -> list[Self]:
        return [cls(parts[TRIAL])]

    @classmethod
    def stored(cls, parts: Parts, spec: Mapping[str, Any]) -> Self:
        return cls(parts[TRIAL])

    def parts(self) -> dict[str, Component]:
        return {TRIAL: self.own}

    def default_keys(self) -> list[str]:
        return list(self.settings)

    @property
    def can_use_gpu(self) -> bool:
        return self.own.uses_gpu is not False

    @property
    def asks_for_gpu(self) -> bool:
        return bool(self.own.uses_gpu)

    def _key(self, name: str) -> str:
        if (bare := name.removeprefix(f"{TRIAL}.")) not in (fields := self.spec[TRIAL]):
            choices = [field for field in fields if f"{TRIAL}.{field}" in self.settings]
            raise InputError(f"the trial names an {unknown('setting', bare, choices)}")
        return f"{TRIAL}.{bare}"

    def outline(self) -> Outline:
        own = self.own.outline()
        bounds = [*self.own.claims(), *own.bounds]
        if strays := [bound for bound in bounds if not isinstance(bound, Bound)]:
            raise InputError(f"the trial claims {strays[0]!r}, which is no api.Bound")
        measures = {bound.y: Measure(bound.y) for bound in bounds}  # The main one is claimed.
        for one in (m if isinstance(m, Measure) else Measure(m) for m in own.measures):
            measures[one.name] = replace(one, linear_in=one.linear_in and self._key(one.linear_in))
        return replace(
            own,
            measures=list(measures.values()),
            bounds=tuple(replace(bound, x=self._key(bound.x)) for bound in bounds),
        )

    def cost(self, outline: Outline) -> Cost:
        cost = super().cost(outline)
        if cost.seconds_per_seed > 0:
            return cost
        return cost.but(seconds_per_seed=_UNKNOWN_SECONDS, is_known=False)

    def for_the_judge(self, outline: Outline) -> dict[str, Any]:
        return {"has_packaged_measures": False}

    def run(
        self, seeds: Sequence[int], device: str = "cpu", checkpoint: Checkpoint | None = None
    ) -> list[Result]:
        results = []
        for index in (checkpoint or Checkpoint()).unsaved().loop(len(seeds)):
            rng = stream(seeds[index], Purpose.AGENT)
            returned = call(self.own.for_a_run().run, rng, device=device)
            results.append(Result(as_numbers(returned, "run()")))
            if not results[-1].measures:
                raise InputError("run() returned no measure")
        return results
