"""Names for the array types that cross module borders, and their medians."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

Floats: TypeAlias = "np.ndarray[Any, np.dtype[np.floating[Any]]]"
Ints: TypeAlias = "np.ndarray[Any, np.dtype[np.integer[Any]]]"
Complexes: TypeAlias = "np.ndarray[Any, np.dtype[np.complexfloating[Any, Any]]]"
Flags: TypeAlias = "np.ndarray[Any, np.dtype[np.bool_]]"
Int16: TypeAlias = "np.ndarray[Any, np.dtype[np.int16]]"
# Whole numbers, in an integer array or carried exactly in a float one (see `fixed.product`).
Whole: TypeAlias = "np.ndarray[Any, np.dtype[Any]]"


def median(values: "Sequence[Any] | Whole") -> Any:
    """Along the first axis. numpy's own, and that of `statistics`, each import 1 MiB of code."""
    ordered = np.sort(values, axis=0)
    return (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


def median_high(values: Iterable[int]) -> int:
    ordered = sorted(values)
    return ordered[len(ordered) // 2]
