"""The innermost steps of growing and applying trees, written with the processor's vectors.

numba's own loops keep each cell's leaf in memory, and look up the leaves' values one by one. These
keep the leaves in registers, and look up 32 values at once. They can be called
only from a kernel.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from landlang.learn.estimators.tree_steps import FIELDS, FOURFOLD
from landlang.raster.vectors import BYTE, BYTES, INDEX, LANES, TABLE, WORD, VectorWriter

BLOCK = 256  # the cells of one call
VECTORS = range(0, BLOCK, LANES)


@intrinsic
def find_leaves(_: Any, x: Any, steps: Any, first: Any, last: Any, aside: Any, out: Any) -> Any:
    """Take the `steps` from `first` to before `last`, and write each cell's leaf to `out`.

    `x` is uint8 [column, BLOCK], with its bytes XOR `REVERSED`. `aside` is uint8 [place, BLOCK].
    """

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = VectorWriter(context, builder, signature, arguments)
        x, steps, first, last, aside, out = code.arguments
        held = {at: cgutils.alloca_once_value(builder, BYTES(None)) for at in VECTORS}
        with cgutils.for_range(builder, last, first) as loop:
            step = builder.gep(steps, [builder.mul(loop.index, WORD(FIELDS))])
            *sides, column, place = (code.load(step, at, INDEX) for at in range(4))
            low_side, high_side = (builder.icmp_signed("!=", side, INDEX(0)) for side in sides)
            column, place = code.row(x, column, BLOCK), code.row(aside, place, BLOCK)
            for low_is_leaf in code.either_way(low_side):
                for high_is_leaf in code.either_way(high_side):
                    threshold, low_leaf, high_leaf = (
                        code.repeated(code.load(step, at, INDEX)) for at in range(4, FIELDS)
                    )
                    for at, slot in held.items():
                        low = high = builder.load(slot)
                        if low_is_leaf and high_is_leaf:
                            code.store(low, place, at)
                        elif not (low_is_leaf or high_is_leaf):
                            low = code.load(place, at, BYTES)
                        low, high = (
                            low_leaf if low_is_leaf else low,
                            high_leaf if high_is_leaf else high,
                        )
                        above = builder.icmp_signed(">", threshold, code.load(column, at, BYTES))
                        builder.store(builder.select(above, high, low), slot)
        for at, slot in held.items():
            code.store(builder.load(slot), out, at)

    return types.void(x, steps, first, last, aside, out), write


@intrinsic
def add_values(_: Any, tables: Any, first: Any, count: Any, leaves: Any, sums: Any) -> Any:
    """Add the value of each cell's leaf to `sums`. The tree has `count` tables, from `first` on.

    `tables` is uint8 [table, byte of the float32 value, TABLE]. Each byte is looked up by itself.
    `sums` has four cells from each half of a vector in turn, which saves moving them.
    """

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = VectorWriter(context, builder, signature, arguments)
        tables, first, count, leaves, sums = code.arguments
        row, floats = ir.VectorType(BYTE, TABLE), ir.VectorType(ir.FloatType(), LANES // 4)

        def found(table: Any, indices: Any, beyond: bool) -> list[Any]:
            here = builder.gep(tables, [builder.mul(builder.add(first, table), WORD(4 * TABLE))])
            return [
                code.looked_up(code.load(here, n * TABLE, row), indices, beyond) for n in range(4)
            ]

        def add(planes: list[Any], at: int) -> None:
            a, b, c, d = planes
            pairs = zip(code.zipped(a, b, 1), code.zipped(c, d, 1), strict=True)
            for n, values in enumerate(v for pair in pairs for v in code.zipped(*pair, 2)):
                here = at + n * floats.count
                total = builder.fadd(code.load(sums, here, floats), builder.bitcast(values, floats))
                code.store(total, sums, here)

        for several in code.either_way(builder.icmp_signed(">", count, WORD(1))):
            for at in VECTORS:
                indices = code.load(leaves, at, BYTES)
                if not several:
                    add(found(WORD(0), indices, beyond=False), at)
                    continue
                slots = [cgutils.alloca_once_value(builder, BYTES(None)) for _ in range(4)]
                with cgutils.for_range(builder, count) as loop:
                    one = builder.trunc(builder.mul(loop.index, WORD(TABLE * FOURFOLD)), INDEX)
                    planes = found(
                        loop.index, builder.sub(indices, code.repeated(one)), beyond=True
                    )
                    for slot, plane in zip(slots, planes, strict=True):
                        builder.store(builder.or_(builder.load(slot), plane), slot)
                add([builder.load(slot) for slot in slots], at)

    return types.void(tables, first, count, leaves, sums), write


@intrinsic
def unzip_sums(_: Any, sums: Any) -> Any:
    """Put the `sums` of `add_values` in the order of the cells."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = VectorWriter(context, builder, signature, arguments)
        [sums], kind = code.arguments, ir.VectorType(ir.FloatType(), LANES)
        order = [8 * four + 4 * half + i for half in (0, 1) for four in range(4) for i in range(4)]
        for at in VECTORS:
            code.store(code.shuffled(code.load(sums, at, kind), order), sums, at)

    return types.void(sums), write


@intrinsic
def add_pair(_: Any, sums: Any, place: Any, pair: Any) -> Any:
    """Add a complex64 number to `sums.flat[place]`, with one addition for both its parts."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code, kind = (
            VectorWriter(context, builder, signature, arguments),
            ir.VectorType(ir.FloatType(), 2),
        )
        (sums, place, pair), both = code.arguments, kind(None)
        for part in range(2):
            both = builder.insert_element(both, builder.extract_value(pair, part), INDEX(part))
        here = builder.gep(sums, [place])
        code.store(builder.fadd(code.load(here, 0, kind), both), here, 0)

    return types.void(sums, place, pair), write
