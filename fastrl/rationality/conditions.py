"""The conditions that a reinforcement function meets or fails by itself, in any environment."""

import bisect
import itertools
from dataclasses import dataclass
from fractions import Fraction
from numbers import Integral

from ..errors import InputError
from .credits import CheckedCredit, Credit, Number, credits_of, read_credit, read_reward, undecided

FUNCTION_LENGTH = 200  # how far a function is checked by default
# Credits that pass at least double with each step, so floats cannot hold many more than this.
MAX_FUNCTION_LENGTH = 2_000
RATIO_GRID = 10**6


@dataclass(frozen=True)
class Verdict:
    """True if the condition holds for all sequences of up to ``length`` steps.

    Attributes:
        length: The longest sequence that the verdict covers, or None for any length.
        first_failure: The fewest steps at which the condition fails, or None if it holds.
    """

    length: int | None
    first_failure: int | None  # the fewest steps at which it fails, if within ``length``

    def __bool__(self) -> bool:
        return self.first_failure is None


def corollary_1(credit: Credit, length: int | None = None, *, reward: float = 1) -> Verdict:
    """Whether each step's credit exceeds the sum of all before it: ``S_t < f_t`` for t >= 1.

    Args:
        credit: A geometric ratio such as ``0.5`` or ``"1/5"``, ``"linear"``, or a function
            ``f(t, reward, n)``.
        length: The longest sequence to check. By default a ratio and ``"linear"`` are decided for
            any number of steps, and a function for up to 200. A function's limit is 2,000.
        reward: The reward passed to a function.

    Raises:
        UndecidedError: If a function's rounding could have decided the verdict.
    """
    return theorem_3(credit, length, rivals=1, reward=reward)


def theorem_3(
    credit: Credit, length: int | None = None, *, rivals: int, reward: float = 1
) -> Verdict:
    """Whether Miyazaki's condition holds: ``L * S_t < f_t`` for t >= 1.

    L is ``rivals``, for which actions - 1 suffices. The rest is as in ``corollary_1``.
    """
    checked, reward = read_credit(credit), read_reward(reward)
    rivals = _count("rivals", rivals)
    length = None if length is None else _count("length", length)
    if callable(checked):
        length = length or FUNCTION_LENGTH
        if length > MAX_FUNCTION_LENGTH:
            raise InputError(
                f"a function can be checked up to length {MAX_FUNCTION_LENGTH:,}, not {length:,}"
            )
    elif isinstance(checked, Fraction) and checked * (rivals + 1) <= 1:
        return Verdict(length, None)  # L (ratio + ratio^2 + ...) stays below 1
    # Linear credit and every larger ratio fail sooner or later, so this ends.
    lengths = itertools.count(2) if length is None else range(2, length + 1)
    return Verdict(length, next((n for n in lengths if _fails(checked, rivals, reward, n)), None))


def largest_safe_ratio(length: int | None = None, *, rivals: int = 1) -> Fraction:
    """The largest geometric ratio that meets Theorem 3 (with one rival, Corollary 1).

    That is 1 / (rivals + 1) for any length. Short sequences allow more, found to six decimals.
    """
    always = Fraction(1, _count("rivals", rivals) + 1)
    if length is None:
        return always
    safe = bisect.bisect_left(
        range(1, RATIO_GRID + 1),
        True,
        key=lambda step: not theorem_3(Fraction(step, RATIO_GRID), length, rivals=rivals),
    )
    return max(always, Fraction(safe, RATIO_GRID))


def _fails(credit: CheckedCredit, rivals: int, reward: float, n: int) -> bool:
    credits = credits_of(credit, reward, n)
    earlier: Number = 0
    outcomes = set()
    for t, value in enumerate(credits.values):
        if t >= 1:
            outcomes.add(credits.below(rivals, earlier, value))
        earlier += value
    if None in outcomes and False not in outcomes:
        raise undecided(f"the condition holds up to {n - 1} steps, but at {n}")
    return False in outcomes


def _count(name: str, value: object) -> int:
    if not isinstance(value, Integral) or int(value) < 1:
        raise InputError(f"{name} must be a whole number of at least 1, not {value!r}")
    return int(value)
