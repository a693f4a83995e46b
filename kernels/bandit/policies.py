"""The two satisficing policies, shared by the K-armed and the linear agents.

Both take each arm's share s = n / N, its value E and the aspiration level ℵ.
"""

from ..array_types import Floats
from ..compiler.formulas import Formula, PerArm, over
from ..compiler.state import State, fixed, scratch, size
from ..compiler.vector import if_at_least
from ..numerics.arrays import assign, greatest, padded
from ..numerics.choice import chances_of_best, chances_of_roulette, roulette
from ..numerics.random import Stream
from .leader import Scan

EPS = 2.0**-52


class Policy(State):
    def __init__(self, arms: int, leader: Scan | None = None) -> None:
        self.arms, self.leader = size(arms), leader or Scan()

    def choose(self, n: Floats, N: float, E: Floats, aleph: float, rng: Stream) -> int:
        raise NotImplementedError

    def chances(self, n: Floats, N: float, E: Floats, aleph: float, out: Floats) -> None:
        raise NotImplementedError

    def notice(self, arm: int, n: Floats, E: Floats, aleph: float) -> None:
        """Tell the leader that this arm has been pulled."""
        self.leader.notice(arm, self.score(n, E, aleph)[arm])

    def score(self, n: Floats, E: Floats, aleph: float) -> PerArm:
        """What it takes the best of."""
        raise NotImplementedError


class RS(Policy):
    """Take the largest s (E - ℵ). N is the same for all arms, so it is left out."""

    def choose(self, n: Floats, N: float, E: Floats, aleph: float, rng: Stream) -> int:
        return self.leader.best(self.score(n, E, aleph), rng)

    def chances(self, n: Floats, N: float, E: Floats, aleph: float, out: Floats) -> None:
        chances_of_best(self.score(n, E, aleph), 0.0, out)

    def score(self, n: Floats, E: Floats, aleph: float) -> Formula:
        return over(n, self.arms) * (over(E, self.arms) - aleph)


class SRS(Policy):
    """Draw the arm whose share falls short of the share that RS would settle on.

    Once an arm reaches ℵ it takes the best E, or if ``proportional`` draws by s (E - ℵ).
    """

    def __init__(self, arms: int, proportional: bool, leader: Scan | None = None) -> None:
        super().__init__(arms, leader)
        self.proportional, self.weights = fixed(proportional), scratch(padded(arms))

    def choose(self, n: Floats, N: float, E: Floats, aleph: float, rng: Stream) -> int:
        if self.weigh(over(n, self.arms), N, over(E, self.arms), aleph, self.leader.greatest(E)):
            return roulette(self.weights, rng)
        return self.leader.best(E, rng)

    def chances(self, n: Floats, N: float, E: Floats, aleph: float, out: Floats) -> None:
        if self.weigh(over(n, self.arms), N, over(E, self.arms), aleph, greatest(E)):
            chances_of_roulette(self.weights, out)
        else:
            chances_of_best(E, 0.0, out)

    def score(self, n: Floats, E: Floats, aleph: float) -> Floats:
        return E

    def weigh(self, n: Formula, N: float, E: Formula, aleph: float, best_E: float) -> bool:
        """Fill the weights in proportion to π, unless it is to take the best E."""
        if best_E < aleph:
            self.weigh_unsatisfied(n, N, aleph - E, aleph - best_E)
            return True
        if self.proportional:  # N (s (E - ℵ) + eps), where E >= ℵ
            assign(self.weights, if_at_least(E, aleph, n * (E - aleph) + EPS * N, 0.0))
        return self.proportional != 0

    def weigh_unsatisfied(self, n: Formula, N: float, gap: Formula, least_gap: float) -> None:
        """π ∝ z ((max q - q) + eps), where z ∝ 1 / (ℵ - E) sums to 1 and q = s / z.

        So that no gap is small enough to overflow them, z and q are scaled:
        z = scaled_z / sum_z, and so q = (n / N) / z = n gap / q_scale.
        """
        sum_z = assign(self.weights, least_gap / gap)  # It returns the sum of what it stores.
        scaled_z, scaled_q = over(self.weights, self.arms), n * gap
        q_scale = N * least_gap / sum_z
        assign(self.weights, scaled_z * ((greatest(scaled_q) - scaled_q) + EPS * q_scale))
