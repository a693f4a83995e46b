"""A reinforcement function's credits as fractions, and comparisons that allow for rounding."""

import contextlib
import math
import sys
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from typing import Any, Literal, NamedTuple

from ..errors import InputError
from ..settings.declared import Declared
from .exact import Exact, as_fraction, as_written, exact_value

CreditFunction = Callable[[Any, Any, Any], Any]  # f(t, reward, n)
Credit = float | Fraction | str | CreditFunction
CheckedCredit = Fraction | Literal["linear"] | CreditFunction
Number = Fraction | int

ROUNDING = Fraction(1, 10**12)  # the relative error allowed for in a function's floats
UNDERFLOW = Fraction(sys.float_info.min)


class UndecidedError(InputError):
    """The function computes in floats, and the verdict is within their rounding or underflow."""


class Credits(NamedTuple):
    """One sequence's credits in time order, up to a common factor, which no condition feels."""

    values: Iterable[Number]
    rounded: bool = False

    def below(self, k: Number, earlier: Number, credit: Number) -> bool | None:
        """Whether k * earlier < credit, or None if rounding could have decided it."""
        if self.rounded:
            doubt = ROUNDING * credit + (k + 1) * UNDERFLOW
            if -doubt <= credit - k * earlier <= doubt:
                return None
        return k * earlier < credit


def undecided(where: str) -> UndecidedError:
    return UndecidedError(
        f"{where} the two sides are equal to within float rounding or underflow; to be decided "
        "exactly, the function must use only + - * / and whole powers"
    )


def read_credit(credit: Credit) -> CheckedCredit:
    """Check a ratio, "linear", a function or an agent. A ratio means what was typed: 0.2 is 1/5."""
    if isinstance(credit, type | Declared):
        from .subclasses import credit_of, is_profit_sharing  # which load Numba

        if is_profit_sharing(credit):
            credit = credit_of(credit)
        elif isinstance(credit, type):
            raise InputError(f"{credit.__name__} is not a subclass of ProfitSharing")
    if callable(credit):
        function: CreditFunction = getattr(credit, "py_func", credit)  # unwrap Numba's
        return function
    if credit == "linear":
        return "linear"
    with contextlib.suppress(TypeError, ValueError, ZeroDivisionError):
        # Try the cheap float first: the fraction 1e999999999 would take hours to write out.
        if "/" in str(credit) or 0 < float(credit) <= 1:
            ratio = as_fraction(credit) if isinstance(credit, float) else Fraction(str(credit))
            if 0 < ratio <= 1:
                return ratio
    raise InputError(
        "a reinforcement function is a ratio above 0 and at most 1 (such as 0.5 or 1/5), "
        f"'linear', or a function f(t, reward, n), not {credit!r}"
    )


def read_reward(reward: float) -> float:
    if not 0 < reward < math.inf:
        raise InputError(f"reward must be positive and finite, not {reward}")
    return float(reward)


def credits_of(credit: CheckedCredit, reward: float, n: int) -> Credits:
    """The credits of a sequence of n steps."""
    if isinstance(credit, Fraction):
        return Credits(_geometric(credit, n))
    if isinstance(credit, str):
        return Credits(range(1, n + 1))
    # Whatever stops the exact evaluation, plain numbers either work or show the real fault.
    with contextlib.suppress(Exception):
        exact_reward, exact_n = Exact(as_fraction(reward)), Exact(n)
        values = [exact_value(credit(Exact(t), exact_reward, exact_n)) for t in range(n)]
        if all(value >= 0 for value in values):
            return Credits(values)
    floats = [_call(credit, t, reward, n) for t in range(n)]
    # A zero may be an underflow, so it counts as rounded.
    if all(value > UNDERFLOW and as_written(value) for value in floats):
        return Credits([as_fraction(value) for value in floats])
    return Credits([Fraction(value) for value in floats], rounded=True)


def _geometric(ratio: Fraction, n: int) -> Iterator[int]:
    """Whole numbers, which spare long sequences the cost of reducing fractions."""
    value = ratio.numerator ** (n - 1)
    for _ in range(n):
        yield value
        value = value // ratio.numerator * ratio.denominator


def _call(function: CreditFunction, t: int, reward: float, n: int) -> float:
    call = f"f(t={t}, reward={reward}, n={n})"
    try:
        value = float(function(t, reward, n))
    except Exception as error:
        raise InputError(f"{call} failed with {type(error).__name__}: {error}") from error
    if not 0 <= value < math.inf:
        raise InputError(f"{call} is {value}; a credit must be finite and not negative")
    return value
