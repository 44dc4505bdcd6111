"""The interface of agents that query a generative oracle."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rl_sweeps.agents.oracle.oracle import Oracle
from rl_sweeps.core.arrays import Floats
from rl_sweeps.core.errors import InputError
from rl_sweeps.core.facts import OracleFacts
from rl_sweeps.core.outline import Outline
from rl_sweeps.core.settings import Component
from rl_sweeps.theory.bound import Bound

ORACLE_MEASURES = ("error", "policy_gap", "policy_loss")
_GUESSED_SECONDS_PER_SAMPLE = 5e-8


class BudgetTooSmall(InputError):
    def __init__(self, samples: int, needed: int, purpose: str) -> None:
        super().__init__(f"samples={samples} is too small: {purpose} takes at least {needed:,}")


@dataclass(frozen=True)
class OracleTask:
    """All that an agent is told before it draws."""

    facts: OracleFacts
    samples: int
    accuracy: float | None = None
    """The sup-norm error aimed at, if the run is a rung of a ladder."""

    @property
    def sweeps(self) -> int:
        """Whole passes over the state-action pairs that the budget pays for."""
        return self.samples // self.facts.size


class OracleAgent(Component):
    """The settings of an agent with an oracle: the keys of the `agent` group."""

    @property
    def keeps_state(self) -> bool:
        """So that it can count what its `measures` report."""
        return self.has_own_measures

    def usable_samples(self, task: OracleTask) -> int:
        """The budget, or less if the agent's settings leave more than a sweep of it unused."""
        return task.samples

    def draws_counts(self, facts: OracleFacts) -> bool:
        """Whether a large budget costs it no more than a small one."""
        return False

    def jumps(self, facts: OracleFacts) -> Sequence[int]:
        """The budgets, in sweeps, at which its schedule changes and its error may jump."""
        return ()

    def claims(self, facts: OracleFacts) -> Sequence[Bound]:
        """The exponents that its theory gives on such an env."""
        return ()

    def outline(self, task: OracleTask) -> Outline:
        """What it will do on `task`, without doing it. Raises `InputError` if it cannot."""
        paid_for = task.facts.transitions if self.draws_counts(task.facts) else task.samples
        seconds = _GUESSED_SECONDS_PER_SAMPLE * paid_for
        return Outline(ORACLE_MEASURES, seconds_per_seed=seconds)

    @abstractmethod
    def learn(
        self, task: OracleTask, oracle: Oracle, q: Floats, rng: np.random.Generator
    ) -> Floats | None:
        """Estimate Q* [states, actions]: either in place in `q`, which starts at 0, or returned."""
