"""Variance-reduced target Q-learning: recentred SeqTQ.

Remark 2 of Li, Xu and Yu (2022) conjectures that it meets the lower bound, and gives no algorithm.
The schedule is ours, and it decides the answer: h ln 4 outer iterations cut an epoch's bias
fourfold, and h^2 inner ones keep the noise that the max turns into bias of the same order.
"""

import math
from typing import Annotated

from pydantic import Field

from rl_sweeps.agents.oracle import seq_tq
from rl_sweeps.agents.oracle.interface import OracleTask
from rl_sweeps.agents.oracle.loops import Loops
from rl_sweeps.agents.oracle.oracle import Oracle
from rl_sweeps.agents.oracle.recentring import RecentredAgent
from rl_sweeps.core.arrays import Floats
from rl_sweeps.core.facts import OracleFacts
from rl_sweeps.core.outline import Outline
from rl_sweeps.core.settings import Count, Real
from rl_sweeps.theory.sample_complexity import VR_TQ, Complexity


class VrTQ(RecentredAgent):
    numbers_version = 1
    recentring_power = 1

    outer_iterations: Count | None = None
    inner_iterations: Count | None = None
    inner_power: Annotated[Real, Field(ge=0, le=5)] = 2.0
    closed_form: bool = True

    def loops(self, facts: OracleFacts) -> Loops:
        return Loops(
            self.outer_iterations or math.ceil(facts.horizon * math.log(4)),
            self.inner_iterations or math.ceil(facts.horizon**self.inner_power),
        )

    def unused_keys(self, task: OracleTask) -> dict[str, str]:
        return (
            {"agent.inner_power": "agent.inner_iterations is set"} if self.inner_iterations else {}
        )

    def epoch_sweeps(self, facts: OracleFacts) -> int:
        return self.loops(facts).steps

    def _path(self, facts: OracleFacts) -> tuple[bool, float]:
        closed_form = self._step(seq_tq.THEOREM_STEP).is_running_mean and self.closed_form
        return seq_tq.cheapest_path(facts, self.loops(facts), closed_form)

    def complexity(self, gamma: float) -> Complexity:
        return VR_TQ

    def outline(self, task: OracleTask) -> Outline:
        outer, inner, _ = self.loops(task.facts)
        loops: dict[str, float] = {"outer_iterations": outer, "inner_iterations": inner}
        description = (
            f"{self.outer_iterations or 'h ln 4'} outer iterations of "
            f"{self.inner_iterations or f'h^{self.inner_power:g}'}; the theory is a conjecture"
        )
        return self._epochs_outline(task, loops, self._path(task.facts)[1], description)

    def run_epoch(
        self, facts: OracleFacts, oracle: Oracle, q: Floats, centre: Floats, baseline: Floats
    ) -> None:
        step, (by_counts, _) = self._step(seq_tq.THEOREM_STEP), self._path(facts)
        seq_tq.iterate(oracle, q, centre, baseline, facts.gamma, step, self.loops(facts), by_counts)
