"""What the compiled first passes over monthly files have in common: they look at 64 bytes at once."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types

from vintagelab.compiled import kernel, lowest_bit

SPAN = 64
"""The bytes compared at once. A block needs as many spare ones after its end."""
ONE = np.uint64(1)
HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)
_BYTES = ir.VectorType(ir.IntType(8), SPAN)
_BITS = ir.IntType(SPAN)
_intrinsic: Any = extending.intrinsic


def _span_at(builder: Any, address: Any) -> Any:
    return builder.load(builder.inttoptr(address, _BYTES.as_pointer()), align=1, typ=_BYTES)


def _comparison(operator: str) -> Any:
    """A bit for each of the 64 bytes at an address that passes: one vector comparison, which numba lacks."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_BYTES(None), builder.trunc(arguments[1], _BYTES.element), _BITS(0))
        repeated = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), SPAN)(None))
        return builder.bitcast(
            builder.icmp_unsigned(operator, _span_at(builder, arguments[0]), repeated), _BITS
        )

    def compare(_: Any, address: Any, byte: Any) -> Any:
        return types.uint64(types.int64, types.int64), generate

    return _intrinsic(compare)


bytes_equal = _comparison("==")
bytes_above = _comparison(">")


@_intrinsic
def count_bits(_: Any, bits: Any) -> Any:
    return types.int64(bits), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@_intrinsic
def _bytes_unlike(_: Any, address: Any, other: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        spans = [_span_at(builder, each) for each in arguments]
        return builder.bitcast(builder.icmp_unsigned("!=", *spans), _BITS)

    return types.uint64(types.int64, types.int64), generate


@_intrinsic
def _copy_span(_: Any, target: Any, source: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(
            _span_at(builder, arguments[1]), builder.inttoptr(arguments[0], _BYTES.as_pointer()), align=1
        )
        return context.get_dummy_value()

    return types.void(types.int64, types.int64), generate


@_intrinsic
def byte_at(_: Any, address: Any) -> Any:
    """Indexing an array would count its references in every helper."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(builder.inttoptr(arguments[0], _BYTES.element.as_pointer()), typ=_BYTES.element)

    return types.uint8(types.int64), generate


@kernel(inline="always")
def differs(first: int, stop: int, other: int) -> bool:
    """Whether the bytes from the address `first` to `stop` are not those at `other`, or are over 64."""
    return lowest_bit(_bytes_unlike(first, other)) < stop - first


@kernel(inline="always")
def append(end: int, first: int, stop: int) -> int:
    """Copies the bytes from the address `first` to `stop` to `end`, and gives the new end.

    It overwrites as many as 64 more.
    """
    for offset in range(0, stop - first, SPAN):
        _copy_span(end + offset, first + offset)
    return end + stop - first
