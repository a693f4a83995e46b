"""Profit Sharing's reinforcement functions."""

import math

from ..compiler.jit import kernel
from ..compiler.state import State, filled, scratch

TINY = 1e-300  # Credits below this count as 0, since subnormal numbers are 20 times slower.


class Credit(State):
    """A reinforcement function f(t, reward, n), read from the last step backwards."""

    def last(self, reward: float, n: int) -> float:
        return self.earlier(0.0, n - 1, reward, n)

    def earlier(self, later: float, t: int, reward: float, n: int) -> float:
        """f(t), given ``later`` = f(t + 1)."""
        raise NotImplementedError

    def is_spent(self, credit: float) -> bool:
        """Whether this credit and all before it would change no weight."""
        return False

    def reach(self, reward: float) -> float:
        """How many steps back ``reward`` can change a weight."""
        return math.inf


class Geometric(Credit):
    """f(t) = reward * ratio^(n - 1 - t)"""

    def __init__(self, ratio: float, least_weight: float) -> None:
        self.ratio = ratio
        self.negligible = max(least_weight * 2.0**-54, TINY)  # Less is always lost in rounding.

    def last(self, reward: float, n: int) -> float:
        return reward

    def earlier(self, later: float, t: int, reward: float, n: int) -> float:
        return later * self.ratio

    def is_spent(self, credit: float) -> bool:
        return credit < self.negligible

    def reach(self, reward: float) -> float:
        halvings = math.log2(reward) - math.log2(self.negligible)
        return max(halvings, 0) / -math.log2(self.ratio) + 2 if self.ratio < 1 else math.inf


class Linear(Credit):
    """f(t) = reward * (t + 1) / n"""

    def earlier(self, later: float, t: int, reward: float, n: int) -> float:
        return reward * (t + 1) / n


class Supplied(Credit):
    """The base of a user's own function."""

    runs_in_python = True

    def function(self, t: int, reward: float, n: int) -> float:
        raise NotImplementedError

    def earlier(self, later: float, t: int, reward: float, n: int) -> float:
        return valid_credit(self.function(t, reward, n))


class Listed(Credit):
    """Credits that are written out before each backup."""

    def __init__(self, max_steps: int) -> None:
        self.credits = scratch(filled(max_steps))

    def set(self, t: int, credit: float) -> None:
        if t >= len(self.credits):
            raise ValueError("an episode was longer than max_steps")
        self.credits[t] = valid_credit(credit)

    def earlier(self, later: float, t: int, reward: float, n: int) -> float:
        return self.credits[t]  # type: ignore[no-any-return]


@kernel
def valid_credit(credit: float) -> float:
    if not 0 <= credit < math.inf:
        raise ValueError("the credit function gave a negative, infinite or NaN credit")
    return 1.0 * credit
