"""Agents that take the arm with the highest upper confidence bound. Untried arms come first."""

import math

from ..array_types import Floats
from ..compiler.formulas import Formula, PerArm, over
from ..compiler.jit import kernel
from ..compiler.packs.marks import by_lane
from ..compiler.state import natural, scratch, size
from ..compiler.vector import (
    WIDTH,
    Number,
    at_least,
    fused,
    if_at_least,
    load,
    lowest_bit,
    rarely,
    sqrt,
    store,
)
from ..numerics.arrays import ABSENT, assign, fill, greatest, padded
from ..numerics.choice import best, chances_of_best, first_at_least
from .agent import Estimates, Estimator, require_unit
from .leader import Leader

UNTRIED = 1e-300  # Stands for a count of 0, giving a bound above all others.
FIRST_WIDTH = 1e-30  # Above 0 even where ln t is not, so that untried arms still come first.


class Optimist(Estimator):
    def score(self) -> PerArm:
        raise NotImplementedError

    def probabilities(self, x: Floats, chances: Floats) -> None:
        chances_of_best(self.score(), 0.0, chances)


class UCB1(Optimist):
    """E + sqrt(c ln t / n), after Auer, Cesa-Bianchi and Fischer (2002)."""

    def __init__(self, arms: int, c: float, retention: float) -> None:
        super().__init__(Estimates(arms, retention))
        self.arms, self.c, self.leader = size(arms), c, Leader()
        self.width = self.drift = 0.0  # sqrt(c ln t) when last scored, and its slope there
        self.spreads = padded(arms, UNTRIED**-0.5)  # 1 / sqrt(n)

    def select(self, x: Floats) -> int:
        return self.leader.arm if self.leader.leads() else self.leader.elect(self.score(), self.rng)

    def score(self) -> Formula:
        t = self.estimates.total
        self.width = math.sqrt(self.c * math.log(t)) if t > 1 else FIRST_WIDTH
        self.drift = self.c / (2 * t * self.width)
        return self.bounds()

    def bounds(self) -> Formula:
        E, per_root_n = over(self.estimates.means, self.arms), over(self.spreads, self.arms)
        root_c_ln_t = self.width
        return fused(root_c_ln_t, per_root_n, E)  # Rounding decides its ties.

    def update(self, x: Floats, arm: int, reward: float) -> None:
        self.estimates.add(arm, reward)
        per_root_n = sqrt(1 / (over(self.estimates.counts, self.arms) + UNTRIED))
        if rarely(self.estimates.retention < 1):  # Every n has changed.
            assign(self.spreads, per_root_n)
            self.leader.doubt()
        self.spreads[arm] = per_root_n[arm]
        self.tell_leader(arm)

    def tell_leader(self, arm: int) -> None:
        """The width only grows, so the leader's bound is at least what the last width gives.

        An arm left alone gains at most the drift in a step, as its n is at least 1.
        """
        leader = self.leader
        leader.notice(arm, self.bounds()[arm] if arm == leader.arm else math.inf)
        leader.rival += max(self.drift, 2.0**-52 * abs(leader.rival))  # never lost in rounding


