"""The innermost steps of growing and applying trees, written with the processor's vectors.

A *cell set* has one bit for each cell of a block, so two instructions send 256 or 512 cells to the
sides of a split. Bit j of byte b of a set's vector v is the cell (8 * v + j) * lanes + b.

These functions can be called only from a kernel.
"""

from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from landlang.raster.vectors import BYTE, INDEX, TABLE, WORD, VectorWriter

BLOCK = 1024  # the cells of one call
SET = BLOCK // 8  # the bytes of a cell set
# Processors compare bytes with a sign. So the bytes and the thresholds are XORed with this.
SIGN = 128


@intrinsic
def compare(_: Any, x: Any, thresholds: Any, first: Any, last: Any, above: Any) -> Any:
    """For each threshold from `first` to before `last`, write the set of the cells above it.

    `x` has one byte for each cell, and `above` has SET bytes for each threshold.
    """

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = VectorWriter(context, builder, signature, arguments)
        x, thresholds, first, last, above = code.arguments
        for at in code.each(SET, code.lanes):
            cells = builder.gep(x, [builder.mul(at, WORD(8))])
            values = [code.load(cells, bit * code.lanes, code.bytes) for bit in range(8)]
            with cgutils.for_range(builder, last, first) as loop:
                threshold = code.repeated(builder.load(builder.gep(thresholds, [loop.index])))
                found = (
                    builder.sext(builder.icmp_signed(">", v, threshold), code.bytes) for v in values
                )
                # A mean with 0 or 255 moves the bits down, and puts a new one on top.
                bits = reduce(code.mean, found, code.bytes(None))
                code.store(bits, builder.gep(code.row(above, loop.index, SET), [at]), 0)

    return types.void(x, thresholds, first, last, above), write


@intrinsic
def split(_: Any, leaves: Any, old: Any, new: Any, above: Any, threshold: Any) -> Any:
    """Move the cells of the leaf `old` that are above the threshold to the leaf `new`."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = VectorWriter(context, builder, signature, arguments)
        leaves, old, new, above, threshold = code.arguments
        old, new = code.row(leaves, old, SET), code.row(leaves, new, SET)
        kind = ir.VectorType(WORD, SET // 8)
        cells = code.load(old, 0, kind)
        moved = builder.and_(cells, code.load(code.row(above, threshold, SET), 0, kind))
        code.store(builder.xor(cells, moved), old, 0)
        code.store(moved, new, 0)

    return types.void(leaves, old, new, above, threshold), write


@intrinsic
def number_leaves(_: Any, leaves: Any, tables: Any, out: Any) -> Any:
    """Write the number of each cell's leaf to `out`. `leaves` has TABLE sets for each table."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = VectorWriter(context, builder, signature, arguments)
        leaves, tables, out = code.arguments
        words = ir.VectorType(WORD, code.lanes // 8)

        def cells_by_bit(sets: Any) -> list[Any]:
            """Return the cells whose leaf in a table has each of the four bits, and then all."""
            found, level = [], [code.load(sets, leaf * SET, words) for leaf in range(TABLE)]
            while len(level) > 1:
                found.append(reduce(builder.or_, level[1::2]))
                level = list(map(builder.or_, level[::2], level[1::2]))
            return found + level

        def of_all_tables(sets: Any) -> list[Any]:
            slots = [cgutils.alloca_once_value(builder, words(None)) for _ in range(8)]
            with cgutils.for_range(builder, tables) as loop:
                *found, every = cells_by_bit(code.row(sets, loop.index, TABLE * SET))
                for bit in range(4):
                    is_set = builder.trunc(builder.lshr(loop.index, WORD(bit)), ir.IntType(1))
                    found.append(builder.select(is_set, every, words(None)))
                for slot, cells in zip(slots, found, strict=True):
                    builder.store(builder.or_(builder.load(slot), cells), slot)
            return [builder.load(slot) for slot in slots]

        for several in code.either_way(builder.icmp_signed(">", tables, WORD(1))):
            for at in code.each(SET, code.lanes):
                sets, cells = (
                    builder.gep(leaves, [at]),
                    builder.gep(out, [builder.mul(at, WORD(8))]),
                )
                bits = (
                    of_all_tables(sets) if several else cells_by_bit(sets)[:4] + [words(None)] * 4
                )
                for n, numbers in enumerate(_transposed(builder, bits)):
                    code.store(numbers, cells, n * code.lanes)

    return types.void(leaves, tables, out), write


def _transposed(builder: Any, rows: list[Any]) -> list[Any]:
    """Swap bit j of each byte of row i with bit i of the same byte of row j."""
    words = rows[0].type
    for step, byte in ((1, 0x55), (2, 0x33), (4, 0x0F)):
        shift, mask = (words([n] * words.count) for n in (step, byte * 0x0101010101010101))
        for low in (i for i in range(8) if not i & step):
            differs = builder.and_(
                builder.xor(builder.lshr(rows[low], shift), rows[low + step]), mask
            )
            rows[low] = builder.xor(rows[low], builder.shl(differs, shift))
            rows[low + step] = builder.xor(rows[low + step], differs)
    return rows


@intrinsic
def add_values(_: Any, tables: Any, first: Any, count: Any, leaves: Any, sums: Any) -> Any:
    """Add the value of each cell's leaf to `sums`. The tree has `count` tables, from `first` on.

    `tables` is uint8 [table, byte of the float32 value, TABLE]. Each byte is looked up by itself.
    `sums` has four cells from each part of a vector in turn, which saves moving them.
    """

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = VectorWriter(context, builder, signature, arguments)
        tables, first, count, leaves, sums = code.arguments
        row, floats = ir.VectorType(BYTE, TABLE), ir.VectorType(ir.FloatType(), code.lanes // 4)

        def found(table: Any, indices: Any, beyond: bool) -> list[Any]:
            here = builder.gep(tables, [builder.mul(builder.add(first, table), WORD(4 * TABLE))])
            return [
                code.looked_up(code.load(here, n * TABLE, row), indices, beyond) for n in range(4)
            ]

        def add(planes: list[Any], at: Any) -> None:
            a, b, c, d = planes
            pairs = zip(code.zipped(a, b, 1), code.zipped(c, d, 1), strict=True)
            for n, values in enumerate(v for pair in pairs for v in code.zipped(*pair, 2)):
                here = builder.gep(sums, [builder.add(at, WORD(n * floats.count))])
                total = builder.fadd(code.load(here, 0, floats), builder.bitcast(values, floats))
                code.store(total, here, 0)

        for several in code.either_way(builder.icmp_signed(">", count, WORD(1))):
            for at in code.each(BLOCK, code.lanes):
                indices = code.load(builder.gep(leaves, [at]), 0, code.bytes)
                if not several:
                    add(found(WORD(0), indices, beyond=False), at)
                    continue
                slots = [cgutils.alloca_once_value(builder, code.bytes(None)) for _ in range(4)]
                with cgutils.for_range(builder, count) as loop:
                    one = builder.trunc(builder.mul(loop.index, WORD(TABLE)), BYTE)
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
        [sums], kind = code.arguments, ir.VectorType(ir.FloatType(), code.lanes)
        parts = code.lanes // TABLE
        order = [4 * (parts * n + p) + i for p in range(parts) for n in range(4) for i in range(4)]
        for at in code.each(BLOCK, code.lanes):
            here = builder.gep(sums, [at])
            code.store(code.shuffled(code.load(here, 0, kind), order), here, 0)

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
