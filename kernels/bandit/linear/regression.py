"""A ridge regression for each arm, E = x'θ with θ = A^-1 b, brought up to date once a batch."""

import math

import numpy as np

from ...array_types import Floats
from ...compiler.state import State, filled, natural, scratch, size
from ...compiler.vector import WIDE, fma, lane, load_some, load_wide, rarely, store
from ...numerics.arrays import ABSENT, padded, padded_size
from .inverse import Inverses
from .order import Order
from .tiles import add_scaled, constant_if_few, dot, multiply, row_sums, rows_of, zeros

DRIFT, TOLERANCE = 1e-9, 4e-7  # the errors at which to compensate, and to give up
LARGEST_FORM = 4e9  # Subtracting u u' cancels as many digits as x'P x has.
ILL_CONDITIONED = (
    "the features are too badly scaled or too collinear for a linear model to stay accurate:"
    " raise ridge, or standardise them if they are raw"
)


class Regression(State):
    """With ``intercept``, a constant 1 follows the features."""

    def __init__(
        self, arms: int, features: int, ridge: float, batch: int, intercept: bool = False
    ) -> None:
        self.features = features = size(features + intercept)
        self.intercept, self.inverses = intercept, Inverses(arms, features, ridge)
        by_arm = self.inverses.delay > 1 and batch > 1
        self.order = Order(arms, batch, constant_if_few(features, by_arm))
        self.theta = rows_of(features, padded_size(arms), used=arms)
        self.values = scratch(padded(arms, 0.0, ABSENT))
        self.pulls, self.squared_error = padded(arms), padded(arms)
        self.count = natural()  # of the rows in the batch so far
        self.contexts, self.rewards = rows_of(features, batch), filled(batch)
        self.arms = filled(batch, dtype=np.uint32)
        # A fixed vector v and each arm's A v, to check that P A v is still v.
        self.probe, self.probed = rows_of(features), rows_of(features, arms)
        self.probe_size, self.is_accurate = padded(arms), True

    def begin_run(self) -> None:
        if self.probe_size[0]:  # It has learned already, as a live agent that became a part.
            return
        self.inverses.start()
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
        context = self.context()
        for j in range(0, len(context), WIDE):
            is_whole = j + WIDE <= len(x)
            store(
                context, j, load_wide(x, j) if is_whole else load_some(x, j, load_wide(context, j))
            )
        multiply(self.theta, context, self.values)

    def context(self) -> Floats:
        return self.contexts[self.count]  # type: ignore[no-any-return]

    def admit(self, arm: int) -> None:
        """Refuse the context last seen while that still leaves the model whole."""
        x = self.context()
        is_large = dot(x, x) >= LARGEST_FORM * self.inverses.ridge
        if is_large and not self.inverses.form(arm, x) < LARGEST_FORM:
            raise ValueError(ILL_CONDITIONED)

    def add(self, arm: int, reward: float) -> bool:
        """Note the outcome for the context last seen. Return whether that ended a batch."""
        self.arms[self.count], self.rewards[self.count] = arm, reward
        self.count += 1
        if self.count < len(self.contexts):
            return False
        self.count = 0
        self.learn_batch()
        return True

    def learn_batch(self) -> None:
        inverses, order, multiplied = self.inverses, self.order, 0
        if order.by_arm:
            order.sort(self.arms)
        for place in range(len(self.contexts)):
            row, count = order.row(place), 1
            arm = self.arms[row]
            if order.by_arm:
                count = order.run(self.arms, place, inverses.delay - inverses.waiting(arm))
            if not order.by_arm or place == multiplied:
                inverses.multiply(arm, self.contexts, order, place, count)
                multiplied = place + count
            self.learn(arm, self.contexts[row], self.rewards[row])

    def learn(self, arm: int, x: Floats, reward: float) -> None:
        y, theta, probed = self.inverses.times(arm, x), self.theta[arm], self.probed[arm]
        form, estimate, along, echo = zeros()
        for j in range(0, len(x), WIDE):
            form = fma(load_wide(x, j), load_wide(y, j), form)
            estimate = fma(load_wide(x, j), load_wide(theta, j), estimate)
            along = fma(load_wide(x, j), load_wide(self.probe, j), along)
            echo = fma(load_wide(y, j), load_wide(probed, j), echo)
        dots = row_sums((form, estimate, along, echo))
        self.check_accuracy(arm, x, lane(dots, 0), lane(dots, 2), lane(dots, 3))
        error, shrinkage = reward - lane(dots, 1), 1 / (1 + lane(dots, 0))
        add_scaled(theta, error * shrinkage, y)
        self.inverses.subtract(arm, math.sqrt(shrinkage), y)
        self.squared_error[arm] += error * error * shrinkage  # which sums to Σr² - θ'b
        self.pulls[arm] += 1

    def check_accuracy(self, arm: int, x: Floats, form: float, along: float, echo: float) -> None:
        """Stop before rounding shows in the results.

        If P is off by a factor 1 ± δ, then ``echo`` = x'P A v misses ``along`` = x'v by up to
        δ sqrt(x'P x v'A v).
        """
        miss, scale = (echo - along) ** 2, form * self.probe_size[arm]
        if rarely(not (miss <= DRIFT**2 * scale and form < LARGEST_FORM)):
            self.require(miss <= TOLERANCE**2 * scale and form < LARGEST_FORM)
            self.inverses.compensates = True
        add_scaled(self.probed[arm], along, x)
        self.probe_size[arm] += along * along

    def deviation(self, arm: int) -> float:
        """sqrt(x'P x) for the context last seen."""
        return self.root(self.inverses.form(arm, self.context()))

    def root(self, form: float) -> float:
        self.require(form >= 0)
        return math.sqrt(form)

    def require(self, is_accurate: bool) -> None:
        """Once accuracy is lost it stays lost, so the model refuses all further work."""
        if rarely(not is_accurate):
            self.is_accurate = False
            raise ValueError(ILL_CONDITIONED)