class KLUCB(Optimist):
    """The largest q with n KL(E, q) <= ln t, after Garivier and Cappé (2011).

    KL(E, q) = h(E) - E ln q - (1 - E) ln(1 - q), where h is the negative entropy. So two
    logarithms tell which arms' bounds lie above any level q, and few bounds need solving.
    """

    def __init__(self, arms: int, retention: float) -> None:
        super().__init__(Estimates(arms, retention))
        self.arms, self.leader = size(arms), natural()
        self.h = padded(arms)
        self.scores = self.savings = scratch(padded(arms, 0.0, ABSENT))
        # Until t reaches `expiry`, only the leader's bound can lie above `level`.
        self.budget = self.level = self.log_odds = self.log_rest = self.expiry = 0.0

    def select(self, x: Floats) -> int:
        arm, counts, means = self.leader, self.estimates.counts, self.estimates.means
        if self.estimates.total < self.expiry:
            cost = self.cost(counts[arm], means[arm], self.h[arm])
            if means[arm] > self.level or cost < self.budget - self.slack():
                return arm
        return self.elect()

    @by_lane
    def elect(self) -> int:
        arm = best(self.score(), self.rng)
        if arm == self.leader and self.estimates.retention == 1:
            self.separate(arm)
        self.leader = arm
        return arm

    def score(self) -> Floats:
        """The greatest bounds. Arms that fall short of the last leader's are absent."""
        counts, means, leader = self.estimates.counts, self.estimates.means, self.leader
        self.budget, self.expiry = math.log(max(self.estimates.total, 1.0)), 0.0
        fill(self.scores, ABSENT)
        self.scores[leader] = self.bound(leader)
        self.aim(self.scores[leader])
        for i in range(0, len(counts), WIDTH):
            cost = self.cost(load(counts, i), load(means, i), load(self.h, i))
            rivals = at_least(self.budget + self.slack() - cost, 0.0)
            rivals |= at_least(load(means, i), self.level - 1e-12)
            while rivals:
                arm = i + lowest_bit(rivals)
                rivals &= rivals - 1
                if arm != leader and arm < self.arms:
                    self.scores[arm] = self.bound(arm)
        return self.scores

    def separate(self, leader: int) -> None:
        """Set the level between the leader's bound and its closest rival's."""
        closest, _ = self.cheapest(leader)
        self.aim(0.75 * self.bound(closest) + 0.25 * self.scores[leader])
        self.expiry = math.exp(min(self.cheapest(leader)[1] - self.slack(), 700.0))

    def cheapest(self, leader: int) -> tuple[int, float]:
        """Which other arm's bound would reach the level first, and at what ln t."""
        counts, means = self.estimates.counts, self.estimates.means
        for i in range(0, len(counts), WIDTH):
            mean = load(means, i)
            saving = if_at_least(
                mean, self.level, 0.0, 0.0 - self.cost(load(counts, i), mean, load(self.h, i))
            )
            store(self.savings, i, if_at_least(mean, 0.0, saving, ABSENT))
        self.savings[leader] = ABSENT
        most = greatest(self.savings)
        return first_at_least(self.savings, most), -most

    def aim(self, level: float) -> None:
        self.level = level = min(max(level, 1e-12), 1 - 1e-12)
        self.log_odds, self.log_rest = math.log(level / (1 - level)), math.log(1 - level)

    def cost(self, count: Number, mean: Number, h: Number) -> Number:
        """n KL(E, level)"""
        return count * (h - self.log_rest - mean * self.log_odds)

    def slack(self) -> float:
        """More than rounding can change a cost by."""
        return 1e-9 + 1e-13 * self.estimates.total

    def bound(self, arm: int) -> float:
        count = self.estimates.counts[arm]
        return invert(self.estimates.means[arm], self.h[arm], self.budget / count) if count else 2.0

    def update(self, x: Floats, arm: int, reward: float) -> None:
        require_unit(reward)
        self.estimates.add(arm, reward)
        if arm != self.leader:
            self.leader, self.expiry = arm, 0.0
        p = self.estimates.means[arm]
        self.h[arm] = p * math.log(p) + (1 - p) * math.log(1 - p) if 0 < p < 1 else 0.0


@kernel
def invert(p: float, h: float, limit: float) -> float:
    """The q >= p with KL(p, q) = limit, by Newton's method from above, where it cannot miss."""
    if p >= 1 or limit <= 0:
        return p
    q = p + min(math.sqrt(2 * limit * min(1 - p, 0.25)), limit + math.sqrt(limit * (limit + 2 * p)))
    q = min(q, 1 - math.exp((h - limit) / (1 - p)))
    while p < q < 1:
        excess = h - p * math.log(q) - (1 - p) * math.log(1 - q) - limit
        step = excess * q * (1 - q) / (q - p)
        q -= step
        if step <= 1e-7 * min(q - p, 1 - q) + 1e-16:
            break
    return q
