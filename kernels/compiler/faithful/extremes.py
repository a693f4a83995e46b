"""An array's ``max`` and ``min`` without Numba's branch for each element, which often misses."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ...array_types import Floats
from ..jit import kernel


def _by(choose: Callable[[float, float], float]) -> Callable[[Floats], float]:
    @kernel
    def extreme(values: Floats) -> float:
        found, has_nan = values[0], False
        for i in range(len(values)):
            found = choose(found, values[i])
            has_nan |= values[i] != values[i]
        return math.nan if has_nan else found

    return extreme


largest, smallest = _by(max), _by(min)
# By a method's name, or by NumPy's function.
EXTREMES: dict[Any, Any] = {"max": largest, np.max: largest, "min": smallest, np.min: smallest}
