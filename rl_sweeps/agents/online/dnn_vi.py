"""DNN-VI: Algorithm 1 on the sparse deep ReLU networks of Eq. 4, under Theorem 1."""

from rl_sweeps.agents.online.architecture import Depth
from rl_sweeps.agents.online.epsilon import Theorem
from rl_sweeps.agents.online.interface import OnlineTask
from rl_sweeps.agents.online.neural_vi import Network, NeuralVI
from rl_sweeps.core.facts import EpisodicFacts
from rl_sweeps.core.settings import Positive
from rl_sweeps.networks.function_class import FunctionClass
from rl_sweeps.theory.regret import BESOV_LOG_POWER, besov_b0, besov_width_exponent

# Weights that pruning must leave to each unit, on average, for signal to get through.
MIN_FAN_IN = 3


class DnnVI(NeuralVI):
    numbers_version = 2
    constraint_keys = ("nonzeros_per_unit", "weight_bound")

    depth0: Depth = 3
    nonzeros_per_unit: Positive | None = 24.0
    weight_bound: Positive | None = 4.0

    def theorem(self, facts: EpisodicFacts) -> Theorem | None:
        if facts.alpha is None:
            return None
        w = besov_width_exponent(facts.alpha, facts.d)
        return Theorem("Theorem 1", besov_b0(facts.alpha, facts.d), BESOV_LOG_POWER, w, 1)

    def network(self, task: OnlineTask) -> Network:
        facts, shape = task.facts, self._shape(task, self.depth0)
        sizes = (facts.d, *[shape.width] * (shape.depth - 1), facts.actions)
        nonzeros, notes = sum(FunctionClass(sizes).layer_parameters), shape.notes
        if self.nonzeros_per_unit is not None:
            floor = (MIN_FAN_IN + 1) * shape.width * shape.depth + facts.actions
            if facts.finite:
                floor += 2 * facts.d * facts.actions * shape.depth
            wanted = min(self.nonzeros_per_unit * shape.width, nonzeros)
            floor = min(floor, nonzeros)
            nonzeros = max(round(wanted), floor)
            if round(wanted) < floor:
                notes += ("nonzeros is held at its floor",)
        bound = None if self.weight_bound is None else self.weight_bound * facts.H
        if self.nonzeros_per_unit is None or bound is None:
            notes += ("a constraint of Eq. 4 is switched off",)
        schedule = {"width": shape.width, "depth": shape.depth, "nonzeros": nonzeros}
        return Network(FunctionClass(sizes, None, nonzeros, bound), dict(schedule), notes)
