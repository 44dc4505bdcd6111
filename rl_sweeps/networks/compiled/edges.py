"""Outputs and gradients that cost only as much as the weights that are in use.

A network is a list of edges between units. Unit 0 is the constant 1, whose edges are the biases,
and the inputs come next. Each unit holds its values on SPAN rows, so the processor's vectors run
along the rows, and no layer is too narrow or too sparse to fill them.
"""

from typing import NamedTuple

import numpy as np

from rl_sweeps.core.arrays import Floats, Ints
from rl_sweeps.core.jit import borrowing, helper, inlined
from rl_sweeps.networks.compiled.tile import GATE, PLAIN, RELU
from rl_sweeps.networks.compiled.unit import SPAN, add_gradients, sum_into

# Past this many weights, tiles are faster unless most of the weights are zero.
_FEW_WEIGHTS = 8192


class Edges(NamedTuple):
    """They are grouped by one of their two units."""

    starts: Ints  # [units + 1]
    entries: Ints  # [edges, 2]: which of the kept weights it has, and its other unit


class Wiring(NamedTuple):
    kept: Ints
    """The weights in use, by their place in a seed's row of `Parameters.flat`."""
    incoming: Edges
    outgoing: Edges


@inlined
def most_edges(weights: int) -> int:
    """With up to this many of its weights in use, a network is faster by edges."""
    return max(weights // 2, _FEW_WEIGHTS)


@helper
def _grouped(slots: Ints, own: Ints, other: Ints, units: int) -> Edges:
    starts, entries = np.zeros(units + 2, np.int64), np.empty((len(slots), 2), np.int32)
    for unit in own:
        starts[unit + 2] += 1
    for unit in range(units):
        starts[unit + 2] += starts[unit + 1]
    for edge, unit in enumerate(own):
        entries[starts[unit + 1], 0], entries[starts[unit + 1], 1] = slots[edge], other[edge]
        starts[unit + 1] += 1
    return Edges(starts[:-1], entries)


@helper
def wiring_of(in_use: Floats, sizes: Ints) -> Wiring:
    kept = np.flatnonzero(in_use)
    slots, sources, targets = np.empty((3, len(kept)), np.int64)
    start, below, first = 0, 1, 0
    for layer in range(len(sizes) - 1):
        into, out = sizes[layer], sizes[layer + 1]
        biases = start + into * out
        first_bias, end = np.searchsorted(kept, biases), np.searchsorted(kept, biases + out)
        # Biases go first, so that a sum runs in the same order as a tile's.
        for slot in range(first, end):
            is_bias = slot >= first_bias
            edge = first + slot - first_bias if is_bias else slot + end - first_bias
            row, column = divmod(kept[slot] - start, into)
            slots[edge], sources[edge] = slot, 0 if is_bias else below + column
            targets[edge] = below + into + (kept[slot] - biases if is_bias else row)
        start, below, first = biases + out, below + into, end
    units = below + sizes[-1]
    incoming = _grouped(slots, targets, sources, units)
    return Wiring(kept, incoming, _grouped(slots, sources, targets, units))


@inlined
def _of_unit(edges: Edges, unit: int) -> tuple[int, int]:
    """The address of its entries, and their number."""
    first = edges.starts[unit]
    return edges.entries.ctypes.data + 8 * first, edges.starts[unit + 1] - first


@inlined
def _forward(weights: Floats, edges: Edges, sizes: Ints, units: Floats) -> None:
    last_hidden, at = len(units) - sizes[-1] - 1, units.ctypes.data
    for unit in range(1 + sizes[0], len(units)):
        entries, count = _of_unit(edges, unit)
        if unit > last_hidden:
            sum_into(at, unit, entries, count, weights.ctypes.data, PLAIN)
        else:
            sum_into(at, unit, entries, count, weights.ctypes.data, RELU)


@inlined
def _load(units: Floats, inputs: Floats, first: int, n: int) -> None:
    """Rows past the first n get zeros. The rows wrap around."""
    for i in range(SPAN):
        row = first + i if first + i < len(inputs) else first + i - len(inputs)
        units[0, i] = 1
        for j in range(inputs.shape[1]):
            units[1 + j, i] = inputs[row, j] if i < n else 0


@helper
def outputs_by_edges(
    out: Floats, network: Floats, sizes: Ints, inputs: Floats, units: Floats
) -> None:
    wiring, last = wiring_of(network, sizes), len(units) - sizes[-1]
    weights = network[wiring.kept]
    for first in range(0, len(inputs), SPAN):
        n = min(SPAN, len(inputs) - first)
        _load(units, inputs, first, n)
        _forward(weights, wiring.incoming, sizes, units)
        for i in range(n):
            for j in range(sizes[-1]):
                out[first + i, j] = units[last + j, i]


@borrowing
def add_gradient_by_edges(
    weights: Floats,
    gradient: Floats,
    sizes: Ints,
    data: tuple[Floats, Floats, Floats],
    span: tuple[int, int],
    wiring: Wiring,
    units: Floats,
) -> None:
    """Of the kept weights, on at most SPAN rows: `span` is the first, and their number."""
    (inputs, targets, shares), (first, n), last = data, span, len(units) - sizes[-1]
    _load(units, inputs, first, n)
    _forward(weights, wiring.incoming, sizes, units)
    for i in range(SPAN):
        row = first + i if first + i < len(inputs) else first + i - len(inputs)
        for j in range(sizes[-1]):
            own = units[last + j, i]
            units[last + j, i] = (own - targets[row, j]) * shares[row, j] if i < n else 0
    # On the way back each unit's values are replaced by the loss's gradient there.
    at = units.ctypes.data
    for unit in range(len(units) - 1, sizes[0], -1):
        if unit < last:
            entries, count = _of_unit(wiring.outgoing, unit)
            sum_into(at, unit, entries, count, weights.ctypes.data, GATE)
        entries, count = _of_unit(wiring.incoming, unit)
        add_gradients(at, unit, entries, count, gradient.ctypes.data)
