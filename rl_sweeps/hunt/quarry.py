"""The hunted agent: what it loses on candidates, and how much its claim allows.

A claim hides its constant, so no regret by itself breaks it. The *bar* is the claim with a generous
constant. A candidate must pass it, and its regret must then grow faster than the claim does.
"""

import math
from collections.abc import Sequence
from functools import cache
from itertools import count, islice

import numpy as np

from rl_sweeps.agents.online.architecture import Architecture
from rl_sweeps.agents.online.interface import EpisodicAgent
from rl_sweeps.core.arrays import Floats
from rl_sweeps.core.checkpoint import Checkpoint
from rl_sweeps.core.errors import InputError
from rl_sweeps.core.facts import EpisodicFacts
from rl_sweeps.core.keys import EPISODES
from rl_sweeps.core.measures import REGRET
from rl_sweeps.core.records import grouped
from rl_sweeps.hunt.candidates import Candidate
from rl_sweeps.theory.bound import Bound
from rl_sweeps.trials.online import OnlineTrial
from rl_sweeps.trials.own_measures import NotBySeed
from rl_sweeps.trials.playing import play

_CONSTANT = 3.0
# Where the agent claims no exponent in one of these.
_USUAL_POWERS = {"H": 2.0, "states": 1.0, "actions": 1.0}
_FARTHEST, _NEAREST = 10**14, 10**3
# Each search has that many seeds of its own. A find is confirmed on the first, which none has.
_SEEDS_A_HUNT = 10**6
_EASIEST = Candidate(np.ones((1, 2, 1)), np.array([[[0.0], [1.0]]]), np.ones(1), 1, "")


class Quarry:
    def __init__(
        self,
        agent: EpisodicAgent,
        shape: Architecture,
        seconds: float,
        quantile: float | None,
        seed: int,
    ) -> None:
        """`seconds` is the most that one run should take."""
        self.agent, self.shape, self.quantile, self._seconds = agent, shape, quantile, seconds
        self.checkpoint, self._seeds = Checkpoint(), count(_SEEDS_A_HUNT * (1 + seed))
        self._known: dict[EpisodicFacts, tuple[int, tuple[Bound, ...]]] = {}
        self._own_constant = cache(self._find_own_constant)

    def trial(self, candidate: Candidate, T: int) -> OnlineTrial:
        return OnlineTrial(self.agent, candidate.env, T, self.shape)

    def _about(self, candidate: Candidate) -> tuple[int, tuple[Bound, ...]]:
        if (facts := candidate.env.episodic_facts()) not in self._known:
            T, trial = _NEAREST, self.trial(candidate, _NEAREST)
            if trial.claims(trial.outline()).goes_far:
                T = _FARTHEST
            while T < _FARTHEST and self._seconds_for(candidate, 10 * T) <= self._seconds:
                T *= 10
            trial = self.trial(candidate, T)
            bounds = trial.claims(trial.outline()).bounds
            self._known[facts] = T, tuple(bound for bound in bounds if bound.y == REGRET.name)
        return self._known[facts]

    def _seconds_for(self, candidate: Candidate, T: int) -> float:
        return self.trial(candidate, T).outline().seconds_per_seed

    def budgets(self, candidate: Candidate) -> list[int]:
        """The range on which a find is confirmed."""
        last = self._about(candidate)[0]
        step = 100 if last == _FARTHEST else 10
        return [last // step**2, last // step, last]

    def goes_far(self, candidate: Candidate) -> bool:
        return self._about(candidate)[0] == _FARTHEST

    def claim(self, candidate: Candidate, x: str = EPISODES) -> Bound | None:
        return next((bound for bound in self._about(candidate)[1] if bound.x == x), None)

    def why_not(self, candidate: Candidate) -> str | None:
        """Why its claim does not cover that MDP."""
        facts = candidate.env.episodic_facts()
        if reason := self.agent.cannot_play(facts):
            return reason
        try:
            if not self.claim(candidate):
                return "it claims no exponent of regret in T"
        except InputError as refusal:
            return str(refusal)
        return self.agent.outside_claim(candidate.env.mdp(), candidate.H)

    def warm_up(self) -> None:
        """Its kernels compile, which is no part of the search's time."""
        if not self.why_not(_EASIEST):
            self._played([_EASIEST], self.budgets(_EASIEST)[0])

    def _find_own_constant(self, T: int) -> float:
        """An agent that takes n tries to tell a sure 0 from a sure 1 has a bonus of sqrt(n)."""
        if self.agent.cannot_play(_EASIEST.env.episodic_facts()):
            return 1.0
        tries = self._played([_EASIEST] * 2, T)[:, -1].mean()
        return max(1.0, math.sqrt(tries / math.log(T)))

    def bar(self, candidate: Candidate, T: float) -> float:
        claim, (states, actions, H) = self.claim(candidate), candidate.size
        assert claim
        level = _CONSTANT * self._own_constant(min(self.budgets(candidate)[0], 10**8))
        for x, size in {"H": H, "states": states, "actions": actions}.items():
            own = self.claim(candidate, x)
            level *= size ** (own.exponent if own else _USUAL_POWERS[x])
        return float(level * T**claim.exponent * math.log(T) ** max(claim.log_power, 1 / 2))

    def _played(self, rows: Sequence[Candidate], T: int) -> Floats:
        """Regret at T / 2 and at T, each on a fresh seed. The rows declare the same facts."""
        trial, seeds = self.trial(rows[0], T), list(islice(self._seeds, len(rows)))
        problems, marks = [one.problem for one in rows], np.array([T // 2, T])
        try:
            played = play(trial.player, trial.task, problems, seeds, marks, "cpu", self.checkpoint)
        except NotBySeed:
            return np.vstack([self._played([one], T) for one in rows])
        return np.asarray(played.regrets.sum(axis=2))

    def excess(self, candidates: Sequence[Candidate], seeds: int, nearness: int = -1) -> Floats:
        """[candidates, seeds]: regret over the bar at the last budget.

        It plays the budget at the index `nearness`, and takes its last rate of loss to go on.
        """
        found = np.zeros((len(candidates), seeds))
        for group in grouped(range(len(candidates)), lambda i: candidates[i].env.episodic_facts()):
            first = candidates[group[0]]
            T, last = self.budgets(first)[nearness], self.budgets(first)[-1]
            half, whole = self._played([candidates[i] for i in group for _ in range(seeds)], T).T
            foreseen = whole + (whole - half) * (last - T) / (T / 2)
            found[group] = foreseen.reshape(-1, seeds) / self.bar(first, last)
        return found

    def level(self, by_seed: Floats) -> Floats:
        """What the claim is about, along the last axis."""
        if self.quantile:
            return np.asarray(np.quantile(by_seed, self.quantile, axis=-1, method="lower"))
        return np.asarray(by_seed.mean(axis=-1))
