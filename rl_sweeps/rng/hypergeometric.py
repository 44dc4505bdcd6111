"""Draws without replacement from urns of any size, where NumPy's stop at a billion."""

import numpy as np

from rl_sweeps.core.arrays import Ints
from rl_sweeps.core.jit import compiled, helper
from rl_sweeps.rng.multinomial import binomial
from rl_sweeps.rng.sampling import Words, load, next_uniform, save

_ONE_BY_ONE = 24


@helper
def hypergeometric(total: int, marked: int, taken: int, words: Words) -> tuple[int, Words]:
    """How many marked items are among `taken` of `total`.

    Taking each item with chance taken / total gives a uniform subset of nearly the right size. What
    has to be put back, or added, is a draw of the same kind, and about the square root as large.
    """
    found, sign = 0, 1
    while True:
        if 2 * marked > total:  # Count the unmarked ones.
            found, sign, marked = found + sign * taken, -sign, total - marked
        if 2 * taken > total:  # Count those that stay behind.
            found, sign, taken = found + sign * marked, -sign, total - taken
        few, many = min(marked, taken), max(marked, taken)  # The law is symmetric in the two.
        if few <= _ONE_BY_ONE:
            hits = 0
            for gone in range(few):
                draw, words = next_uniform(words)
                if draw * (total - gone) < many - hits:
                    hits += 1
            return found + sign * hits, words
        hits, words = binomial(many, float(few), float(total - few), words)
        misses, words = binomial(total - many, float(few), float(total - few), words)
        found, size = found + sign * hits, hits + misses
        if size >= few:
            total, marked, taken, sign = size, hits, size - few, -sign
        else:
            total, marked, taken = total - size, many - hits, few - size


@compiled
def subset_counts(counts: Ints, taken: int, state: Ints) -> Ints:
    """How many of each kind are among `taken` items, if there are `counts` of each."""
    words, total, found = load(state), counts.sum(), np.zeros_like(counts)
    for kind in range(len(counts)):
        found[kind], words = hypergeometric(total, counts[kind], taken, words)
        total, taken = total - counts[kind], taken - found[kind]
    save(words, state)
    return found
