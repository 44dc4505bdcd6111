"""The steps of one fit: Adam's schedule and the batches, in blocks between checkpoints."""

from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from rl_sweeps.core.checkpoint import Checkpoint, State
from rl_sweeps.core.places import Array
from rl_sweeps.networks.adam import rate_schedule, step_factors
from rl_sweeps.networks.batches import batches
from rl_sweeps.rng.draws import Draws

# A job must be able to stop within a second or so.
_PRODUCTS_A_BLOCK, _MOST_STEPS_A_BLOCK = 2**32, 128


class Stretch(NamedTuple):
    steps: range
    batches: list[Array]
    factors: Array


class Fit(NamedTuple):
    steps: int
    rows: int
    batch_size: int
    weights: int
    """Of all seeds together."""

    def blocks(
        self, draws: Draws, checkpoint: Checkpoint, state: State, pauses: Iterable[int] = ()
    ) -> Iterator[Stretch]:
        """A block ends with each step of `pauses`. `state` is all that the steps change."""
        length = min(1 + _PRODUCTS_A_BLOCK // (self.weights * self.batch_size), _MOST_STEPS_A_BLOCK)
        ends = sorted({*range(0, self.steps, length), self.steps, *(step + 1 for step in pauses)})
        spans = [range(*pair) for pair in pairwise(ends)]
        numbers = draws.place.arange(self.steps, dtype="float64")
        factors, shuffles = step_factors(numbers, rate_schedule(numbers)), draws.words(1)[:, 0]
        order = None
        for index in checkpoint.loop(len(spans), shuffles, *state):
            span = spans[index]
            # Made inside the loop, which may have resumed part of the way through.
            order = order or islice(batches(self.rows, self.batch_size, shuffles), span.start, None)
            yield Stretch(span, list(islice(order, len(span))), factors[span.start : span.stop])
