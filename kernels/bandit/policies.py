"""The two satisficing policies, shared by the K-armed and the linear agents.

Both take each arm's share s = counts / whole, its value E and the aspiration level ℵ.
"""

from ..array_types import Floats
from ..compiler.jit import kernel
from ..compiler.state import State, fixed, scratch
from ..compiler.vector import WIDTH, Number, if_at_least, load, maximum, splat, store, top, total
from ..numerics.arrays import ABSENT, PRESENT, greatest, padded
from ..numerics.choice import best, chances_of_best, chances_of_roulette, roulette
from ..numerics.random import Stream

EPS = 2.0**-52


@kernel
def rs_value(share: Number, value: Number, aleph: float) -> Number:
    return share * (value - aleph)


class Policy(State):
    def __init__(self, arms: int) -> None:
        self.weights = scratch(padded(arms))

    def choose(
        self, counts: Floats, whole: float, values: Floats, aleph: float, rng: Stream
    ) -> int:
        raise NotImplementedError

    def chances(
        self, counts: Floats, whole: float, values: Floats, aleph: float, out: Floats
    ) -> None:
        raise NotImplementedError


class RS(Policy):
    """Take the largest s (E - ℵ)."""

    def choose(
        self, counts: Floats, whole: float, values: Floats, aleph: float, rng: Stream
    ) -> int:
        return best(self.score(counts, values, aleph), rng)

    def chances(
        self, counts: Floats, whole: float, values: Floats, aleph: float, out: Floats
    ) -> None:
        chances_of_best(self.score(counts, values, aleph), 0.0, out)

    def score(self, counts: Floats, values: Floats, aleph: float) -> Floats:
        for i in range(0, len(values), WIDTH):
            value = load(values, i)
            score = rs_value(load(counts, i), value, aleph)
            store(self.weights, i, if_at_least(value, PRESENT, score, ABSENT))
        return self.weights


class SRS(Policy):
    """Draw the arm whose share falls short of the share that RS would settle on.

    Once an arm reaches ℵ it takes the best E, or if ``proportional`` draws by s (E - ℵ).
    """

    def __init__(self, arms: int, proportional: bool) -> None:
        super().__init__(arms)
        self.proportional = fixed(proportional)

    def choose(
        self, counts: Floats, whole: float, values: Floats, aleph: float, rng: Stream
    ) -> int:
        if self.weigh(counts, whole, values, aleph):
            return roulette(self.weights, rng)
        return best(values, rng)

    def chances(
        self, counts: Floats, whole: float, values: Floats, aleph: float, out: Floats
    ) -> None:
        if self.weigh(counts, whole, values, aleph):
            chances_of_roulette(self.weights, out)
        else:
            chances_of_best(values, 0.0, out)

    def weigh(self, counts: Floats, whole: float, values: Floats, aleph: float) -> bool:
        """Fill the weights in proportion to π, unless it is to take the best E."""
        least_gap = aleph - greatest(values)
        if least_gap > 0:
            self.weigh_unsatisfied(counts, whole, values, aleph, least_gap)
        elif self.proportional:
            for i in range(0, len(values), WIDTH):
                value = load(values, i)
                weight = rs_value(load(counts, i), value, aleph) + EPS * whole
                store(self.weights, i, if_at_least(value, aleph, weight, 0.0))
        return least_gap > 0 or self.proportional != 0

    def weigh_unsatisfied(
        self, counts: Floats, whole: float, values: Floats, aleph: float, least_gap: float
    ) -> None:
        """π ∝ z ((max q - q) + eps), where z ∝ 1 / (ℵ - E) sums to 1 and q = s / z.

        Here z and q are scaled, so that no gap is small enough to overflow them.
        """
        sum_z = max_q = splat(0.0)
        for i in range(0, len(values), WIDTH):
            gap = aleph - load(values, i)
            z = if_at_least(load(values, i), PRESENT, least_gap / gap, 0.0)
            store(self.weights, i, z)
            sum_z, max_q = sum_z + z, maximum(load(counts, i) * gap, max_q)
        highest, eps = top(max_q), EPS * whole * least_gap / total(sum_z)
        for i in range(0, len(values), WIDTH):
            q = load(counts, i) * (aleph - load(values, i))
            store(self.weights, i, load(self.weights, i) * ((highest - q) + eps))
