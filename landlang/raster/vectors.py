"""Writing a part of a kernel in LLVM's vector instructions, where numba's own loops are too slow.

The instructions compile for any processor.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

LANES = 32  # the bytes of one vector
TABLE = 16  # the most bytes that one instruction can look up

BYTE, INDEX, WORD = ir.IntType(8), ir.IntType(32), ir.IntType(64)
BYTES = ir.VectorType(BYTE, LANES)


class VectorWriter:
    """Writes instructions on vectors. Among its `arguments`, an array is its first address."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self._builder = builder
        system, _, features = context.codegen().magic_tuple()
        self._arm = system.startswith(("aarch64", "arm64"))
        self._avx2 = "+avx2" in features.split(",")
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
        return self.shuffled(self._builder.bitcast(byte, ir.VectorType(BYTE, 1)), [0] * LANES)

    def mean(self, one: Any, other: Any) -> Any:
        """Return the means of two vectors of bytes, rounded up."""
        builder, wide = self._builder, ir.VectorType(ir.IntType(16), LANES)
        total = builder.add(builder.zext(one, wide), builder.zext(other, wide))
        ones = wide([1] * LANES)
        return builder.trunc(builder.lshr(builder.add(total, ones), ones), BYTES)

    def zipped(self, one: Any, other: Any, width: int) -> list[Any]:
        """Return `width` bytes of one vector, then as many of the other, and so on.

        Each half of the vectors is zipped apart, and fills that half of the two results.
        """
        return [
            self.shuffled(
                one,
                [
                    half + start + side + i
                    for half in (0, TABLE)
                    for start in range(first, first + TABLE // 2, width)
                    for side in (0, LANES)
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
        builder, size = self._builder, BYTES([TABLE] * LANES)
        within = builder.icmp_unsigned("<", indices, size) if beyond else None
        if self._avx2:
            if within:  # This instruction reads the low four bits, and gives 0 from 128 on.
                capped = builder.select(within, indices, size)
                indices = builder.add(capped, BYTES([128 - TABLE] * LANES))
            twice = self.shuffled(table, [*range(TABLE)] * 2)
            return self._called("llvm.x86.avx2.pshuf.b", twice, indices)
        halves = [self.shuffled(indices, range(first, first + TABLE)) for first in (0, TABLE)]
        if self._arm:
            low, high = (self._called("llvm.aarch64.neon.tbl1.v16i8", table, h) for h in halves)
            return self.shuffled(low, range(LANES), high)
        low, high = (self._one_by_one(table, half) for half in halves)
        values = self.shuffled(low, range(LANES), high)
        return builder.select(within, values, BYTES(None)) if within else values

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
