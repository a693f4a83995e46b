"""An array's ``max`` and ``min`` without Numba's branch for each element, which often misses."""

import math
from typing import Any

import numpy as np

from ...array_types import Floats
from ..jit import kernel


@kernel
def largest(values: Floats) -> float:
    top, has_nan = values[0], False
    for i in range(len(values)):
        top = max(top, values[i])
        has_nan |= values[i] != values[i]
    return math.nan if has_nan else top


@kernel
def smallest(values: Floats) -> float:
    bottom, has_nan = values[0], False
    for i in range(len(values)):
        bottom = min(bottom, values[i])
        has_nan |= values[i] != values[i]
    return math.nan if has_nan else bottom


# By a method's name, or by NumPy's function.
EXTREMES: dict[Any, Any] = {"max": largest, np.max: largest, "min": smallest, np.min: smallest}
