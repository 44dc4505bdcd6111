"""Finds a candidate on which regret passes the bar, and makes it as small as it can be."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, cycle
from typing import NamedTuple

import numpy as np

from rl_sweeps.core.errors import InputError
from rl_sweeps.hunt.candidates import Candidate, at_random, changed, families, sizes, smaller
from rl_sweeps.hunt.quarry import Quarry

_RUNS_A_ROUND, _PARENTS, _SAMPLES_A_SIZE = 96, 3, 8
# Fewer than this share of runs over the bar would take too many seeds to confirm.
_RAREST = 1 / 20
# A smaller MDP is taken only if its excess is safely over 1.
_ROOM = 5


class Lead(NamedTuple):
    candidate: Candidate
    excess: float
    share: float
    """Of its runs that were over the bar."""

    @property
    def promise(self) -> tuple[float, float]:
        """To be confirmed, it must be over the bar both often and by much."""
        return self.share * math.log1p(max(self.excess, 0)), self.excess

    @property
    def can_be_confirmed(self) -> bool:
        return self.excess > 1 and self.share >= _RAREST


class Search:
    def __init__(self, quarry: Quarry, seed: int) -> None:
        self._quarry, self._rng = quarry, np.random.default_rng(seed)
        self.tried: Counter[str] = Counter()
        """How many MDPs of each origin were played."""
        self.sizes: set[tuple[int, int, int]] = set()
        self.budgets: set[int] = set()
        self._parents: list[Lead] = []

    def _check_that_some_are_covered(self) -> None:
        rng = np.random.default_rng(0)
        drawn = (at_random(*kind, rng) for kind in sizes() for _ in range(_SAMPLES_A_SIZE))
        for candidate in chain(chain.from_iterable(families()), drawn):
            if not (refusal := self._quarry.why_not(candidate)):
                return
        raise InputError(f"the claim covers no MDP that a hunt can try: {refusal}")

    def _ranked(self, candidates: Sequence[Candidate], seeds: int, nearness: int) -> list[Lead]:
        excess = self._quarry.excess(candidates, seeds, nearness)
        leads = map(Lead, candidates, self._quarry.level(excess), (excess > 1).mean(axis=1))
        return sorted(leads, key=lambda lead: lead.promise, reverse=True)

    def _best(self, candidates: Sequence[Candidate], seeds: int) -> Lead | None:
        """By stages. Each has fewer of them, and more seeds or a longer run."""
        if not (pool := [one for one in candidates if not self._quarry.why_not(one)]):
            return None
        is_far = self._quarry.goes_far(pool[0])
        stages = [(6, 12, -1), (2, 48, -1)] if is_far else [(8, 4, 1), (1, 4, -1)]
        leads = self._ranked(pool, seeds, -1 if is_far else 0)
        self.budgets.add(self._quarry.budgets(pool[0])[-1 if is_far else 0])
        self.tried.update(one.origin for one in pool)
        self.sizes.update(one.size for one in pool)
        for kept, more_seeds, nearness in stages:
            if not (over := [lead.candidate for lead in leads[:kept] if lead.share]):
                break
            leads = self._ranked(over, more_seeds, nearness)
            self.budgets.add(self._quarry.budgets(over[0])[nearness])
        else:
            return leads[0]
        return leads[0]._replace(share=0.0)

    def _rounds(self) -> Iterator[tuple[list[Candidate], int]]:
        """Candidates, and the seeds that each gets at first."""
        drawn = cycle(sizes())
        for group in families():
            yield group, max(1, min(16, _RUNS_A_ROUND // len(group)))
            yield from self._more(*next(drawn))
        while True:
            yield from self._more(*next(drawn))

    def _more(
        self, size: tuple[int, int, int], noisy: bool
    ) -> Iterator[tuple[list[Candidate], int]]:
        rng = self._rng
        yield [at_random(size, noisy, rng) for _ in range(_RUNS_A_ROUND)], 1
        if parents := self._parents:
            parent = parents[0 if parents[0].share else rng.integers(len(parents))]
            seeds = 4 if parent.share else 2
            count = _RUNS_A_ROUND // 2 // seeds
            yield [changed(parent.candidate, rng) for _ in range(count)], seeds

    def leads(self) -> Iterator[Lead]:
        """Without end."""
        self._check_that_some_are_covered()
        for candidates, seeds in self._rounds():
            if lead := self._best(candidates, seeds):
                if lead.can_be_confirmed:
                    yield lead
                    continue
                ranked = sorted([*self._parents, lead], key=lambda one: one.promise, reverse=True)
                self._parents = ranked[:_PARENTS]

    def shrunk(self, lead: Lead) -> Iterator[Lead]:
        """Ever smaller ones that are still over the bar."""
        sought = Search(self._quarry, 0)
        while True:
            found = (sought._best(group, 8) for group in smaller(lead.candidate))
            room = min(_ROOM, lead.excess)
            still = (one for one in found if one and one.can_be_confirmed and one.excess >= room)
            if not (next_one := next(still, None)):
                return
            yield (lead := next_one)
