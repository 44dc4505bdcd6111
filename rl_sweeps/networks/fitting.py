"""The steps of one fit: Adam's schedule and the batches, in blocks between checkpoints."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from rl_sweeps.core.checkpoint import Checkpoint, State
from rl_sweeps.core.places import Array, Place
from rl_sweeps.networks.adam import rate_schedule, step_factors
from rl_sweeps.networks.function_class import Pace

# A job must be able to stop within a second or so.
_PRODUCTS_A_BLOCK, _MOST_STEPS_A_BLOCK = 2**34, 128


class Stretch(NamedTuple):
    steps: range
    firsts: Array
    """The first row of each step's batch."""
    factors: Array


class Fit(NamedTuple):
    """Its batches go round and round the rows, which must be in a random order already."""

    pace: Pace
    rows: int
    weights: int
    """Of all seeds together."""

    def blocks(
        self, place: Place, checkpoint: Checkpoint, state: State, pauses: Iterable[int] = ()
    ) -> Iterator[Stretch]:
        """A block ends with each step of `pauses`. `state` is all that the steps change."""
        steps, size = self.pace.steps, self.pace.batch_size
        length = min(1 + _PRODUCTS_A_BLOCK // (self.weights * size), _MOST_STEPS_A_BLOCK)
        ends = sorted({*range(0, steps, length), steps, *(step + 1 for step in pauses)})
        spans = [range(*pair) for pair in pairwise(ends)]
        numbers, firsts = place.arange(steps, dtype="float64"), place.arange(steps) * size
        factors, firsts = step_factors(numbers, rate_schedule(numbers)), firsts % self.rows
        for index in checkpoint.loop(len(spans), *state):
            own = slice(spans[index].start, spans[index].stop)
            yield Stretch(spans[index], firsts[own], factors[own])
