"""Integer arithmetic that gives the same bits on every machine.

A name's `_qN` suffix says that it counts units of 2**-N.
"""

import numpy as np

from pocketsv import cost
from pocketsv.arrays import Ints, Whole

LN2_Q16 = 45426
# No entry of either table is near a rounding tie, so every libm builds the same ones.
_LN_Q16 = np.rint(np.log((np.arange(1024, 2048) + 0.5) / 2048) * 65536).astype(np.int64)
_DECAY_Q15 = np.rint(np.exp(np.arange(3072) / -256) * 32768).astype(np.int32)


def product(left: Whole, right: Whole, bound: int) -> Whole:
    """The exact matrix product, given a `bound` on any entry's sum of magnitudes.

    numpy's integer product has no BLAS. Floats carry whole numbers exactly, in any order of
    summation, while that sum fits their mantissa. The result stays in the float that carried it.
    """
    if bound >= 1 << 53:
        raise OverflowError(f"no float carries sums up to {bound} exactly")
    carrier = np.float32 if bound < 1 << 24 else np.float64
    result: Whole = left.astype(carrier, copy=False) @ right.astype(carrier, copy=False)
    cost.charge(result.size * left.shape[-1])
    return result


def divide(numerator: "Ints | int", denominator: "Ints | int") -> Ints:
    """Division by a positive number, rounded to the nearest."""
    return np.asarray((numerator + (denominator >> 1)) // denominator)


def square_root(values: Whole) -> Ints:
    """Rounded down. IEEE square roots are exact enough for that below 2**52."""
    return np.sqrt(values, dtype=np.float64).astype(np.int64)


def ln_q16(values: Whole) -> Ints:
    """Natural logarithm of positive whole numbers, within 0.001."""
    mantissa, exponent = np.frexp(values)
    entry = (mantissa * 2048).astype(np.intp)  # from 1024, which wraps to the table's first
    return np.asarray(_LN_Q16.take(entry, mode="wrap") + exponent * LN2_Q16)


def decay_q15(values_q8: Ints) -> Ints:
    """exp(-value), for values of 0 or more."""
    return np.asarray(_DECAY_Q15.take(np.minimum(values_q8, len(_DECAY_Q15) - 1).astype(np.intp)))


def log_sum_q8(logs_q8: Ints) -> Ints:
    """ln(sum(exp(logs))) over the first axis."""
    if len(logs_q8) == 1:
        return np.asarray(logs_q8[0])
    best_q8 = logs_q8.max(axis=0)
    total_q15 = decay_q15(best_q8 - logs_q8).sum(axis=0)
    return np.asarray(best_q8 + ((ln_q16(total_q15) + (128 - 15 * LN2_Q16)) >> 8))


def soft_minimum_q8(first_q8: int, second_q8: int) -> int:
    """-ln(exp(-first) + exp(-second)): never above either."""
    apart_q8 = min(abs(first_q8 - second_q8), len(_DECAY_Q15) - 1)
    total_q15 = (1 << 15) + _DECAY_Q15.item(apart_q8)
    return min(first_q8, second_q8) - int(
        _LN_Q16.item(min(total_q15 >> 5, 2047) - 1024) + LN2_Q16 >> 8
    )


def sigmoid_q8(logits_q8: Ints) -> Ints:
    small_q15 = decay_q15(np.abs(logits_q8))
    return np.asarray(np.where(logits_q8 < 0, small_q15 << 8, 1 << 23) // (small_q15 + (1 << 15)))


def rescale(vectors: Whole, length: int) -> Ints:
    """Each vector along the last axis, brought to about `length`. Entries are under 2**20."""
    whole = vectors.astype(np.int64)
    norms = square_root(whole[..., None, :] @ whole[..., None])[..., 0] + 1
    return np.asarray((whole * ((length << 32) // norms) + (1 << 31)) >> 32)
