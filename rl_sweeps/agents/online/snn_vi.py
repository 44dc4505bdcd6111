"""SNN-VI: Algorithm 1 on the two-layer ReLU networks of Eq. 3, under Theorem 2."""

from rl_sweeps.agents.online.epsilon import Theorem
from rl_sweeps.agents.online.interface import OnlineTask
from rl_sweeps.agents.online.neural_vi import Network, NeuralVI
from rl_sweeps.core.facts import EpisodicFacts
from rl_sweeps.core.settings import Positive
from rl_sweeps.networks.function_class import FunctionClass
from rl_sweeps.theory.regret import BARRON_B0, BARRON_WIDTH_EXPONENT

# Per step of the episode, for an env that declares no norm.
ASSUMED_NORM = 10.0


class SnnVI(NeuralVI):
    numbers_version = 2
    constraint_keys = ("path_norm",)

    path_norm: Positive | None = 1.0

    def theorem(self, facts: EpisodicFacts) -> Theorem | None:
        if not facts.barron:
            return None
        return Theorem("Theorem 2", BARRON_B0, 0, BARRON_WIDTH_EXPONENT, 0)

    def unused_keys(self, task: OnlineTask) -> dict[str, str]:
        is_deeper = getattr(task.architecture, "depth", 2) != 2
        depth = {"architecture.depth": "snn_vi always has two layers"} if is_deeper else {}
        return super().unused_keys(task) | depth

    def network(self, task: OnlineTask) -> Network:
        facts = task.facts
        shape = self._shape(task, depth0=2, two_layers=True)
        schedule: dict[str, float] = {"width": shape.width, "depth": 2}
        notes = shape.notes
        if shape.depth != 2:
            notes += ("snn_vi has two layers, so it takes only the architecture's width",)
        bound = None
        if self.path_norm is None:
            notes += ("the path norm constraint of Eq. 3 is switched off",)
        else:
            norms = [own.norm or ASSUMED_NORM * facts.H for own in task.seed_facts or [facts]]
            norm, bound = norms[0], tuple(self.path_norm * norm for norm in norms)
            schedule["path_norm"] = bound[0]
            if facts.norm is None:
                notes += (f"the env declares no Barron norm, so {norm:g} is assumed",)
        # The output bias is the m-th unit of Eq. 3, the one with w = 0 and c = 1.
        sizes = (facts.d, shape.width - 1, facts.actions)
        return Network(FunctionClass(sizes, path_norm=bound), schedule, notes)
