"""Random numbers and bit operations for kernels."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from fuzzysift.core.compiled import kernel

WORD = 64  # Bits in a mask.


@kernel
def draw(random: np.ndarray, bound: int) -> np.int64:
    """A random integer in [0, bound), by SplitMix64."""
    random[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = random[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(((bits >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32))


def _lowest_bit(_context: Any, _mask: Any) -> Any:
    """The position of an integer's lowest set bit, or 64 for zero, in one instruction."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, False))

    return types.int64(types.int64), generate


def _bits_above(_context: Any, line: Any, _start: Any, _threshold: Any) -> Any:
    """The mask of `line[start : start + 64] > threshold`, for bytes. No bound is checked."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        array, start, threshold = arguments
        vector = ir.VectorType(ir.IntType(8), WORD)
        first = builder.gep(context.make_array(line)(context, builder, array).data, [start])
        values = builder.load(builder.bitcast(first, vector.as_pointer()), align=1)
        blank, lane = ir.Constant(vector, None), ir.IntType(32)
        limit = builder.insert_element(blank, threshold, lane(0))
        limits = builder.shuffle_vector(limit, blank, ir.Constant(ir.VectorType(lane, WORD), None))
        return builder.bitcast(builder.icmp_unsigned(">", values, limits), ir.IntType(WORD))

    return types.int64(line, types.int64, types.uint8), generate


lowest_bit: Any = intrinsic(_lowest_bit)
bits_above: Any = intrinsic(_bits_above)
