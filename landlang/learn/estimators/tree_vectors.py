"""The innermost steps of growing and applying trees, written with the processor's vectors.

numba's own loops keep each cell's leaf in memory, and look up the leaves' values one by one. These
keep the leaves in registers, and look up 16 values at once. They use only LLVM's general
instructions, so they compile for any processor. They can be called only from a kernel.
"""

from collections.abc import Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

BLOCK = 256  # the cells of one call
LANES = 32  # the cells of one vector
TABLE = 16  # the most leaves that one instruction can look up

_BYTE, _INDEX, _WORD = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_BYTES = ir.VectorType(_BYTE, LANES)


@intrinsic
def find_leaves(_: Any, x: Any, starts: Any, tests: Any, first: Any, last: Any, out: Any) -> Any:
    """Apply the splits from `first` to before `last`, and write each cell's leaf to `out`.

    `x` is int8 [column, BLOCK], and `starts` [split] says where a split's column begins in it.
    `tests` is int8 [split, (leaf, threshold, new leaf)].
    """

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = _VectorWriter(context, builder, signature, arguments)
        x, starts, tests, first, last, out = code.arguments
        slots = {at: cgutils.alloca_once_value(builder, _BYTES(None)) for at in code.vectors()}
        with cgutils.for_range(builder, last, first) as loop:
            column = builder.gep(x, [builder.load(builder.gep(starts, [loop.index]))])
            test = builder.gep(tests, [builder.mul(loop.index, _WORD(3))])
            leaf, threshold, new = (
                code.shuffled(code.load(test, at, ir.VectorType(_BYTE, 1)), [0] * LANES)
                for at in range(3)
            )
            for at, slot in slots.items():
                leaves = builder.load(slot)
                above = builder.icmp_signed(">", code.load(column, at, _BYTES), threshold)
                moves = builder.and_(builder.icmp_signed("==", leaves, leaf), above)
                builder.store(builder.select(moves, new, leaves), slot)
        for at, slot in slots.items():
            code.store(builder.load(slot), out, at)

    return types.void(x, starts, tests, first, last, out), write


@intrinsic
def add_few_values(_: Any, planes: Any, tree: Any, leaves: Any, sums: Any) -> Any:
    """Add the value of each cell's leaf to `sums`, for a tree with at most TABLE leaves.

    `planes` is uint8 [tree, byte of the float32 value, TABLE]. Each byte is looked up by itself.
    """

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = _VectorWriter(context, builder, signature, arguments)
        planes, tree, leaves, sums = code.arguments
        row, floats = ir.VectorType(_BYTE, TABLE), ir.VectorType(ir.FloatType(), TABLE)
        planes = builder.gep(planes, [builder.mul(tree, _WORD(4 * TABLE))])
        tables = [code.load(planes, byte * TABLE, row) for byte in range(4)]
        with cgutils.for_range_slice(builder, _WORD(0), _WORD(BLOCK), _WORD(TABLE)) as (at, _):
            indices = code.load(builder.gep(leaves, [at]), 0, row)
            a, b, c, d = (code.looked_up(table, indices) for table in tables)
            values = code.zipped(code.zipped(a, b, 1), code.zipped(c, d, 1), 2)
            here = builder.gep(sums, [at])
            total = builder.fadd(code.load(here, 0, floats), builder.bitcast(values, floats))
            code.store(total, here, 0)

    return types.void(planes, tree, leaves, sums), write


@intrinsic
def add_pair(_: Any, sums: Any, place: Any, pair: Any) -> Any:
    """Add a complex64 number to `sums.flat[place]`, with one addition for both its parts."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code, kind = (
            _VectorWriter(context, builder, signature, arguments),
            ir.VectorType(ir.FloatType(), 2),
        )
        (sums, place, pair), both = code.arguments, kind(None)
        for part in range(2):
            both = builder.insert_element(both, builder.extract_value(pair, part), _INDEX(part))
        here = builder.gep(sums, [place])
        code.store(builder.fadd(code.load(here, 0, kind), both), here, 0)

    return types.void(sums, place, pair), write


class _VectorWriter:
    """Writes instructions on vectors. Among its `arguments`, an array is its first address."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self._builder = builder
        self.arguments = [
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, arguments, strict=True)
        ]

    def vectors(self) -> range:
        return range(0, BLOCK, LANES)

    def load(self, address: Any, offset: int, kind: Any) -> Any:
        return self._builder.load(self._at(address, offset, kind), align=1)

    def store(self, vector: Any, address: Any, offset: int) -> None:
        self._builder.store(vector, self._at(address, offset, vector.type), align=1)

    def shuffled(self, vector: Any, order: Iterable[int], second: Any = None) -> Any:
        """Return the elements in `order`. Those of `second` are numbered after the first's."""
        indices = list(order)
        mask = ir.VectorType(_INDEX, len(indices))(indices)
        return self._builder.shuffle_vector(vector, second or vector, mask)

    def zipped(self, one: Any, other: Any, width: int) -> Any:
        """Return `width` elements of one vector, then as many of the other, and so on."""
        count = one.type.count
        starts = (start + side for start in range(0, count, width) for side in (0, count))
        return self.shuffled(one, (start + i for start in starts for i in range(width)), other)

    def looked_up(self, table: Any, indices: Any) -> Any:
        """Return `table[indices]`. LLVM makes one instruction of this, where there is one."""
        builder, values = self._builder, table.type(None)
        for lane in map(_INDEX, range(TABLE)):
            value = builder.extract_element(table, builder.extract_element(indices, lane))
            values = builder.insert_element(values, value, lane)
        return values

    def _at(self, address: Any, offset: int, kind: Any) -> Any:
        return self._builder.bitcast(self._builder.gep(address, [_WORD(offset)]), kind.as_pointer())
