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
        self._avx2 = "+avx2" in context.codegen().magic_tuple()[2].split(",")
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

    def row(self, address: Any, index: Any, length: int) -> Any:
        offset = self._builder.mul(self._builder.zext(index, WORD), WORD(length))
        return self._builder.gep(address, [offset])

    def repeated(self, four_bytes: Any) -> Any:
        one = self._builder.bitcast(four_bytes, ir.VectorType(INDEX, 1))
        return self._builder.bitcast(self.shuffled(one, [0] * (LANES // 4)), BYTES)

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

    def within_table(self, indices: Any) -> Any:
        """Return the indices that are below TABLE with the same low bits, and the rest negative."""
        most = BYTES([TABLE] * LANES)
        capped = self._builder.select(
            self._builder.icmp_unsigned("<", indices, most), indices, most
        )
        return self._builder.add(capped, BYTES([128 - TABLE] * LANES))

    def looked_up(self, table: Any, indices: Any) -> Any:
        """Return `table[indices % TABLE]`, or 0 for a negative index."""
        builder, halves = self._builder, [table.type(None)] * 2
        if self._avx2:  # From the general form below, LLVM makes vectors of half the width.
            kind = ir.FunctionType(BYTES, [BYTES] * 2)
            shuffle = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.avx2.pshuf.b")
            return builder.call(shuffle, [self.shuffled(table, [*range(TABLE)] * 2), indices])
        low_bits = builder.and_(indices, BYTES([TABLE - 1] * LANES))
        for half in range(2):
            some = self.shuffled(low_bits, range(half * TABLE, (half + 1) * TABLE))
            for lane in map(INDEX, range(TABLE)):
                value = builder.extract_element(table, builder.extract_element(some, lane))
                halves[half] = builder.insert_element(halves[half], value, lane)
        values = self.shuffled(halves[0], range(LANES), halves[1])
        return builder.select(builder.icmp_signed("<", indices, BYTES(None)), BYTES(None), values)

    def _at(self, address: Any, offset: int, kind: Any) -> Any:
        return self._builder.bitcast(self._builder.gep(address, [WORD(offset)]), kind.as_pointer())
