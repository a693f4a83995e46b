"""Numbers that keep a user's formula in fractions, whatever floats it is written with."""

import functools
import math
import operator
from collections.abc import Callable
from fractions import Fraction
from numbers import Integral
from typing import Any

MAX_BITS = 50_000  # of a power; beyond this, fractions are too slow to be worth it


@functools.lru_cache(maxsize=1024)
def as_written(number: float) -> Fraction | None:
    """The power of two, short decimal or small fraction that a float stands for, if any."""
    if math.frexp(number)[0] == 0.5:
        return Fraction(number)
    candidates = Fraction(number).limit_denominator(10**5), Fraction(f"{number:.12g}")
    return next((value for value in candidates if float(value) == number), None)


def as_fraction(number: float) -> Fraction:
    """0.2 as 1/5; a float that nobody would type, as the binary value that it is."""
    return as_written(number) or Fraction(number)


def exact_value(number: object) -> Fraction | int:
    """The value of an operand. A float that looks like the result of rounding is a TypeError."""
    if isinstance(number, Exact):
        return number.value
    if isinstance(number, int | Integral):
        return int(number)
    value = as_written(number) if isinstance(number, float) else number
    if not isinstance(value, Fraction):
        raise TypeError(f"{number!r} is not exact")
    return value


def _power(base: Fraction | int, exponent: Fraction | int) -> Fraction:
    bits = max(abs(base.numerator), base.denominator).bit_length() - 1
    if exponent.denominator != 1 or bits * abs(int(exponent)) > MAX_BITS:
        raise TypeError("the power is irrational or too long")
    return Fraction(base) ** int(exponent)


def _arithmetic(operation: Callable[[Any, Any], Fraction | int]) -> tuple[Any, Any]:
    return (
        lambda self, other: Exact(operation(self.value, exact_value(other))),
        lambda self, other: Exact(operation(exact_value(other), self.value)),
    )


def _comparison(operation: Callable[[Any, Any], bool]) -> Any:
    return lambda self, other: operation(self.value, exact_value(other))


class Exact:
    """A rational that absorbs the floats it meets, where a Fraction would give way to them.

    It cannot be turned into a float or an int, so a formula that would round raises TypeError.
    """

    __slots__ = ("value",)
    __array_ufunc__ = None  # NumPy's scalars then leave the operation to this class

    def __init__(self, value: Fraction | int) -> None:
        self.value = value

    __add__, __radd__ = _arithmetic(operator.add)
    __sub__, __rsub__ = _arithmetic(operator.sub)
    __mul__, __rmul__ = _arithmetic(operator.mul)
    __truediv__, __rtruediv__ = _arithmetic(Fraction)
    __floordiv__, __rfloordiv__ = _arithmetic(operator.floordiv)
    __mod__, __rmod__ = _arithmetic(operator.mod)
    __pow__, __rpow__ = _arithmetic(_power)
    __eq__ = _comparison(operator.eq)
    __lt__ = _comparison(operator.lt)
    __le__ = _comparison(operator.le)
    __gt__ = _comparison(operator.gt)
    __ge__ = _comparison(operator.ge)

    def __neg__(self) -> "Exact":
        return Exact(-self.value)

    def __abs__(self) -> "Exact":
        return -self if self.value < 0 else self

    def __bool__(self) -> bool:
        return bool(self.value)
