"""One unit's share of a forward or backward pass, written in LLVM vectors for Numba.

Arrays are given as addresses. `units` is [units, SPAN] in float32, and `entries` lists the unit's
`count` edges, as in `edges.Edges`. The unit's own values stay in registers throughout.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial, reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from rl_sweeps.networks.compiled.tile import FLOAT, INDEX, LANES, Vectors, pointer

# A sum is split into chains, so that one product need not wait for the last.
_VECTORS, _CHAINS = 8, 2
SPAN = _VECTORS * LANES


def _places(vectors: Vectors, units: Any, unit: Any) -> list[Any]:
    at = partial(pointer, vectors.builder, units, vectors.kind, (unit, units.type(4 * SPAN)))
    return [at((k, units.type(4 * LANES))) for k in range(_VECTORS)]


@contextmanager
def _each_edge(vectors: Vectors, arguments: Any) -> Iterator[tuple[Any, list[Any]]]:
    """Its step into an array of weights, and the values of its other unit."""
    builder, (units, _, entries, count, *_) = vectors.builder, arguments
    size = units.type
    with cgutils.for_range(builder, count) as loop:
        slot, other = (
            builder.sext(
                builder.load(pointer(builder, entries, INDEX, (loop.index, size(8)), (k, size(4)))),
                size,
            )
            for k in range(2)
        )
        yield (slot, size(4)), list(map(vectors.load, _places(vectors, units, other)))


def _emit_sum(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    (units, unit, _, _, weights, finish), vectors = arguments, Vectors(builder, LANES)
    sums = [cgutils.alloca_once_value(builder, vectors.zero) for _ in range(_VECTORS)]
    with _each_edge(vectors, arguments) as (step, others):
        weight = vectors.splat(builder.load(pointer(builder, weights, FLOAT, step)))
        for total, other in zip(sums, others, strict=True):
            builder.store(vectors.multiply_add(weight, other, builder.load(total)), total)
    for total, place in zip(sums, _places(vectors, units, unit), strict=True):
        vectors.finish(builder.load(total), place, finish)


def _emit_gradient(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    (units, unit, _, _, gradient), vectors = arguments, Vectors(builder, LANES)
    own = list(map(vectors.load, _places(vectors, units, unit)))
    kind, name = (
        ir.FunctionType(FLOAT, [FLOAT, vectors.kind]),
        f"llvm.vector.reduce.fadd.v{LANES}f32",
    )
    add_lanes = cgutils.get_or_insert_function(builder.module, kind, name)
    with _each_edge(vectors, arguments) as (step, others):
        chains = [builder.fmul(own[k], others[k]) for k in range(_CHAINS)]
        for k in range(_CHAINS, _VECTORS):
            chains[k % _CHAINS] = vectors.multiply_add(own[k], others[k], chains[k % _CHAINS])
        entry, product = pointer(builder, gradient, FLOAT, step), reduce(builder.fadd, chains)
        total = builder.call(add_lanes, [builder.load(entry), product], fastmath=("reassoc",))
        builder.store(total, entry)


@intrinsic
def sum_into(typing, units, unit, entries, count, weights, finish):  # type: ignore[no-untyped-def]
    """Sets the unit to the weighted sum of the other units. `finish` is as for `tile`."""
    return types.void(*[types.intp] * 6), _emit_sum


@intrinsic
def add_gradients(typing, units, unit, entries, count, gradient):  # type: ignore[no-untyped-def]
    """Adds to each edge's gradient the inner product of its two units."""
    return types.void(*[types.intp] * 5), _emit_gradient
