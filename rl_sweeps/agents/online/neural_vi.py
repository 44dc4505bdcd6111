"""The settings and schedules that DNN-VI and SNN-VI share."""

import math
from abc import abstractmethod
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import Field

from rl_sweeps.agents.online.architecture import MIN_WIDTH, Budget, Growth, Shape, Theory, Width
from rl_sweeps.agents.online.epsilon import Theorem
from rl_sweeps.agents.online.fit_costs import fitting_seconds, network_bytes, solving_seconds
from rl_sweeps.agents.online.interface import OnlineTask
from rl_sweeps.agents.online.parts.estimator import Estimators
from rl_sweeps.agents.online.parts.regressor import OwnRegressor
from rl_sweeps.agents.online.tables.eps_greedy import EpsGreedy
from rl_sweeps.agents.online.tables.fitted_table import FittedTable
from rl_sweeps.agents.online.value_iteration import FittedVI, Regressor, ValueIteration
from rl_sweeps.core.keys import UNCOVERED_WIDTH
from rl_sweeps.core.outline import Outline
from rl_sweeps.core.places import place_for
from rl_sweeps.core.settings import Count, NonNegative, Positive, Real
from rl_sweeps.networks.function_class import MOST_TABLE_EPISODES, Effort, FunctionClass
from rl_sweeps.rng.draws import Draws
from rl_sweeps.rng.streams import Generators
from rl_sweeps.theory.schedules import refit_count

if TYPE_CHECKING:
    from rl_sweeps.networks.table_network import TableNetwork


@dataclass(frozen=True)
class Network:
    """The function class that an agent chose, and what to report of it."""

    function_class: FunctionClass
    schedule: dict[str, float]
    notes: tuple[str, ...]


