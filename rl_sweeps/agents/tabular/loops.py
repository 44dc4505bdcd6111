"""How target Q-learning splits a budget into outer and inner iterations."""

from typing import NamedTuple

from rl_sweeps.agents.generative import BudgetTooSmall, OracleTask
from rl_sweeps.agents.tabular.step_size import SteppedAgent
from rl_sweeps.core.jit import inlined
from rl_sweeps.core.settings import Count
from rl_sweeps.theory.sample_complexity import noise_floor, outer_iterations


class Loops(NamedTuple):
    """The first `longer` inner loops take one more step, so that no budget is left over."""

    outer: int
    inner: int
    longer: int = 0

    @property
    def steps(self) -> int:
        return self.outer * self.inner + self.longer


@inlined
def position(loops: Loops, step: int) -> tuple[int, int]:
    """(k, t) of the inner step that is number `step` overall."""
    in_longer = loops.longer * (loops.inner + 1)
    if step < in_longer:
        return divmod(step, loops.inner + 1)
    k, t = divmod(step - in_longer, loops.inner)
    return loops.longer + k, t


class TargetAgent(SteppedAgent):
    """Q-learning with a target frozen for `inner_iterations` steps, `outer_iterations` times."""

    outer_iterations: Count | None = None
    inner_iterations: Count | None = None

    def samples_per_step(self, task: OracleTask) -> int:
        return task.facts.size

    def _theory_outer(self, task: OracleTask) -> int:
        facts = task.facts
        accuracy = task.accuracy or noise_floor(facts.reward_range, task.sweeps)
        return outer_iterations(facts.horizon, facts.reward_range, accuracy)

    def loops(self, task: OracleTask) -> Loops:
        per_step = self.samples_per_step(task)
        steps = task.samples // per_step
        outer, inner = self.outer_iterations, self.inner_iterations
        if steps < (needed := (outer or 1) * (inner or 1)):
            purpose = "agent.outer_iterations x agent.inner_iterations"
            raise BudgetTooSmall(task.samples, needed * per_step, purpose)
        if inner:
            return Loops(outer or steps // inner, inner)
        outer = outer or min(self._theory_outer(task), task.sweeps)
        return Loops(outer, *divmod(steps, outer))

    def usable_samples(self, task: OracleTask) -> int:
        if self.inner_iterations:
            return self.loops(task).steps * self.samples_per_step(task)
        return task.samples

    def _schedule(self, task: OracleTask) -> tuple[dict[str, float], tuple[str, ...]]:
        """The loop lengths as columns, and a note if the budget cut them short."""
        loops = self.loops(task)
        schedule: dict[str, float] = {"outer_iterations": loops.outer}
        schedule["inner_iterations"] = loops.inner
        by_theory = not (self.outer_iterations or self.inner_iterations)
        if by_theory and loops.outer < self._theory_outer(task):
            return schedule, ("the budget pays for fewer outer iterations than the theorem's",)
        return schedule, ()
