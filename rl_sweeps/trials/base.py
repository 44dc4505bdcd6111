"""A trial is everything that decides a run but the seed. It declares its budget, axes and measures.

A new kind is one subclass of `BaseTrial`. Nothing else in the package tells the kinds apart.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self, TypeGuard

from rl_sweeps.core.cell import Cost
from rl_sweeps.core.checkpoint import Checkpoint
from rl_sweeps.core.claims import Claims
from rl_sweeps.core.errors import InputError
from rl_sweeps.core.keys import ACCURACY, TARGET, is_setting, settings_of, top_key
from rl_sweeps.core.measures import PACKAGED_MEASURES, Measure, measure_named
from rl_sweeps.core.outline import Outline
from rl_sweeps.core.position import Position
from rl_sweeps.core.records import Labels, grouped
from rl_sweeps.core.settings import Component
from rl_sweeps.theory.bound import Bound
from rl_sweeps.trials.ladder import LadderSettings
from rl_sweeps.trials.result import Result
from rl_sweeps.trials.values import Values

ROUNDING = 2.0**-46
"""Some dozens of times the precision of a double."""
Parts = Mapping[str, Any]
"""The components, by config group."""


class Mismatch(InputError):
    """An agent and an env cannot go together. A sweep skips the pair."""


@dataclass(frozen=True)
class Brief:
    """What a command asks of a trial's components."""

    T: int | None = None
    samples: int | None = None
    accuracy: float | None = None
    ladder: LadderSettings = field(default_factory=LadderSettings)
    check_env_memory: Callable[[float], None] = lambda needed: None
    member: Callable[[dict[str, Any]], Any] | None = None
    """It builds the env with some settings changed. Without it, a family is not swept."""


def check_alike(facts: object, first: object) -> None:
    if facts != first:
        raise InputError(
            f"the env's instances must declare the same facts, but {facts} differs from {first}: "
            "set env.instance to a number"
        )


def _is_packaged(code: Any) -> bool:
    return bool(code.__module__.startswith("rl_sweeps."))


def is_positive(value: Any) -> TypeGuard[float]:
    return type(value) in (int, float) and value > 0


