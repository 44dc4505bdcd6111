"""Training steps in a kernel. A seed takes them all in a row, while its weights are cached."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rl_sweeps.core.arrays import Floats, Ints
from rl_sweeps.core.jit import compiled, helper, inlined
from rl_sweeps.networks.adam import BETA1, BETA2, Adam
from rl_sweeps.networks.batches import Data
from rl_sweeps.networks.compiled.edges import add_gradient_by_edges, most_edges, wiring_of
from rl_sweeps.networks.compiled.layers import BLOCK_ROWS, Workspace, batch_gradient, workspace
from rl_sweeps.networks.compiled.path_norm import project_on_ball
from rl_sweeps.networks.compiled.unit import SPAN
from rl_sweeps.networks.mlp import Parameters
from rl_sweeps.networks.path_norm import PathNormBall
from rl_sweeps.networks.sparsity import SparseBox

# A smaller batch would leave the vectors of `edges` mostly empty.
_FEWEST_ROWS = 64


class _Buffers(NamedTuple):
    """Each is [seeds, parameters]."""

    parameters: Floats
    learning_rates: Floats
    mean: Floats
    square: Floats
    step_sizes: Floats


class _Limits(NamedTuple):
    """An array is empty if its constraint does not apply."""

    mask: Floats  # [seeds, parameters]
    bound: np.float32
    radii: Floats  # [seeds]
    multipliers: Floats  # [seeds]


Own = tuple[Floats, Floats, Floats, Floats, Floats]
"""One seed's `_Buffers`, for all its weights or for those in use."""
Rows = tuple[Floats, Floats, Floats]
"""The fields of `Data`."""


class _Steps(NamedTuple):
    firsts: Ints
    batch_size: int
    factors: Floats


@helper
def _adam(own: Own, gradient: Floats, factors: Floats) -> None:
    """Does the same as `Adam.step`."""
    parameters, rates, mean, square, sizes = own
    floor, rate, debias = factors[0], factors[1], factors[2]
    for i in range(len(parameters)):
        first = mean[i] + np.float32(1 - BETA1) * (gradient[i] - mean[i])
        second = np.float32(BETA2) * square[i] + np.float32(1 - BETA2) * gradient[i] * gradient[i]
        size = rates[i] / (np.sqrt(second) + floor) * rate
        mean[i], square[i], sizes[i] = first, second, size
        parameters[i] -= first * debias * size


@helper
def _project(
    own: Own, mask: Floats, sizes: Ints, limits: _Limits, seed: int, scratch: Floats
) -> None:
    parameters, bound = own[0], limits.bound
    if len(limits.mask):
        for i in range(len(parameters)):
            kept = parameters[i] * mask[i]
            parameters[i] = bound if kept > bound else -bound if kept < -bound else kept
    if len(limits.radii):
        ball = limits.radii[seed], limits.multipliers[seed]
        limits.multipliers[seed] = project_on_ball(parameters, own[4], sizes, ball, scratch)


@inlined
def _of_seed(buffers: _Buffers, limits: _Limits, data: Rows, seed: int) -> tuple[Own, Floats, Rows]:
    """Its buffers, its mask and its rows."""
    own = buffers[0][seed], buffers[1][seed], buffers[2][seed], buffers[3][seed], buffers[4][seed]
    mask = limits.mask[seed] if len(limits.mask) else np.ones(len(own[0]), np.float32)
    return own, mask, (data[0][seed], data[1][seed], data[2][seed])


@compiled
def _by_tiles(
    seeds: Ints,
    buffers: _Buffers,
    sizes: Ints,
    data: Rows,
    limits: _Limits,
    steps: _Steps,
    space: Workspace,
) -> None:
    weights, size, most = buffers.parameters.shape[1], steps.batch_size, space.layers.shape[1]
    gradient, part = np.empty(weights, np.float32), np.empty(weights, np.float32)
    for seed in seeds:
        own, mask, rows = _of_seed(buffers, limits, data, seed)
        for step, first in enumerate(steps.firsts):
            for done in range(0, size, most):
                span = (first + done) % len(rows[1]), min(most, size - done)
                batch_gradient(own[0], part if done else gradient, sizes, rows, span, space)
                for i in range(weights if done else 0):
                    gradient[i] += part[i]
            _adam(own, gradient, steps.factors[step])
            _project(own, mask, sizes, limits, seed, space.scratch)


