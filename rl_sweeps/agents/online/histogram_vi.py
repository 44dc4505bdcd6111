"""Algorithm 1 with bins in place of the network: the cube is cut into equal cells.

The argmin of line 8 is the mean target in each cell, for each action. An empty cell is worth 0. As
for a network, the number of cells grows as T^w, so an axis has T^(1/(2 alpha + d)) bins. Flat bins
gain nothing from smoothness past 1, so there they take alpha as 1.
"""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from rl_sweeps.agents.online.epsilon import Theorem
from rl_sweeps.agents.online.interface import OnlineTask
from rl_sweeps.agents.online.value_iteration import FittedVI, ValueIteration
from rl_sweeps.core.arrays import Floats, Ints, States
from rl_sweeps.core.checkpoint import Checkpoint, State
from rl_sweeps.core.facts import EpisodicFacts
from rl_sweeps.core.outline import Outline
from rl_sweeps.core.places import HOST
from rl_sweeps.core.settings import Positive, Real
from rl_sweeps.networks.loss import SquaredError
from rl_sweeps.rng.draws import Draws
from rl_sweeps.rng.streams import Generators
from rl_sweeps.theory.regret import besov_b0, besov_width_exponent
from rl_sweeps.theory.schedules import anchored


class Histogram:
    def __init__(self, seeds: int, bins: int, facts: EpisodicFacts) -> None:
        self._bins, self._strides = bins, bins ** np.arange(facts.d)
        self._firsts = bins**facts.d * np.arange(seeds)[:, None]
        self._means = np.zeros((seeds * bins**facts.d, facts.actions))

    def _cells(self, states: States) -> Ints:
        """In single precision, as the replay holds them."""
        along = (states.astype(np.float32) * self._bins).astype(np.int64).clip(0, self._bins - 1)
        return np.asarray(self._firsts + (along * self._strides).sum(axis=2))

    def fit(self, loss: SquaredError, share: float, checkpoint: Checkpoint) -> None:
        (states, actions, targets), size = loss, self._means.size
        pairs = (self._cells(states) * self._means.shape[1] + actions).ravel()
        counts = np.maximum(np.bincount(pairs, minlength=size), 1)
        self._means[...] = (np.bincount(pairs, targets.ravel(), size) / counts).reshape(
            self._means.shape
        )

    def predict(self, states: States) -> Floats:
        return self._means.take(self._cells(states), axis=0)

    def state(self) -> State:
        return (self._means,)


class HistogramVI(FittedVI):
    numbers_version = 1

    rho: Annotated[Real, Field(gt=0, le=1)] = 1.0
    bins0: Positive = 4.0
    bins_exponent: Annotated[Real, Field(ge=0, le=1)] | None = None

    def cannot_play(self, facts: EpisodicFacts) -> str | None:
        return "it needs a continuous env: eps_greedy is its table" if facts.finite else None

    def theorem(self, facts: EpisodicFacts) -> Theorem | None:
        if facts.alpha is None:
            return None
        alpha = min(facts.alpha, 1.0)
        w = besov_width_exponent(alpha, facts.d)
        return Theorem("Theorem 1", besov_b0(alpha, facts.d), 0, w)  # Bins need no logarithm.

    def _theorems_exponent(self, facts: EpisodicFacts) -> float:
        return besov_width_exponent(min(facts.alpha or 1.0, 1.0), facts.d) / facts.d

    def bins(self, task: OnlineTask) -> int:
        """Along each axis."""
        given, own = self.bins_exponent, self._theorems_exponent(task.facts)
        return max(1, round(anchored(self.bins0, task.T, self.T0, own if given is None else given)))

    def resolved(self, task: OnlineTask) -> dict[str, Any]:
        return super().resolved(task) | {"bins0": self.bins(task), "bins_exponent": None}

    def outline(self, task: OnlineTask) -> Outline:
        facts, bins = task.facts, self.bins(task)
        notes = []
        if (facts.alpha or 0) > 1:
            notes.append("bins use no smoothness past 1, so alpha is taken as 1")
        if self.bins_exponent is not None:
            notes.append("the bins are not the theorem's, whose exponent is for comparison")
        rows = task.T * min(task.T / 2, 1 / max(self.growth(task) - 1, 1e-12))
        tables = 8.0 * (facts.H + 3) * facts.actions * float(bins) ** facts.d
        outline = Outline(
            measures=(*self.regrets, "td_error"),
            schedule={"bins": bins},
            notes=tuple(notes),
            theory_choices={"agent.bins_exponent": self._theorems_exponent(facts)},
            bytes_per_seed=tables + self.replay_bytes(task) + 24 * task.T * facts.d,
            seconds_per_seed=3e-8 * rows * facts.H * facts.d,
        )
        return self.with_epsilon(task, outline)

    def start(self, task: OnlineTask, rngs: Generators, device: str) -> ValueIteration:
        tables = [Histogram(len(rngs), self.bins(task), task.facts) for _ in range(task.facts.H)]
        return ValueIteration(self, task, tables, Draws.seeded_by(rngs, HOST))
