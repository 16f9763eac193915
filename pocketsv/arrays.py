"""Names for the array types that cross module borders."""

from typing import Any, TypeAlias

import numpy as np

Floats: TypeAlias = "np.ndarray[Any, np.dtype[np.floating[Any]]]"
Ints: TypeAlias = "np.ndarray[Any, np.dtype[np.integer[Any]]]"
Complexes: TypeAlias = "np.ndarray[Any, np.dtype[np.complexfloating[Any, Any]]]"
Flags: TypeAlias = "np.ndarray[Any, np.dtype[np.bool_]]"
Int16: TypeAlias = "np.ndarray[Any, np.dtype[np.int16]]"
# Whole numbers, in an integer array or carried exactly in a float one (see `fixed.Product`).
Whole: TypeAlias = "np.ndarray[Any, np.dtype[Any]]"
