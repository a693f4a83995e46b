"""Find the best E + factor * sqrt(x'P x) while computing as few of the forms x'P x as it can.

P only shrinks, so any past bound λ on its eigenvalues still gives x'P x <= λ x'x. An arm that
loses even with that bonus needs no form, and nor does one that wins with none. The choice is the
same as if all were computed.
"""

import math

from ..core.arrays import PRESENT, dot, fill, padded
from ..core.choice import count_at_least, nth_at_least
from ..core.state import Floats, State, filled
from ..core.vector import WIDTH, at_least, fma, load, lowest_bit, maximum, splat, store, top
from .inverse import position
from .regression import Regression

SHRINK = 0.75  # the next bound to try, as a share of the last
MARGIN = 1 + 1e-5  # for rounding


class Bonuses(State):
    def __init__(self, arms: int, size: int, ridge: float) -> None:
        self.factors, self.lows, self.scores = padded(arms), padded(arms), padded(arms)
        self.roots = padded(arms, math.sqrt(1 / ridge))  # sqrt(λ)
        self.forms = filled(arms, dtype=int)  # computed since a lower bound was last tried
        self.pulls_to_retry = filled(arms, size // 2)
        self.factorised = filled((size, size))

    def score(self, model: Regression) -> Floats:
        """Scores whose greatest are the true best, given `factors`. The rest may be bounds."""
        floor = self.bracket(model)
        if count_at_least(self.scores, floor) == 1:
            return self.scores
        favourite = nth_at_least(self.lows, floor, 0)
        for i in range(0, len(self.scores), WIDTH):
            rivals = at_least(load(self.scores, i), floor)
            while rivals:
                arm = i + lowest_bit(rivals)
                rivals &= rivals - 1
                if arm != favourite and self.scores[arm] >= floor:
                    floor = max(floor, self.settle(model, arm))
        if (
            self.scores[favourite] >= floor
            and count_at_least(self.scores, self.lows[favourite]) > 1
        ):
            self.settle(model, favourite)
        return self.scores

    def bracket(self, model: Regression) -> float:
        """Put each arm's score between `lows` and `scores`; return the greatest low."""
        x = model.context()
        length, floor = MARGIN * math.sqrt(dot(x, x)), splat(PRESENT)
        for i in range(0, len(self.scores), WIDTH):
            value, reach = load(model.values, i), load(self.factors, i) * load(self.roots, i)
            low = fma(maximum(0.0 - reach, 0.0), -length, value)
            store(self.scores, i, fma(maximum(reach, 0.0), length, value))
            store(self.lows, i, low)
            floor = maximum(low, floor)
        return top(floor)

    def settle(self, model: Regression, arm: int) -> float:
        self.scores[arm] = score = model.values[arm] + self.factors[arm] * model.deviation(arm)
        self.forms[arm] += 1
        # A try costs about as much as this many forms.
        if self.forms[arm] > len(self.factorised) and model.pulls[arm] >= self.pulls_to_retry[arm]:
            self.tighten(model, arm)
        return float(score)

    def tighten(self, model: Regression, arm: int) -> None:
        self.forms[arm] = 0
        while self.bounds(model.inverses.tiles[arm], SHRINK * self.roots[arm] ** 2):
            self.roots[arm] *= math.sqrt(SHRINK)
        self.pulls_to_retry[arm] = 1.25 * model.pulls[arm]

    def bounds(self, tiles: Floats, bound: float) -> bool:
        """Whether ``bound`` exceeds all eigenvalues of P: if so, bound I - P has a Cholesky root."""
        root = self.factorised
        for i in range(len(root)):
            fill(root[i], 0.0)
        for j in range(len(root)):
            done = (j + WIDTH - 1) & -WIDTH
            pivot = bound - tiles[position(j, j)] - dot(root[j, :done], root[j, :done])
            if not pivot > 0:
                return False
            scale = -1 / math.sqrt(pivot)
            for i in range(j + 1, len(root)):
                root[i, j] = scale * (tiles[position(i, j)] + dot(root[i, :done], root[j, :done]))
        return True