@compiled
def _by_edges(
    seeds: Ints,
    buffers: _Buffers,
    sizes: Ints,
    data: Rows,
    limits: _Limits,
    steps: _Steps,
    space: Workspace,
) -> None:
    size = steps.batch_size
    for seed in seeds:
        whole, mask, rows = _of_seed(buffers, limits, data, seed)
        wiring = wiring_of(mask, sizes)
        kept = wiring.kept
        own = whole[0][kept], whole[1][kept], whole[2][kept], whole[3][kept], whole[4][kept]
        gradient, ones = np.empty(len(kept), np.float32), mask[kept]
        for step, first in enumerate(steps.firsts):
            gradient[:] = 0
            for done in range(0, size, SPAN):
                span = (first + done) % len(rows[1]), min(SPAN, size - done)
                add_gradient_by_edges(own[0], gradient, sizes, rows, span, wiring, space.units)
            _adam(own, gradient, steps.factors[step])
            _project(own, ones, sizes, limits, seed, space.scratch)
        for buffer in range(len(own)):
            for slot, place in enumerate(kept):
                whole[buffer][place] = own[buffer][slot]


def _limits(constraint: PathNormBall | SparseBox | None) -> _Limits:
    none = np.zeros(0, np.float32)
    limits = _Limits(none.reshape(0, 0), np.float32(np.inf), none, none)
    if isinstance(constraint, SparseBox):
        bound = np.float32(constraint.bound or np.inf)
        return limits._replace(mask=constraint.mask.flat.numpy(), bound=bound)
    if isinstance(constraint, PathNormBall):
        multipliers = constraint.multiplier.numpy().reshape(-1)
        radii = np.resize(constraint.radii.numpy(), len(multipliers))
        return limits._replace(radii=radii, multipliers=multipliers)
    return limits


class CompiledDescent:
    """Does the same as `TensorDescent`, on the same buffers."""

    def __init__(
        self,
        network: Parameters,
        data: Data,
        batch_size: int,
        optimiser: Adam,
        constraint: PathNormBall | SparseBox | None,
    ) -> None:
        sizes = network.sizes
        inputs = network.flat.new_zeros(network.seeds, 1, 0) if data.inputs is None else data.inputs
        buffers = network.flat, optimiser.learning_rates, *optimiser.state, optimiser.step_sizes
        rows = batch_size if data.inputs is None else min(batch_size, BLOCK_ROWS)
        self._batch_size, self._space = batch_size, workspace((inputs.shape[2], *sizes[1:]), rows)
        self._limits, self._shape = _limits(constraint), network.flat.shape
        self._has_rows = inputs.shape[2] > 0 and batch_size >= _FEWEST_ROWS
        self._arguments = (
            _Buffers(*(buffer.numpy() for buffer in buffers)),
            np.array(sizes),
            (inputs.numpy(), data.targets.numpy(), data.weights.numpy()),
            self._limits,
        )

    def _kernels(self) -> list[tuple[Callable[..., None], Ints]]:
        """Each with its seeds. They are chosen here, so that one with none is never compiled."""
        (seeds, weights), mask = self._shape, self._limits.mask
        if not self._has_rows:
            return [(_by_tiles, np.arange(seeds))]
        in_use = np.count_nonzero(mask, axis=1) if len(mask) else np.full(seeds, weights)
        is_few = in_use <= most_edges(weights)
        return [(_by_edges, np.flatnonzero(is_few)), (_by_tiles, np.flatnonzero(~is_few))]

    def run(self, firsts: Ints, factors: Floats) -> None:
        for kernel, seeds in self._kernels():
            if len(seeds):
                steps = _Steps(firsts, self._batch_size, factors)
                kernel(seeds, *self._arguments, steps, self._space)