class BaseTrial(ABC):
    numbers_version: ClassVar[int]
    """Of the measuring itself, and of the helpers that users' code shares. See `Component`."""
    group: ClassVar[str] = "agent"
    subject: ClassVar[type[Component]]
    """A component of this class, in `group`, calls for this kind of trial."""
    budget_key: ClassVar[str] = ""
    usual_measures: ClassVar[tuple[str, ...]] = ()
    ignored_env_keys: ClassVar[frozenset[str]] = frozenset()
    stored_bytes: ClassVar[int] = 30
    """Roughly what a run takes in a shard."""

    @classmethod
    @abstractmethod
    def planned(cls, parts: Parts, brief: Brief) -> Sequence[Self]:
        """One, or a family's members, or a ladder's rungs."""

    @classmethod
    @abstractmethod
    def stored(cls, parts: Parts, spec: Mapping[str, Any]) -> Self:
        """The one whose `spec` that was."""

    @classmethod
    def small(cls, subject: Any, env: Any) -> dict[str, Callable[[], Self]]:
        """Makers of quick ones that `check` tries, by what they run on."""
        return {"": lambda: cls.planned({cls.group: subject, "env": env}, Brief())[0]}

    @abstractmethod
    def parts(self) -> dict[str, Component]:
        """The components that it uses."""

    @abstractmethod
    def outline(self) -> Outline:
        """With all its measures, claims and costs."""

    @abstractmethod
    def run(
        self, seeds: Sequence[int], device: str = "cpu", checkpoint: Checkpoint | None = None
    ) -> list[Result]:
        """One result a seed."""

    def budget(self) -> dict[str, float]:
        """Its value of `budget_key`, and any accuracy."""
        return {}

    def coordinates(self) -> dict[str, float]:
        """Where it lies on each scale."""
        return {key: value for key, value in self.budget().items() if key == self.budget_key}

    def axes(self) -> dict[str, str]:
        """The keys along which it always forms series, each with the scale that it moves."""
        return {self.budget_key: self.budget_key} if self.budget_key else {}

    def default_keys(self) -> list[str]:
        """The settings to fit along if neither x= nor a claim names any."""
        return []

    def family_keys(self) -> Sequence[str]:
        """The keys that tell it from the other members of its family, if it has one."""
        return ()

    def claimable(self, measures: Sequence[Measure]) -> dict[str, Sequence[str]]:
        """By measure, the scales that a claim may name. Any setting's key will do too."""
        return {measure.name: [*self.axes().values()] for measure in measures}

    def for_the_judge(self, outline: Outline) -> dict[str, Any]:
        """The fields of `Claims` that an outline does not have."""
        return {}

    def run_with_shorter(
        self, seeds: Sequence[int], shorter: Sequence[int], device: str, checkpoint: Checkpoint
    ) -> list[list[Result]]:
        """Its own results, and then those of each `shorter` budget if the same runs give them."""
        return [self.run(seeds, device, checkpoint)]

    def learned(self, seed: int, device: str) -> Values:
        """The Q that this seed's run ends with."""
        raise InputError("only an agent on an env learns a Q that can be set beside Q*")

    def engine_versions(self) -> Mapping[str, int | str]:
        """Of ways to play that only some of its runs take. They count as `numbers_version` does."""
        return {}

    @property
    def seeds_at_once(self) -> int:
        """The most that gain from running together."""
        return 1

    @property
    def may_cover_shorter(self) -> bool:
        return False

    @property
    def uses_network(self) -> bool:
        return False

    @property
    def can_use_gpu(self) -> bool:
        return self.uses_network

    @property
    def asks_for_gpu(self) -> bool:
        return False

    def device(self, wanted: str) -> str:
        """Where it will run, for `wanted` auto, cpu or cuda."""
        if not self.can_use_gpu:
            return "cpu"
        if wanted != "auto" and not self.uses_network:
            return wanted
        from rl_sweeps.networks.backend import resolve_device  # It loads torch.

        return resolve_device(wanted)

    @cached_property
    def spec(self) -> dict[str, Any]:
        """Every setting that it uses, and no other."""
        spec: dict[str, Any] = {}
        for group, part in self.parts().items():
            ignored = self.ignored_env_keys if group == "env" else ()
            values = {key: v for key, v in part.keys_in_use().items() if key not in ignored}
            spec[group] = {TARGET: f"{type(part).__module__}.{type(part).__name__}", **values}
        return spec | self.budget()

    @cached_property
    def settings(self) -> Labels:
        return settings_of(self.spec)

    def _packaged_parts(self) -> dict[str, Component]:
        """A user's subclass may read any key in its own way."""
        return {group: part for group, part in self.parts().items() if _is_packaged(type(part))}

    def unused_keys(self) -> dict[str, str]:
        parts, task = self._packaged_parts().values(), getattr(self, "task", None)
        return {key: why for part in parts for key, why in part.unused_keys(task).items()}

    def resolved(self) -> dict[str, Any]:
        """Its `spec`, as far as it is known which settings come to the same."""
        found, task = dict(self.spec), getattr(self, "task", None)
        if agent := self._packaged_parts().get("agent"):
            found |= {"agent": {TARGET: self.spec["agent"][TARGET], **agent.resolved(task)}}
            found.pop("architecture", None)  # The agent's own settings have its shape.
        for group, _, name in (key.partition(".") for key in self.unused_keys()):
            found[group] = {key: v for key, v in found.get(group, {}).items() if key != name}
        return found

    @property
    def has_own_measures(self) -> bool:
        return self.parts()[self.group].has_own_measures

    def measures_in(self, own: Outline) -> Sequence[str | Measure]:
        """An outline that names no packaged measure adds to the usual ones."""
        names = {m if isinstance(m, str) else m.name for m in own.measures}
        return (*(() if names & PACKAGED_MEASURES.keys() else self.usual_measures), *own.measures)

    def cost(self, outline: Outline) -> Cost:
        """A user's own code may take any time, unless its own outline says how long."""
        maker = type(self.parts()[self.group])
        is_known = _is_packaged(maker) or not _is_packaged(getattr(maker, "outline", type(self)))
        known = {"stored_bytes": self.stored_bytes, "is_known": is_known}
        return Cost.model_validate(vars(outline) | known)

    def _checked(self, bounds: Sequence[Bound], measures: Sequence[Measure]) -> Iterator[Bound]:
        """A misspelt claim would otherwise pass as no theory at all."""
        valid, axes = self.claimable(measures), self.axes()
        for bound in bounds:
            if isinstance(bound, Bound):
                scales = valid.get(bound.y)
                if scales is None and self.has_own_measures and bound.y not in PACKAGED_MEASURES:
                    scales = next(iter(valid.values()), [])
                # An agent's claim may be about a key that only some envs have.
                is_key = bound.x in self.settings or top_key(bound.x) in ("env", "architecture")
                if scales is not None and (bound.x in scales or (is_setting(bound.x) and is_key)):
                    scale = axes.get(bound.x, bound.x)
                    if scale not in (bound.x, bound.x.removeprefix("env.")):
                        raise InputError(
                            f"the {self.group} claims {bound!r}, but along {bound.x} a slope is "
                            f"taken in '{scale}'. {self._valid_claims(valid)}"
                        )
                    yield replace(bound, x=scale)
                    continue
            raise InputError(f"the {self.group} claims {bound!r}. {self._valid_claims(valid)}")

    def _valid_claims(self, valid: Mapping[str, Sequence[str]]) -> str:
        choices = ", ".join(f"Bound({x!r}, {y!r}, ...)" for y, xs in valid.items() for x in xs)
        return f"Choose from: {choices}. A setting's key, such as 'env.gap', can be x too"

    def claims(self, outline: Outline) -> Claims:
        known = self.for_the_judge(outline)
        measures = [measure_named(m) if isinstance(m, str) else m for m in outline.measures]
        budget = self.budget().get(self.budget_key, math.inf)
        bounds = [
            replace(bound, from_budget=0)
            for bound in self._checked(outline.bounds, measures)
            if bound.from_budget <= budget
        ]
        # Each term's exponent in the budget is kept, for a line that moves the budget with a size.
        alike = grouped(bounds, lambda b: (b.x, b.y, b.source if b.x == self.budget_key else ""))
        bounds = [group[0] for group in alike]
        # A claim on a measure of the user's own brings it in, even if no run turns out to have it.
        for y in dict.fromkeys(bound.y for bound in bounds):
            if y not in PACKAGED_MEASURES and y not in (m.name for m in measures):
                measures.append(Measure(y))
        maker = type(self.parts()[self.group])
        author = maker.__name__ if _is_packaged(maker) else ""
        checked = {"measures": measures, "bounds": map(vars, bounds), "author": author}
        return Claims.model_validate(vars(outline) | checked | known)

    def position(self, claims: Claims, given: Position) -> Position:
        """`given` has what the command says. This adds the budget, and the scales that it has."""
        budget, axes, coordinates = self.budget(), self.axes(), self.coordinates()
        claimed = [bound.x for bound in claims.bounds if is_setting(bound.x)]
        named = [key for key in given.along if key not in axes] + claimed
        for key in named if given.along or claims.bounds else self.default_keys():
            if is_positive(value := self.settings.get(key)) and key not in given.over:
                axes[key], coordinates[key] = key, value
        return Position.model_validate(
            vars(given)
            | {
                "budget_key": self.budget_key,
                "budget": budget.get(self.budget_key, 0),
                "accuracy": budget.get(ACCURACY),
                "coordinates": coordinates,
                "axes": {key: x for key, x in axes.items() if key not in given.over},
            }
        )
