"""Writing a part of a kernel in LLVM's vector instructions, where numba's own loops are too slow.

The instructions compile for any processor.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array

CACHE_LINE = 64  # in bytes
TABLE = 16  # the most bytes that one instruction can look up

BYTE, INDEX, WORD = ir.IntType(8), ir.IntType(32), ir.IntType(64)


@kernel
def aligned(size: int) -> Array:
    """Return empty bytes that begin on a cache line. A vector that crosses two lines is slower."""
    room = np.empty(size + CACHE_LINE, np.uint8)
    start = -np.int64(room.ctypes.data) % CACHE_LINE
    return room[start : start + size]


class VectorWriter:
    """Writes instructions on vectors. Among its `arguments`, an array is its first address."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self._builder = builder
        system, _, features = context.codegen().magic_tuple()
        self._arm = system.startswith(("aarch64", "arm64"))
        self._avx2, avx512 = (name in features.split(",") for name in ("+avx2", "+avx512bw"))
        self.lanes = 64 if avx512 else 32  # the bytes of one vector
        self.bytes = ir.VectorType(BYTE, self.lanes)
        self.arguments = [
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, arguments, strict=True)
        ]

    def load(self, address: Any, offset: int, kind: Any) -> Any:
        return self._builder.load(self._at(address, offset, kind), align=1)

    def store(self, vector: Any, address: Any, offset: int) -> None:
        self._builder.store(vector, self._at(address, offset, vector.type), align=1)

    def shuffled(self, vector: Any, order: Iterable[int], second: Any = None) -> Any:
        """Return the elements in `order`. Those of `second` are numbered after the first's."""
        indices = list(order)
        mask = ir.VectorType(INDEX, len(indices))(indices)
        return self._builder.shuffle_vector(vector, second or vector, mask)

    def either_way(self, condition: Any) -> Iterator[bool]:
        """Have the body of a loop over this written twice: for a true and a false `condition`."""
        with self._builder.if_else(condition) as ways:
            for value, way in zip((True, False), ways, strict=True):
                with way:
                    yield value

    def each(self, stop: int, step: int) -> Iterator[Any]:
        """Have the body of a loop over this written once, as a loop from 0 to before `stop`."""
        with cgutils.for_range_slice(self._builder, WORD(0), WORD(stop), WORD(step)) as (at, _):
            yield at

    def row(self, address: Any, index: Any, length: int) -> Any:
        offset = self._builder.mul(self._builder.zext(index, WORD), WORD(length))
        return self._builder.gep(address, [offset])

    def repeated(self, byte: Any) -> Any:
        return self.shuffled(self._builder.bitcast(byte, ir.VectorType(BYTE, 1)), [0] * self.lanes)

    def mean(self, one: Any, other: Any) -> Any:
        """Return the means of two vectors of bytes, rounded up."""
        builder, wide = self._builder, ir.VectorType(ir.IntType(16), self.lanes)
        total = builder.add(builder.zext(one, wide), builder.zext(other, wide))
        ones = wide([1] * self.lanes)
        return builder.trunc(builder.lshr(builder.add(total, ones), ones), self.bytes)

    def zipped(self, one: Any, other: Any, width: int) -> list[Any]:
        """Return `width` bytes of one vector, then as many of the other, and so on.

        Each part of TABLE bytes is zipped apart, and fills that part of the two results.
        """
        return [
            self.shuffled(
                one,
                [
                    part + start + side + i
                    for part in range(0, self.lanes, TABLE)
                    for start in range(first, first + TABLE // 2, width)
                    for side in (0, self.lanes)
                    for i in range(width)
                ],
                other,
            )
            for first in (0, TABLE // 2)
        ]

    def looked_up(self, table: Any, indices: Any, beyond: bool) -> Any:
        """Return `table[indices]`. If they may lie `beyond` the table, those give 0.

        LLVM does not find the best instruction by itself, so it is named where there is one.
        """
        builder, size = self._builder, self.bytes([TABLE] * self.lanes)
        within = builder.icmp_unsigned("<", indices, size) if beyond else None
        if self._avx2:
            if within:  # This instruction reads the low four bits, and gives 0 from 128 on.
                capped = builder.select(within, indices, size)
                indices = builder.add(capped, self.bytes([128 - TABLE] * self.lanes))
            copies = self.shuffled(table, [*range(TABLE)] * (self.lanes // TABLE))
            name = "avx512.pshuf.b.512" if self.lanes == 64 else "avx2.pshuf.b"
            return self._called(f"llvm.x86.{name}", copies, indices)
        halves = [self.shuffled(indices, range(first, first + TABLE)) for first in (0, TABLE)]
        if self._arm:
            low, high = (self._called("llvm.aarch64.neon.tbl1.v16i8", table, h) for h in halves)
            return self.shuffled(low, range(self.lanes), high)
        low, high = (self._one_by_one(table, half) for half in halves)
        values = self.shuffled(low, range(self.lanes), high)
        return builder.select(within, values, self.bytes(None)) if within else values

    def _one_by_one(self, table: Any, indices: Any) -> Any:
        builder, values = self._builder, table.type(None)
        indices = builder.and_(indices, table.type([TABLE - 1] * TABLE))
        for lane in map(INDEX, range(TABLE)):
            value = builder.extract_element(table, builder.extract_element(indices, lane))
            values = builder.insert_element(values, value, lane)
        return values

    def _called(self, name: str, one: Any, other: Any) -> Any:
        kind = ir.FunctionType(one.type, [one.type, other.type])
        function = cgutils.get_or_insert_function(self._builder.module, kind, name)
        return self._builder.call(function, [one, other])

    def _at(self, address: Any, offset: int, kind: Any) -> Any:
        return self._builder.bitcast(self._builder.gep(address, [WORD(offset)]), kind.as_pointer())
