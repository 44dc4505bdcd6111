"""Outputs and gradients on a CPU, one seed at a time, in a workspace that stays in the cache.

Activations are [n, features], padded to whole tiles. The padding holds leftovers, which no sum
over real entries ever reads.
"""

from functools import lru_cache
from threading import get_ident
from typing import NamedTuple

import numpy as np
import torch

from rl_sweeps.core.arrays import Floats, Ints
from rl_sweeps.core.jit import compiled, helper, inlined, summing
from rl_sweeps.networks.compiled.edges import most_edges, outputs_by_edges
from rl_sweeps.networks.compiled.tile import GATE, LANES, PLAIN, RELU, ROWS, flat_tile, flip, tile
from rl_sweeps.networks.compiled.unit import SPAN
from rl_sweeps.networks.mlp import Parameters

BLOCK_ROWS = 256
# For fewer rows, listing the edges would take longer than it saves.
_MANY_ROWS = 1024
# DQN chooses its actions for so few rows at a time that a tile would be mostly padding.
_FEW_ROWS = 2

Shape = tuple[int, int, int]


class Workspace(NamedTuple):
    layers: Floats  # [depth + 1, n, width]
    scratch: Floats  # [width, width]
    bias: Floats  # [width]
    zeros: Floats  # [width]
    ones: Floats  # [ROWS, n]
    units: Floats  # [units, SPAN], for `edges`