class NeuralVI(FittedVI):
    added_settings: ClassVar[dict[str, Any]] = FittedVI.added_settings | {
        "refit_decay": 0.0,
        "regressor": None,
        "passes": 16.0,
        "effort": 1.0,
        "effort_check": 4.0,
    }
    constraint_keys: ClassVar[tuple[str, ...]]

    regressor: Any = None
    width0: Width = 16
    learning_rate: Positive = 0.01
    batch_size: Count = 128
    steps_per_root: NonNegative = 6.0
    min_steps: Count = 40
    passes: NonNegative = 16.0
    effort: Positive = 1.0
    effort_check: Annotated[Real, Field(gt=1)] | None = 4.0

    @abstractmethod
    def network(self, task: OnlineTask) -> Network: ...

    @property
    def uses_network(self) -> bool:  # type: ignore[override]
        return self.own_regressor is None or self.own_regressor.is_module

    @property
    def uses_architecture(self) -> bool:
        return self.own_regressor is None or bool(self.own_regressor.shape_keys)

    def idle_keys(self) -> set[str]:
        idle = super().idle_keys()
        if own := self.own_regressor:
            idle |= {*self.constraint_keys}
            idle |= set() if own.shape_keys else {"width0", "depth0"}
            idle |= set() if own.is_module else {"effort_check", *(f.name for f in fields(Effort))}
        return idle

    def unused_keys(self, task: OnlineTask) -> dict[str, str]:
        if task.architecture.is_anchored:
            return {}
        why = "only architecture=theory and architecture=power start from it"
        return {"agent.width0": why, "agent.depth0": why}

    def resolved(self, task: OnlineTask) -> dict[str, Any]:
        own, shape = self.own_regressor, dict.fromkeys(("width0", "depth0", "nonzeros_per_unit"))
        if own:
            network: object = own.is_module and self._module_maker(own, task).keywords
        else:
            network = self.network(task).function_class
        return super().resolved(task) | shape | {"network": network}

    def versions_on(self, task: OnlineTask) -> dict[str, int]:
        is_anchored = self.uses_architecture and task.architecture.is_anchored
        return {UNCOVERED_WIDTH: 1} if is_anchored and not self.theorem(task.facts) else {}

    def _module_maker(self, own: OwnRegressor, task: OnlineTask) -> "partial[Any]":
        shape = {key: int(self.network(task).schedule[key]) for key in own.shape_keys}
        return partial(own.make, task.facts.d, task.facts.actions, **shape)

    def _own_outline(self, own: OwnRegressor, task: OnlineTask) -> Outline:
        """Its cost is a guess."""
        facts, data, measures = task.facts, self.replay_bytes(task), (*self.regrets, "td_error")
        if not own.is_module:
            own.make()
            fits = min(task.T, math.log(task.T) / max(self.growth(task) - 1, 1e-12))
            seconds = facts.H * fits * (5e-3 * facts.actions + 1e-6 * task.T)
            return Outline(measures, bytes_per_seed=3 * data, seconds_per_seed=seconds)
        from rl_sweeps.networks.modules.rules import checked_size  # It loads torch.

        make = self._module_maker(own, task)
        size = checked_size(make, (facts.d, facts.actions))
        width = max(1, math.isqrt(size))
        memory, seconds = self._cost(task, FunctionClass((facts.d, width, width, facts.actions)))
        return Outline(
            measures, make.keywords, bytes_per_seed=3 * memory, seconds_per_seed=5 * seconds
        )

    def _shape(self, task: OnlineTask, depth0: int, two_layers: bool = False) -> Shape:
        facts, theorem = task.facts, self.theorem(task.facts)
        exponent, log_power = (
            (theorem.width_exponent, theorem.width_log_power) if theorem else (0, 0)
        )
        # A table of values has up to this rank, and a narrower network cannot hold it.
        floor = max(MIN_WIDTH, min(facts.d, facts.actions) + 1 if facts.finite else 0)
        ends = facts.d, facts.actions
        growth = Growth(exponent, log_power, self.T0, self.width0, depth0, ends, floor, two_layers)
        return task.architecture.shape(task.T, growth)

    def _effort(self) -> Effort:
        return Effort(*(getattr(self, field.name) for field in fields(Effort)))

    def _architecture_notes(self, task: OnlineTask) -> list[str]:
        own = isinstance(task.architecture, Theory)
        if self.theorem(task.facts) is None:
            return ["the network is the same at every T"] if own else []
        return (
            []
            if own
            else ["the architecture is not the theorem's, whose exponent is for comparison"]
        )

    def _cost(self, task: OnlineTask, limits: FunctionClass) -> tuple[float, float]:
        """Bytes and rough seconds for one seed."""
        growth, check = self.growth(task), self.effort_check or 0.0
        if not (table := task.facts.finite and self.on_counts()):
            seconds = fitting_seconds(task, limits, self._effort(), growth, check)
            return network_bytes(task, limits, False) + self.replay_bytes(task), seconds
        seconds = solving_seconds(task, limits, min(refit_count(task.T, growth), table.plans(task)))
        if 2 * task.facts.d > limits.sizes[-2]:  # Its last layer may not hold the table.
            capped = replace(task, T=min(task.T, MOST_TABLE_EPISODES))
            adam = fitting_seconds(capped, limits, self._effort(), self.growth(capped), check)
            seconds += adam * task.T.bit_length() / capped.T.bit_length()
        return network_bytes(task, limits, True), seconds

    def _theory_choices(self, task: OnlineTask, theorem: Theorem) -> dict[str, float]:
        given = task.architecture
        own = Budget(parameters=given.parameters) if isinstance(given, Budget) else Theory()
        shape = self.network(replace(task, architecture=own)).schedule
        return {
            "architecture.exponent": theorem.width_exponent,
            "architecture.log_power": theorem.width_log_power,
            "architecture.width": shape["width"],
            "architecture.depth": shape["depth"],
        }

    def outline(self, task: OnlineTask) -> Outline:
        if own := self.own_regressor:
            return self.with_epsilon(task, self._own_outline(own, task))
        network, theorem = self.network(task), self.theorem(task.facts)
        memory, seconds = self._cost(task, network.function_class)
        outline = Outline(
            measures=(*self.regrets, "td_error"),
            schedule=network.schedule,
            notes=(*self._architecture_notes(task), *network.notes),
            theory_choices=self._theory_choices(task, theorem) if theorem else {},
            bytes_per_seed=memory,
            seconds_per_seed=seconds,
        )
        return self.with_epsilon(task, outline)

    def _q_function(self, task: OnlineTask, draws: Draws) -> Regressor:
        facts, own = task.facts, self.own_regressor
        if own and not own.is_module:
            return Estimators(own, task, draws)
        from rl_sweeps.networks.modules.training import QModule  # Planning needs no torch.
        from rl_sweeps.networks.q_network import QNetwork

        if own:
            make, ends = self._module_maker(own, task), (facts.d, facts.actions)
            return QModule(make, ends, self._effort(), facts.finite, draws)
        return QNetwork(self.network(task).function_class, self._effort(), facts.finite, draws)

    def start(self, task: OnlineTask, rngs: Generators, device: str) -> ValueIteration:
        draws = Draws.seeded_by(rngs, place_for(device if self.uses_network else "cpu"))
        q_functions = [self._q_function(task, draws) for _ in range(task.facts.H)]
        learner = ValueIteration(self, task, q_functions, draws)
        learner.effort_check = (self.effort_check or 0.0) if self.uses_network else 0.0
        return learner

    def on_counts(self) -> FittedTable | None:
        """Unless a user's code needs a `Learner`."""
        kind, shared = type(self), {key: getattr(self, key) for key in EpsGreedy.model_fields}
        is_own = kind.start is not NeuralVI.start or kind._q_function is not NeuralVI._q_function
        if is_own or self.own_regressor or self.has_own_measures:
            return None
        return FittedTable.model_construct(agent=self, **shared)

    def table_network(self, task: OnlineTask, draws: Draws) -> "TableNetwork":
        from rl_sweeps.networks.table_network import TableNetwork  # It loads torch.

        return TableNetwork(self.network(task).function_class, self._effort(), draws)
