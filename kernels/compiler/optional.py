"""Fill in, at compile time, what a function's result may leave out."""

from typing import Any

import numpy as np
from numba import extending, types

from .jit import OPTIONS

_EMPTY = np.zeros(0)


def or_empty(array: Any) -> Any:
    return _EMPTY if array is None else array


def with_second(result: Any, default: float) -> Any:
    return result if isinstance(result, tuple) else (result, default)


@extending.overload(or_empty, jit_options=OPTIONS, strict=False)  # type: ignore[untyped-decorator]
def _choose_or_empty(array: Any) -> Any:
    return (lambda array: _EMPTY) if array == types.none else (lambda array: array)


@extending.overload(with_second, jit_options=OPTIONS, strict=False)  # type: ignore[untyped-decorator]
def _choose_with_second(result: Any, default: Any) -> Any:
    if isinstance(result, types.BaseTuple):
        return lambda result, default: result
    return lambda result, default: (result, default)