@helper
def _product(c: Floats, a: Floats, b: Floats, initial: Floats, shape: Shape, finish: int) -> None:
    """c = finish(initial + a b), over (rows, columns, depth). `a` may have any strides."""
    rows, columns, depth = shape
    (c_row, _), (a_row, a_step), (b_step, _) = c.strides, a.strides, b.strides
    for j in range(0, columns, 2 * LANES):
        is_wide = columns - j > LANES
        right, start = b.ctypes.data + 4 * j, initial.ctypes.data + 4 * j
        for i in range(0, rows, ROWS // 2 if is_wide else ROWS):
            out, left = c.ctypes.data + i * c_row + 4 * j, a.ctypes.data + i * a_row
            if is_wide:
                flat_tile(out, c_row, left, a_row, a_step, right, b_step, start, depth, finish)
            else:
                tile(out, c_row, left, a_row, a_step, right, b_step, start, depth, finish)


@inlined
def layer_of(flat: Floats, sizes: Ints, layer: int) -> tuple[Floats, Floats]:
    """Its weights and biases, in one seed's row of `Parameters.flat`."""
    start = 0
    for earlier in range(layer):
        start += (sizes[earlier] + 1) * sizes[earlier + 1]
    into, out = sizes[layer], sizes[layer + 1]
    biases = start + out * into
    return flat[start:biases].reshape(out, into), flat[biases : biases + out]


@inlined
def _copy(target: Floats, source: Floats, rows: int, columns: int) -> None:
    for i in range(rows):
        for j in range(columns):
            target[i, j] = source[i, j]


@inlined
def _transpose(target: Floats, source: Floats, rows: int, columns: int) -> None:
    whole_rows, whole_columns = rows - rows % ROWS, columns - columns % ROWS
    for i in range(0, whole_rows, ROWS):
        for j in range(0, whole_columns, ROWS):
            flip(
                target.ctypes.data + j * target.strides[0] + 4 * i,
                target.strides[0],
                source.ctypes.data + i * source.strides[0] + 4 * j,
                source.strides[0],
            )
    for i in range(rows):
        for j in range(whole_columns if i < whole_rows else 0, columns):
            target[j, i] = source[i, j]


@summing
def _row_by_row(
    out: Floats, rows: Floats, weight: Floats, bias: Floats, shape: Shape, finish: int
) -> None:
    """As `_product`, but with no need to transpose `weight`."""
    for i in range(shape[0]):
        for j in range(shape[1]):
            total = np.float32(0)
            for k in range(shape[2]):
                total += rows[i, k] * weight[j, k]
            total += bias[j]
            out[i, j] = 0 if finish == RELU and total <= 0 else total


@helper
def _forward(
    network: Floats, sizes: Ints, n: int, d: int, hot: int, few: bool, space: Workspace
) -> None:
    """From the first `d` inputs and the one numbered `hot`. With none, row i is one-hot at i."""
    layers, scratch, depth = space.layers, space.scratch, len(sizes) - 1
    for layer in range(depth):
        weight, bias = layer_of(network, sizes, layer)
        out, into = len(weight), sizes[layer] if layer else d
        if into == 0:
            for i in range(n):
                for j in range(out):
                    layers[1, i, j] = np.maximum(weight[j, i] + bias[j], np.float32(0))
            continue
        for j in range(out):
            space.bias[j] = bias[j]
        for j in range(out if layer == 0 and hot >= 0 else 0):
            space.bias[j] += weight[j, hot]
        shape, finish = (n, out, into), RELU if layer < depth - 1 else PLAIN
        if few:
            _row_by_row(layers[layer + 1], layers[layer], weight, space.bias, shape, finish)
        else:
            _transpose(scratch, weight, out, into)
            _product(layers[layer + 1], layers[layer], scratch, space.bias, shape, finish)


@compiled
def _outputs(
    out: Floats, networks: Floats, sizes: Ints, inputs: Floats, hot: int, space: Workspace
) -> None:
    (seeds, rows, d), last = inputs.shape, space.layers[-1]
    is_long = hot < 0 and rows >= _MANY_ROWS
    for seed in range(seeds):
        if is_long and np.count_nonzero(networks[seed]) <= most_edges(networks.shape[1]):
            outputs_by_edges(out[seed], networks[seed], sizes, inputs[seed], space.units)
            continue
        for first in range(0, rows, BLOCK_ROWS):
            n = min(BLOCK_ROWS, rows - first)
            _copy(space.layers[0], inputs[seed, first:], n, d)
            _forward(networks[seed], sizes, n, d, hot, hot >= 0 and rows <= _FEW_ROWS, space)
            _copy(out[seed, first:], last, n, sizes[-1])
    values = out.reshape(-1)
    for i in range(len(values)):
        values[i] = values[i] if np.isfinite(values[i]) else np.nan


@helper
def batch_gradient(
    network: Floats,
    gradient: Floats,
    sizes: Ints,
    data: tuple[Floats, Floats, Floats],
    span: tuple[int, int],
    space: Workspace,
) -> None:
    """Does the same as `mlp.BatchedGradient` for one seed. `span` is a first row and a count."""
    (inputs, targets, weights), (layers, scratch, _, zeros, ones, _) = data, space
    (first, n), depth, (rows, d) = span, len(sizes) - 1, (len(targets), inputs.shape[1])
    for i in range(n):
        row = first + i if first + i < rows else first + i - rows
        for j in range(d):
            layers[0, i, j] = inputs[row, j]
    _forward(network, sizes, n, d, -1, False, space)
    for i in range(n):
        row = first + i if first + i < rows else first + i - rows
        for j in range(sizes[depth]):
            layers[depth, i, j] = (layers[depth, i, j] - targets[row, j]) * weights[row, j]
    # On the way back each layer's outputs are replaced by the loss's gradient there.
    for layer in range(depth - 1, -1, -1):
        weight, bias = layer_of(gradient, sizes, layer)
        (out, into), delta = weight.shape, layers[layer + 1]
        _product(scratch, ones, delta, zeros, (1, out, n), PLAIN)
        for j in range(out):
            bias[j] = scratch[0, j]
        if d == 0 and layer == 0:
            _transpose(weight, delta, into, out)
        elif into < LANES // 2 < out:  # The longer side goes along the lanes.
            _product(scratch, layers[layer].T, delta, zeros, (into, out, n), PLAIN)
            _transpose(weight, scratch, into, out)
        else:
            _product(scratch, delta.T, layers[layer], zeros, (out, into, n), PLAIN)
            _copy(weight, scratch, out, into)
        if layer:
            _copy(scratch, layer_of(network, sizes, layer)[0], out, into)
            _product(layers[layer], delta, scratch, zeros, (n, into, out), GATE)


@lru_cache(maxsize=4)
def _workspace(sizes: tuple[int, ...], rows: int, thread: int) -> Workspace:
    # An odd number of cache lines a row, or a column's entries would evict each other.
    width = (-(-max(sizes) // 16) * 16) | 16
    n = -(-rows // ROWS) * ROWS
    # torch aligns its buffers to cache lines, and NumPy does not.
    shapes = (len(sizes), n, width), (width, width), (width,), (width,), (1 + sum(sizes), SPAN)
    *buffers, units = (torch.zeros(shape, dtype=torch.float32).numpy() for shape in shapes)
    return Workspace._make([*buffers, np.ones((ROWS, n), np.float32), units])


def workspace(sizes: tuple[int, ...], rows: int) -> Workspace:
    return _workspace(sizes, rows, get_ident())


class CompiledOutputs:
    """Does the same as `mlp.tensor_outputs`."""

    def __init__(self, network: Parameters) -> None:
        self._network, self._actions = (
            (network.flat.numpy(), np.array(network.sizes)),
            network.sizes[-1],
        )
        self._space = workspace(network.sizes, BLOCK_ROWS)

    def __call__(self, inputs: Floats, hot: int = -1) -> Floats:
        out = np.empty((*inputs.shape[:2], self._actions), np.float32)
        # A read-only array would be another signature.
        rows = inputs.astype(np.float32, "C", copy=not inputs.flags.writeable)
        _outputs(out, *self._network, rows, hot, self._space)
        return out
