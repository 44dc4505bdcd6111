"""The judge's table. A sweep's folder, a DataFrame and another tool's logs all become one.

It is a list of blocks. A block holds the rows of one configuration: a seed and its values each.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from rl_sweeps.core.arrays import Floats, Ints
from rl_sweeps.core.claims import Claims, Standing
from rl_sweeps.core.position import Position


@dataclass(frozen=True, eq=False)
class Block:
    position: Position
    claims: Claims
    seeds: Ints
    """All that it is to have, in order."""
    finished: Ints
    values: Mapping[str, Floats]
    """By measure, for the `finished` seeds. NaN stands for a value that a run lacks."""
    has_failures: bool = False
    standing: Standing = field(default_factory=Standing)
    id: str = ""
    """Its cell's, if it comes from a folder."""

    def seeds_with(self, name: str) -> Ints:
        if (values := self.values.get(name)) is None:
            return self.finished[:0]
        return self.finished[~np.isnan(values)]

    def of_seeds(self, name: str, seeds: Ints) -> Floats:
        if name not in self.values:
            return np.full(len(seeds), np.nan)
        if len(seeds) == len(self.finished):
            return self.values[name]
        return self.values[name][self.finished.searchsorted(seeds)]


def common_seeds(blocks: Sequence[Block], name: str) -> Ints:
    """Those that have the measure everywhere, so that every point averages the same ones."""
    common, *others = [block.seeds_with(name) for block in blocks] or [np.zeros(0, np.int64)]
    for seeds in others:
        if not np.array_equal(seeds, common):
            common = np.intersect1d(common, seeds, assume_unique=True)
    return common


def finalists(blocks: Sequence[Block]) -> list[Block]:
    """Of a point: the members that are measured."""
    return [block for block in blocks if not block.position.dropped] or list(blocks)


def measuring_seeds(points: Sequence[Sequence[Block]], name: str) -> Ints:
    """Those that every finalist has, but for any that chose a best setting."""
    blocks = [block for point in points for block in finalists(point)]
    seeds = common_seeds(blocks, name)
    ranges = {None if block.position.dropped else block.position.tuned_on for block in blocks}
    if all(ranges):
        for first, end in filter(None, ranges):
            seeds = seeds[(seeds < first) | (seeds >= end)]
    return seeds


def by_seed(blocks: Sequence[Block], name: str, seeds: Ints) -> Floats:
    """[seeds, blocks]."""
    return np.column_stack([block.of_seeds(name, seeds) for block in blocks])


def stale_changes(blocks: Iterable[Block]) -> list[str]:
    return list(dict.fromkeys(filter(None, (block.standing.stale for block in blocks))))


def stale_text(blocks: Iterable[Block]) -> str:
    return "; ".join(stale_changes(blocks))
