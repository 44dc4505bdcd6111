"""A small matrix product and a transposition, written in LLVM vectors for Numba.

At widths under a few hundred, a BLAS call spends much of its time packing its operands. This tile
reads them in place and keeps its sums in registers. Each sum runs in order along k, so the result
does not depend on the processor's vector length.
"""

from functools import partial
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

ROWS = 8
LANES = 16 if binding.get_host_cpu_features().get("avx512f") else 8
# What happens to a sum before it is stored. GATE keeps it only where the entry it replaces is > 0.
PLAIN, RELU, GATE = 0, 1, 2

FLOAT, INDEX = ir.FloatType(), ir.IntType(32)


def pointer(builder: Any, address: Any, kind: Any, *steps: tuple[Any, Any]) -> Any:
    for count, stride in steps:
        count = stride.type(count) if isinstance(count, int) else count
        address = builder.add(address, builder.mul(count, stride))
    return builder.inttoptr(address, kind.as_pointer())


class Vectors:
    """Emits operations on vectors of `lanes` floats."""

    def __init__(self, builder: Any, lanes: int) -> None:
        self.builder, self.kind = builder, ir.VectorType(FLOAT, lanes)
        self.zero = ir.Constant(self.kind, None)

    def load(self, place: Any) -> Any:
        return self.builder.load(place, align=4)

    def splat(self, number: Any) -> Any:
        first = self.builder.insert_element(self.zero, number, INDEX(0))
        order = ir.Constant(ir.VectorType(INDEX, self.kind.count), None)
        return self.builder.shuffle_vector(first, self.zero, order)

    def multiply_add(self, left: Any, right: Any, total: Any) -> Any:
        kind = ir.FunctionType(self.kind, [self.kind] * 3)
        name = f"llvm.fmuladd.v{self.kind.count}f32"
        function = cgutils.get_or_insert_function(self.builder.module, kind, name)
        return self.builder.call(function, [left, right, total])

    def finish(self, value: Any, place: Any, finish: Any) -> None:
        """Stores a sum, as PLAIN, RELU or GATE has it."""
        builder = self.builder
        relu, gate = (builder.icmp_signed("==", finish, finish.type(kind)) for kind in (RELU, GATE))
        judged = builder.select(gate, self.load(place), value)
        cut = builder.select(builder.fcmp_ordered("<=", judged, self.zero), self.zero, value)
        builder.store(builder.select(builder.or_(relu, gate), cut, value), place, align=4)


def _emit(
    rows: int, lanes: int, context: Any, builder: Any, signature: Any, arguments: Any
) -> None:
    c, c_row, a, a_row, a_step, b, b_step, initial, depth, finish = arguments
    vectors, at = Vectors(builder, lanes), partial(pointer, builder)
    start = vectors.load(at(initial, vectors.kind))
    sums = [cgutils.alloca_once_value(builder, start) for _ in range(rows)]
    with cgutils.for_range(builder, depth) as loop:
        right = vectors.load(at(b, vectors.kind, (loop.index, b_step)))
        for row, total in enumerate(sums):
            left = vectors.splat(builder.load(at(a, FLOAT, (row, a_row), (loop.index, a_step))))
            builder.store(vectors.multiply_add(left, right, builder.load(total)), total)
    for row, total in enumerate(sums):
        vectors.finish(builder.load(total), at(c, vectors.kind, (row, c_row)), finish)


@intrinsic
def tile(typing, c, c_row, a, a_row, a_step, b, b_step, initial, depth, finish):  # type: ignore[no-untyped-def]
    """c[i, j] = finish(initial[j] + sum over k < depth of a[i, k] b[k, j]), in float32.

    For i < ROWS and j < LANES. Arrays are given as addresses, and strides in bytes.
    """
    return types.void(*[types.intp] * 10), partial(_emit, ROWS, LANES)


@intrinsic
def flat_tile(typing, c, c_row, a, a_row, a_step, b, b_step, initial, depth, finish):  # type: ignore[no-untyped-def]
    """The same for half the rows and twice the lanes, which takes fewer loads."""
    return types.void(*[types.intp] * 10), partial(_emit, ROWS // 2, 2 * LANES)


def _emit_flip(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    target, target_row, source, source_row = arguments
    line, half = ir.VectorType(FLOAT, ROWS), ROWS // 2
    zips = [
        ir.Constant(
            ir.VectorType(INDEX, ROWS), [first + i // 2 + ROWS * (i % 2) for i in range(ROWS)]
        )
        for first in (0, half)
    ]
    rows = [
        builder.load(pointer(builder, source, line, (i, source_row)), align=4) for i in range(ROWS)
    ]
    # Each round of interleaving moves one bit of an entry's row number into its column number.
    for _ in range(ROWS.bit_length() - 1):
        rows = [
            builder.shuffle_vector(rows[i], rows[i + half], z) for i in range(half) for z in zips
        ]
    for i, row in enumerate(rows):
        builder.store(row, pointer(builder, target, line, (i, target_row)), align=4)


@intrinsic
def flip(typing, target, target_row, source, source_row):  # type: ignore[no-untyped-def]
    """target[i, j] = source[j, i], for i and j < ROWS. The arguments are as for `tile`."""
    return types.void(*[types.intp] * 4), _emit_flip
