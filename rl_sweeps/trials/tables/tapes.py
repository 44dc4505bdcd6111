"""Noise that the points of a series share, which makes their slope far less noisy.

A pair with two next states is a coin. Its tape fixes how many of its first n tosses were heads, for
n at knots that are spaced in proportion to the env's `tosses_to_resolve`. The draws between two
knots depend on the seed and the knot's number alone. So a seed that is unlucky with a large gap is
as unlucky with a small one, at the matching time. Between knots, tosses are drawn without
replacement, so each run keeps its exact law.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rl_sweeps.core.arrays import Floats, Ints
from rl_sweeps.core.jit import compiled, inlined
from rl_sweeps.rng.hypergeometric import hypergeometric
from rl_sweeps.rng.multinomial import binomial
from rl_sweeps.rng.sampling import Words, load
from rl_sweeps.rng.streams import Purpose, stream
from rl_sweeps.trials.tables.world import World

_KNOTS = 2.0 ** (np.arange(-24, 17) / 2)
# Past this, luck averages out over the coins, and their tapes would cost more than they save.
_MOST_TAPES = 16


class Tapes(NamedTuple):
    """A coin has a tape for each step, since a block fixes no order between the steps."""

    numbers: Ints  # [seeds, pairs]: which coin a pair is, or -1
    knots: Ints  # [knots], from 0 to past T
    heads: Ints  # [seeds, H, coins, knots]
    read: Ints  # [seeds, H, coins, 2]: the tosses so far, and their heads


@compiled
def _heads(chances: Floats, knots: Ints, generators: Ints) -> Ints:
    """`generators` [tapes, knots, 4] has one for each draw."""
    heads = np.zeros((len(chances), len(knots)), np.int64)
    for tape, chance in enumerate(chances):
        for knot in range(1, len(knots)):
            tosses, words = knots[knot] - knots[knot - 1], load(generators[tape, knot])
            heads[tape, knot] = (
                heads[tape, knot - 1] + binomial(tosses, chance, 1 - chance, words)[0]
            )
    return heads


def tapes_for(world: World, seeds: Sequence[int], T: int, scale: float | None) -> Tapes:
    """None of the pairs has one unless the env gives a `scale`."""
    H, is_coin = world.gaps.shape[1], np.diff(world.starts.astype(np.int64)) == 2
    is_coin &= bool(scale) & (is_coin.sum(axis=1, keepdims=True) * H <= _MOST_TAPES)
    knots = np.floor(np.minimum((scale or 0) * _KNOTS, T)).astype(np.int64)
    knots = np.array([0, *knots, T + 1])
    heads = np.zeros((len(seeds), H, is_coin.sum(axis=1).max(), len(knots)), np.int64)
    for row in np.flatnonzero(is_coin.any(axis=1)).tolist():
        chances = np.tile(world.chances[row, world.starts[row, :-1][is_coin[row]]], H)
        shape = len(chances), len(knots), 4
        generators = stream(seeds[row], Purpose.TAPES).integers(1, 2**64, shape, np.uint64)
        found = _heads(chances, knots, generators).reshape(H, -1, len(knots))
        heads[row, :, : found.shape[1]] = found
    numbers = np.where(is_coin, is_coin.cumsum(axis=1) - 1, -1)
    return Tapes(numbers, knots, heads, np.zeros((*heads.shape[:3], 2), np.int64))


@inlined
def next_heads(
    count: int,
    read: tuple[int, int],
    ahead: tuple[int, int],
    knots: Ints,
    heads: Ints,
    words: Words,
) -> tuple[int, Words]:
    """Among the `count` tosses after those `read`. `ahead` is a later point, if one is known.

    Both are a number of tosses from the start, and their heads.
    """
    target = read[0] + count
    knot = np.searchsorted(knots, target)
    low = (knots[knot - 1], heads[knot - 1]) if knots[knot - 1] > read[0] else read
    high = ahead if target <= ahead[0] < knots[knot] else (knots[knot], heads[knot])
    found, words = hypergeometric(high[0] - low[0], high[1] - low[1], target - low[0], words)
    return low[1] + found - read[1], words
