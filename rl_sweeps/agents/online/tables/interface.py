"""The interface of an agent that keeps a table of values."""

import math
from abc import abstractmethod
from dataclasses import replace
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field

from rl_sweeps.agents.online.interface import EpisodicAgent, OnlineTask
from rl_sweeps.agents.online.tables.experience import Experience
from rl_sweeps.core.arrays import Floats
from rl_sweeps.core.checkpoint import State
from rl_sweeps.core.facts import EpisodicFacts
from rl_sweeps.core.measures import REGRET_AND_PARTS
from rl_sweeps.core.outline import Outline
from rl_sweeps.core.settings import Real
from rl_sweeps.rng.streams import Generators

RefitGrowth = Annotated[Real, Field(ge=1, le=100)]


class TableAgent(EpisodicAgent):
    """It plays greedily in its Q, and plans again once some pair's visits have grown by a factor.

    Counting visits, and not episodes, keeps a lucky estimate from being played for long.
    """

    may_ignore_T: ClassVar[bool] = True
    keeps_steps_apart: ClassVar[bool] = False
    """Whether each step h has counts of its own, in `seen.at(h)`."""

    refit_growth: RefitGrowth = 1.05

    @property
    def keeps_state(self) -> bool:
        """So that it can count what its `measures` report."""
        return self.has_own_measures

    def on_counts(self) -> Self:
        return self

    def state_of_a_run(self, task: OnlineTask, seen: Experience, rngs: Generators) -> State | None:
        """What `plan` changes in place, beside `q`. With None a stopped run starts over."""
        return None if self.keeps_state else ()

    @abstractmethod
    def plan(
        self, task: OnlineTask, seen: Experience, q: Floats, rngs: Generators
    ) -> Floats | None:
        """Fill in `q` [H, seeds, states, actions], which holds the last plan, or zeros at first."""

    def epsilon(self, task: OnlineTask) -> float:
        """The chance, at each step, of a uniform action."""
        return 0.0

    def policy(self, task: OnlineTask, seen: Experience, q: Floats) -> Floats | None:
        """The chance of each action, in the shape of `q`. With None it plays greedily."""
        return None

    def longest_hold(self, episodes: Floats) -> Floats:
        """For each seed, the most episodes before it plans again, whatever the visits."""
        return np.full_like(episodes, 2**62)

    def cannot_play(self, facts: EpisodicFacts) -> str | None:
        return None if facts.finite else "it counts visits, so it needs a finite env"

    def plans(self, task: OnlineTask) -> float:
        """Roughly how often it plans in a run, by visits and by the clock."""
        pairs = task.facts.d * task.facts.actions
        growths = math.log(1 + task.T / pairs) / max(math.log(self.refit_growth), 1e-12)
        episodes = float(task.T) ** (np.arange(64) / 63)
        holds = np.maximum(self.longest_hold(episodes[1:].round()), 1)
        # A state's actions take turns, while states grow side by side. A first visit ends a plan.
        by_visits = task.facts.actions * math.sqrt(task.facts.d / 2) * growths + pairs / 2
        return min(task.T, by_visits + float((np.diff(episodes) / holds).sum()))

    def outline(self, task: OnlineTask) -> Outline:
        entries = task.facts.H * task.facts.d * task.facts.actions
        seconds = self.plans(task) * (1e-6 + 1.5e-8 * entries)
        outline = Outline(("regret",), bytes_per_seed=32 * entries, seconds_per_seed=seconds)
        if not (epsilon := float(self.epsilon(task))):
            return outline
        return replace(outline, measures=REGRET_AND_PARTS, schedule={"epsilon": epsilon})
