"""The one machine instruction that the tree kernels need and numba lacks."""

from typing import Any

from numba import extending, types


@extending.intrinsic
def _lowest_bit(typing_context: Any, word: Any) -> Any:
    """The place of the lowest set bit of a 64-bit word that is not zero."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, True))

    return types.int64(word), build


lowest_bit: Any = _lowest_bit  # a kernel calls it with the word alone
