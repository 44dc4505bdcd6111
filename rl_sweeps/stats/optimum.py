"""A measure against one setting of the agent, such as its width, at each budget."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rl_sweeps.core.arrays import Ints
from rl_sweeps.core.measures import Measure
from rl_sweeps.core.records import Labels, describe, grouped
from rl_sweeps.stats.slopes import MIN_POINTS, Points
from rl_sweeps.stats.table import Block, by_seed, common_seeds


@dataclass(frozen=True)
class Cut:
    """One budget. `points.x` holds the setting's values."""

    budget: int
    points: Points
    theory_choice: float | None
    blocks: Sequence[Block] = ()

    @property
    def best(self) -> float:
        return float(self.points.x[self.points.y.argmin()])

    @property
    def as_good(self) -> list[float]:
        """The values that the seeds cannot tell from the best, which is among them."""
        best = int(self.points.y.argmin())
        ratios = self.points.log_ratios(best)
        worse = [
            r.low > 0 or self.points.y[best] == 0 < y
            for r, y in zip(ratios, self.points.y, strict=True)
        ]
        return [float(x) for x in self.points.x[~np.array(worse)]]


@dataclass(frozen=True)
class Profile:
    labels: Labels
    key: str
    axis: str
    measure: Measure
    blocks: Sequence[Block]

    @cached_property
    def cuts(self) -> list[Cut]:
        """Each on the seeds that its budget has."""
        return self.cuts_on(None)

    def cuts_on(self, seeds: Ints | None) -> list[Cut]:
        return list(_cuts(self.blocks, self.key, self.measure.name, seeds))

    @property
    def name(self) -> str:
        return describe(self.labels)


def _cuts(blocks: Sequence[Block], key: str, y: str, given: Ints | None) -> Iterator[Cut]:
    in_order = sorted(blocks, key=lambda b: (b.position.budget, b.position.labels[key]))
    for group in grouped(in_order, lambda block: block.position.budget):
        values = np.array([block.position.labels[key] for block in group], dtype=np.float64)
        seeds = common_seeds(group, y) if given is None else given
        if len({*values}) == len(group) >= MIN_POINTS and len(seeds):
            points = Points.from_seeds(values, by_seed(group, y, seeds))
            choice = group[0].claims.theory_choices.get(key)
            yield Cut(group[0].position.budget, points, choice, group)


def _profiles_in(key: str, blocks: Sequence[Block]) -> Iterator[Profile]:
    swept = (block for block in blocks if type(block.position.labels[key]) in (int, float))
    for group in grouped(swept, lambda b: (b.position.labels | {key: None}, b.standing.stale)):
        first = group[0].position
        for measure in group[0].claims.measures:
            profile = Profile(first.labels | {key: None}, key, first.budget_key, measure, group)
            if measure.judged and not measure.is_minor and profile.cuts:
                yield profile


def profiles(blocks: Sequence[Block]) -> Iterator[Profile]:
    """For every numeric setting of the agent or architecture that is swept over three values."""
    plain = [block for block in blocks if not (block.position.is_rung or block.position.over)]
    for key in blocks[0].position.labels:
        if key.startswith(("agent.", "architecture.")):
            yield from _profiles_in(key, plain)
