"""A ridge regression for each arm, E = x'θ with θ = A^-1 b, brought up to date once a batch."""

import math

import numpy as np

from ..core.arrays import ABSENT, add_scaled, copy, dot, multiply, padded, padded_size
from ..core.state import Floats, State, filled, fixed, natural
from .inverse import Inverses

DEPTH = 4  # Rows that share a pass over an inverse, when it is too large for the fastest cache.
TOLERANCE = 2e-7
ILL_CONDITIONED = (
    "the features are too badly scaled or too collinear for a linear model to stay accurate:"
    " standardise them, or raise ridge"
)


class Regression(State):
    """With ``intercept``, a constant 1 follows the features."""

    def __init__(
        self, arms: int, features: int, ridge: float, batch: int, intercept: bool = False
    ) -> None:
        self.features, self.intercept = features + intercept, intercept
        size = padded_size(self.features)
        depth = min(DEPTH, batch) if size > 48 else 1
        depth = fixed(1) if depth == 1 else depth
        self.inverses = Inverses(arms, size, depth, ridge)
        self.theta = filled((padded_size(arms), size))
        self.values = padded(arms, 0.0, ABSENT)
        self.pulls, self.squared_error = padded(arms), padded(arms)
        # The batch so far. `later` links each row to the next of the same arm, counting from 1.
        self.count = natural()
        self.contexts, self.rewards = filled((batch, size)), filled(batch)
        self.arms, self.later = filled(batch, dtype=np.int32), filled(batch, dtype=np.uint32)
        self.latest, self.group = filled(arms, dtype=np.uint32), filled(depth, dtype=int)
        # A fixed vector v and each arm's A v, to check that P A v is still v.
        self.probe, self.probed = filled(size), filled((arms, size))
        self.probe_size, self.is_accurate = padded(arms), True

    def begin_run(self) -> None:
        self.inverses.start(self.features)
        for i in range(self.features):
            self.probe[i] = math.sin(1.0 + i * i)
        for arm in range(len(self.probed)):
            add_scaled(self.probed[arm], self.inverses.ridge, self.probe)
            self.probe_size[arm] = dot(self.probed[arm], self.probe)
        for row in range(len(self.contexts) if self.intercept else 0):
            self.contexts[row, self.features - 1] = 1.0

    def see(self, x: Floats) -> None:
        """Take in the context, and estimate each arm's value there."""
        self.require(self.is_accurate)
        copy(self.context(), x)
        multiply(self.theta, self.context(), self.values)

    def context(self) -> Floats:
        return self.contexts[self.count]  # type: ignore[no-any-return]

    def add(self, arm: int, reward: float) -> bool:
        """Note the outcome for the context last seen. Return whether that ended a batch."""
        row = self.count
        self.arms[row], self.rewards[row], self.later[row] = arm, reward, 0
        self.count = row + 1
        if len(self.group) > 1:
            if self.latest[arm]:
                self.later[self.latest[arm] - 1] = row + 1
            self.latest[arm] = row + 1
        if self.count < len(self.contexts):
            return False
        self.count = 0
        for row in range(len(self.contexts)):
            if self.arms[row] >= 0:
                self.learn_from(row, int(np.uint32(self.arms[row])))
        return True

    def learn_from(self, row: int, arm: int) -> None:
        """Learn from this row, and as many later ones of its arm as can share its pass."""
        self.group[0], self.latest[arm], count = row, 0, 1
        while count < len(self.group) and self.later[row]:
            row = self.later[row] - 1
            self.group[count], self.arms[row] = row, -1
            count += 1
        self.inverses.begin(arm, self.contexts, self.group[:count])
        for n in range(count):
            member = np.uint32(self.group[n])
            x, theta = self.contexts[member], self.theta[arm]
            y, form = self.inverses.absorb(arm, n, x)
            error = self.rewards[member] - dot(theta, x)
            gain = error / (1 + form)
            add_scaled(theta, gain, y)
            self.squared_error[arm] += error * gain  # which sums to Σr² - θ'b
            self.pulls[arm] += 1
            self.check_accuracy(arm, x, y, form)

    def check_accuracy(self, arm: int, x: Floats, y: Floats, form: float) -> None:
        """Stop before rounding shows in the results.

        If P is off by a factor 1 ± δ, then y'A v misses x'v by up to δ sqrt(x'P x v'A v).
        """
        along = dot(x, self.probe)
        missed = dot(y, self.probed[arm]) - along
        # Subtracting u u' cancels as many digits as the form has.
        self.require(form < 1e9 and missed * missed <= TOLERANCE**2 * form * self.probe_size[arm])
        add_scaled(self.probed[arm], along, x)
        self.probe_size[arm] += along * along

    def deviation(self, arm: int) -> float:
        """sqrt(x'P x) for the context last seen."""
        form = self.inverses.form(arm, self.context())
        self.require(form >= 0)
        return math.sqrt(form)

    def require(self, is_accurate: bool) -> None:
        """Once accuracy is lost it stays lost, so the model refuses all further work."""
        if not is_accurate:
            self.is_accurate = False
            raise ValueError(ILL_CONDITIONED)
