"""Linear agents that keep their whole history and solve the normal equations afresh."""

import math
from typing import NamedTuple

import numpy as np
from scipy import stats

from tests.naive import choices


class Fit(NamedTuple):
    """One arm's ridge regression."""

    A: np.ndarray
    b: np.ndarray
    theta: np.ndarray
    rewards: np.ndarray


class Linear(choices.Agent):
    def __init__(self, arms, features, ridge=1, batch=1, warmup=0, seed=0):
        super().__init__(seed)
        self.arms, self.features = arms, features
        self.ridge, self.batch, self.warmup = ridge, batch, warmup
        self.history = []
        self.fits = [self.fit(arm) for arm in range(arms)]

    def inputs(self, x):
        return np.asarray(x, float)

    def fit(self, arm):
        size = len(self.inputs(np.zeros(self.features)))
        X = np.reshape([x for x, chosen, _ in self.history if chosen == arm], (-1, size))
        rewards = np.array([reward for _, chosen, reward in self.history if chosen == arm])
        A, b = self.ridge * np.eye(size) + X.T @ X, X.T @ rewards
        return Fit(A, b, np.linalg.solve(A, b), rewards)

    def values(self, x):
        return np.array([fit.theta @ self.inputs(x) for fit in self.fits])

    def widths(self, x):
        x = self.inputs(x)
        return np.sqrt([x @ np.linalg.solve(fit.A, x) for fit in self.fits])

    def warming_up(self):
        return len(self.history) < self.warmup * self.arms

    def probabilities(self, x):
        if self.warming_up():
            return np.eye(self.arms)[len(self.history) // self.warmup]
        return self.policy(x)

    def update(self, x, arm, reward):
        self.history.append((self.inputs(x), arm, reward))
        if len(self.history) % self.batch == 0:
            for changed in {chosen for _, chosen, _ in self.history[-self.batch :]}:
                self.fits[changed] = self.fit(changed)


class LinGreedy(Linear):
    def __init__(self, arms, features, epsilon=0, **common):
        super().__init__(arms, features, **common)
        self.epsilon = epsilon

    def policy(self, x):
        return choices.epsilon_greedy(self.values(x), self.epsilon)


class LinUCB(Linear):
    def __init__(self, arms, features, alpha=1, log_growth=False, **common):
        super().__init__(arms, features, **common)
        self.alpha, self.log_growth = alpha, log_growth

    def scores(self, x):
        growth = math.sqrt(math.log(len(self.history) + 1)) if self.log_growth else 1
        return self.values(x) + self.alpha * growth * self.widths(x)

    def policy(self, x):
        return choices.greedy(self.scores(x))


class LinTS(Linear):
    def __init__(self, arms, features, prior_shape=6, prior_scale=6, spread="sd", **common):
        super().__init__(arms, features, **common)
        self.prior_shape, self.prior_scale, self.spread = prior_shape, prior_scale, spread

    def inputs(self, x):
        return np.append(x, 1.0)

    def posterior(self, fit):
        shape = self.prior_shape + len(fit.rewards) / 2
        return shape, self.prior_scale + (fit.rewards @ fit.rewards - fit.theta @ fit.b) / 2

    def draw_choices(self, x, count):
        """Draw the noise variance and then all the weights, as Riquelme et al. do."""
        scores = []
        for fit in self.fits:
            shape, scale = self.posterior(fit)
            v = stats.invgamma.rvs(shape, scale=scale, size=(count, 1), random_state=self.rng)
            noise = self.rng.multivariate_normal(0 * fit.theta, np.linalg.inv(fit.A), count)
            weights = fit.theta + (np.sqrt(v) if self.spread == "sd" else v) * noise
            scores.append(weights @ self.inputs(x))
        return np.argmax(scores, axis=0)

    def policy(self, x):
        """Estimated, to a standard error of at most 0.0016."""
        return choices.normalised(np.bincount(self.draw_choices(x, 100_000), minlength=self.arms))

    def select(self, x):
        return super().select(x) if self.warming_up() else int(self.draw_choices(x, 1)[0])


class LinRS(Linear):
    def __init__(
        self, arms, features, aleph, learning_rate=0.1, choice_weight=0.1, window=5, **common
    ):
        super().__init__(arms, features, **common)
        self.aleph, self.learning_rate = aleph, learning_rate
        self.choice_weight, self.window = choice_weight, window
        self.phi = np.zeros((arms, features))
        self.pulls = np.zeros(arms)
        self.gradients = []

    def shares(self, x):
        return choices.softmax(self.phi @ x)

    def policy(self, x):
        return choices.rs(self.shares(x), self.values(x), self.aleph)

    def update(self, x, arm, reward):
        y = np.eye(self.arms)[arm]
        if self.history:
            y = (self.choice_weight * y + self.pulls / self.pulls.sum()) / (self.choice_weight + 1)
        self.gradients.append(np.outer(y - self.shares(x), x))
        self.pulls[arm] += 1
        super().update(x, arm, reward)
        if len(self.history) % self.batch == 0:
            kept = self.gradients[-self.window * self.batch :]
            self.phi += self.learning_rate * np.mean(kept, axis=0)


class LinSRS(LinRS):
    def __init__(self, arms, features, aleph, satisfied="shift", **common):
        super().__init__(arms, features, aleph, **common)
        self.satisfied = satisfied

    def policy(self, x):
        return choices.srs(self.shares(x), self.values(x), self.aleph, self.satisfied)
