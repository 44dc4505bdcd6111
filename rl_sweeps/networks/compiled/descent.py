"""Training steps in one kernel. A seed takes them all in a row, while its weights are cached."""

from typing import NamedTuple

import numpy as np

from rl_sweeps.core.arrays import Floats, Ints
from rl_sweeps.core.jit import compiled, helper
from rl_sweeps.networks.adam import BETA1, BETA2, Adam
from rl_sweeps.networks.batches import Data
from rl_sweeps.networks.compiled.edges import add_gradient_by_edges, edges_are_faster, wiring_of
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


@helper
def _by_tiles(
    own: Own,
    mask: Floats,
    sizes: Ints,
    data: Rows,
    limits: _Limits,
    seed: int,
    steps: _Steps,
    space: Workspace,
) -> None:
    gradient, part = np.empty(len(mask), np.float32), np.empty(len(mask), np.float32)
    rows, size, most = len(data[1]), steps.batch_size, space.layers.shape[1]
    for step, first in enumerate(steps.firsts):
        for done in range(0, size, most):
            span = (first + done) % rows, min(most, size - done)
            batch_gradient(own[0], part if done else gradient, sizes, data, span, space)
            for i in range(len(part) if done else 0):
                gradient[i] += part[i]
        _adam(own, gradient, steps.factors[step])
        _project(own, mask, sizes, limits, seed, space.scratch)


@helper
def _by_edges(
    whole: Own,
    mask: Floats,
    sizes: Ints,
    data: Rows,
    limits: _Limits,
    seed: int,
    steps: _Steps,
    space: Workspace,
) -> None:
    wiring, rows, size = wiring_of(mask, sizes), len(data[1]), steps.batch_size
    kept = wiring.kept
    own = whole[0][kept], whole[1][kept], whole[2][kept], whole[3][kept], whole[4][kept]
    gradient, ones = np.empty(len(kept), np.float32), mask[kept]
    for step, first in enumerate(steps.firsts):
        gradient[:] = 0
        for done in range(0, size, SPAN):
            span = (first + done) % rows, min(SPAN, size - done)
            add_gradient_by_edges(own[0], gradient, sizes, data, span, wiring, space.units)
        _adam(own, gradient, steps.factors[step])
        _project(own, ones, sizes, limits, seed, space.scratch)
    for buffer in range(len(own)):
        for slot, place in enumerate(kept):
            whole[buffer][place] = own[buffer][slot]


@compiled
def _run(
    buffers: _Buffers, sizes: Ints, data: Rows, limits: _Limits, steps: _Steps, space: Workspace
) -> None:
    inputs, targets, weights = data
    everything = np.ones(buffers.parameters.shape[1], np.float32)
    has_rows = inputs.shape[2] > 0 and steps.batch_size >= _FEWEST_ROWS
    for seed in range(len(inputs)):
        own = (
            buffers[0][seed],
            buffers[1][seed],
            buffers[2][seed],
            buffers[3][seed],
            buffers[4][seed],
        )
        mask = limits.mask[seed] if len(limits.mask) else everything
        rows = inputs[seed], targets[seed], weights[seed]
        if has_rows and edges_are_faster(mask):
            _by_edges(own, mask, sizes, rows, limits, seed, steps, space)
        else:
            _by_tiles(own, mask, sizes, rows, limits, seed, steps, space)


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
        self._arguments = (
            _Buffers(*(buffer.numpy() for buffer in buffers)),
            np.array(sizes),
            (inputs.numpy(), data.targets.numpy(), data.weights.numpy()),
            _limits(constraint),
        )

    def run(self, firsts: Ints, factors: Floats) -> None:
        _run(*self._arguments, _Steps(firsts, self._batch_size, factors), self._space)
