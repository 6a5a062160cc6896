"""Compiles a kernel with numba, and adds an instruction that many of them need."""

from collections.abc import Callable
from typing import Any

from numba import extending, njit, types


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit` with its options, free of the GIL, and cached on disk wherever that can be written."""

    def compile_lazily(function: Callable[..., Any]) -> Any:
        try:
            return njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:  # neither the package nor the home folder is writable
            return njit(nogil=True, **options)(function)

    return compile_lazily


@extending.intrinsic
def _lowest_bit(typing_context: Any, word: Any) -> Any:
    """The place of the lowest set bit of a 64-bit word, or 64 if none is set."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        is_undefined_at_zero = context.get_constant(types.boolean, False)
        return builder.cttz(arguments[0], is_undefined_at_zero)

    return types.int64(word), build


lowest_bit: Any = _lowest_bit  # a kernel calls it with the word alone
