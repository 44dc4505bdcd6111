"""What an env declares to an agent. Neither Q* nor the transition table is among it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class EpisodicFacts:
    """For online agents, whose rewards always lie in [0, 1]."""

    H: int
    actions: int
    d: int
    """The state's dimension; on a finite env, that of its one-hot code."""
    finite: bool
    alpha: float | None
    """Besov smoothness of the Bellman images: inf if they are linear, None if undeclared."""
    barron: bool
    """Whether the Bellman images lie in the Barron space."""
    norm: float | None
    """A bound on the Barron norm of each Q*_h, as a vector over actions; None if unknown."""
    myopia: int
    myopia_known: bool = True
    """False where `myopia` is only the worst case, H."""
    random_rewards: bool = False
    """Whether one state and action can pay different rewards."""


@dataclass(frozen=True)
class OracleFacts:
    """For agents with a generative oracle, which also tells them the mean rewards."""

    states: int
    actions: int
    gamma: float
    reward_range: float
    """R: the length of the smallest interval that holds 0 and every reward; 1 if all are 0."""
    transitions: int
    """How many are non-zero. It sets only the cost of a run."""

    @property
    def size(self) -> int:
        """D = |S||A|."""
        return self.states * self.actions

    @property
    def horizon(self) -> float:
        """h = 1 / (1 - gamma), rounded so that 0.9 gives 10 and not 10.000000000000002."""
        return float(f"{1 / (1 - self.gamma):.10g}")
