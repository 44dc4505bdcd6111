"""What all forms of Algorithm 1 (Liu, Viano and Cevher, 2022) share: epsilon, and the theorem."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic import Field

from rl_sweeps.agents.online.interface import OnlineTask
from rl_sweeps.agents.online.parts.holder import WithParts
from rl_sweeps.core.facts import EpisodicFacts
from rl_sweeps.core.measures import REGRET_AND_PARTS
from rl_sweeps.core.outline import Outline
from rl_sweeps.core.settings import Count, Integer, Real
from rl_sweeps.theory.bound import Bound
from rl_sweeps.theory.regret import epsilon_exponent, regret_bounds
from rl_sweeps.theory.schedules import anchored

UNCOVERED_EPSILON_DECAY = 1 / 6


@dataclass(frozen=True)
class Theorem:
    name: str
    b0: float
    regret_log_power: float
    width_exponent: float = 0.0
    width_log_power: float = 0.0


class EpsilonGreedy(WithParts):
    T0: Annotated[Integer, Field(ge=2)] = 500
    epsilon0: Annotated[Real, Field(ge=0, le=1)] = 0.2
    epsilon_decay: Annotated[Real, Field(ge=0, le=2)] | None = None
    myopia: Count | None = None

    @abstractmethod
    def theorem(self, facts: EpisodicFacts) -> Theorem | None:
        """The theorem that covers this agent on an env, if one does."""

    @property
    def regrets(self) -> tuple[str, ...]:
        """Only epsilon splits regret in two."""
        return REGRET_AND_PARTS if self.is_epsilon_greedy else ("regret",)

    def idle_keys(self) -> set[str]:
        return set() if self.is_epsilon_greedy else {"epsilon0", "epsilon_decay"}

    def _theorems_decay(self, facts: EpisodicFacts) -> float | None:
        theorem = self.theorem(facts)
        return epsilon_exponent(theorem.b0, self.myopia or facts.myopia) if theorem else None

    def decay(self, facts: EpisodicFacts) -> float:
        if self.epsilon_decay is not None and self.is_epsilon_greedy:
            return self.epsilon_decay
        return self._theorems_decay(facts) or UNCOVERED_EPSILON_DECAY

    def _unclipped_epsilon(self, task: OnlineTask) -> float:
        first = self.epsilon0 if self.is_epsilon_greedy else 0.0
        return anchored(first, task.T, self.T0, -self.decay(task.facts))

    def epsilon(self, task: OnlineTask) -> float:
        return min(self._unclipped_epsilon(task), 1.0)

    def resolved(self, task: OnlineTask) -> dict[str, Any]:
        anchors = dict.fromkeys(("T0", "epsilon_decay", "myopia"))
        return super().resolved(task) | anchors | {"epsilon0": self.epsilon(task)}

    def claims(self, facts: EpisodicFacts) -> Sequence[Bound]:
        """With no exploration at all, the theorem bounds nothing."""
        if self.part_makers():
            return self.rule.claims(facts)
        if (theorem := self.theorem(facts)) is None or self.epsilon0 == 0:
            return ()
        myopia, log_power = self.myopia or facts.myopia, theorem.regret_log_power
        return regret_bounds(theorem.b0, myopia, self.epsilon_decay, log_power, theorem.name)

    def outside_claim(self, mdp: Any, H: int) -> str | None:
        is_safe = self.myopia is None or self.myopia >= H
        return None if is_safe else "the MDP's myopia may be over the one that it assumes"

    def _assumptions(self, facts: EpisodicFacts) -> list[str]:
        if self.part_makers():
            return ["a part is not the paper's, so its theorem does not apply"]
        if self.theorem(facts) is None:
            return [f"no theorem covers this pair: epsilon ~ T^-{self.decay(facts):.3g}"]
        notes = []
        if self.myopia not in (None, facts.myopia):
            notes.append(f"K={self.myopia} is assumed, where the env declares K={facts.myopia}")
        elif not facts.myopia_known:
            notes.append(f"K is not known, so the worst case K=H={facts.H} is assumed")
        if self.epsilon_decay is not None and self.epsilon0:
            notes.append("the theory is the theorem's bound at the given decay of epsilon")
        return notes

    def with_epsilon(self, task: OnlineTask, outline: Outline) -> Outline:
        if not self.is_epsilon_greedy:
            self.rule.check(task.facts, task.T)
        choice = self._theorems_decay(task.facts)
        choices = outline.theory_choices | ({"agent.epsilon_decay": choice} if choice else {})
        epsilon = {"epsilon": self.epsilon(task)} if self.is_epsilon_greedy else {}
        return replace(
            outline,
            schedule=epsilon | outline.schedule,
            notes=(*self._assumptions(task.facts), *outline.notes),
            flaws=("epsilon is clipped at 1",) if self._unclipped_epsilon(task) >= 1 else (),
            theory_choices={} if self.part_makers() else choices,
        )
