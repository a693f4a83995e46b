"""K-armed agents. They take a context only to ignore it."""

import math

import numpy as np
from scipy import optimize, special, stats

from tests.naive import choices


def kl(p, q):
    return special.rel_entr(p, q) + special.rel_entr(1 - p, 1 - q)


class SampleMeans(choices.Agent):
    def __init__(self, arms, retention=1, seed=0):
        super().__init__(seed)
        self.retention = retention
        self.n = np.zeros(arms)
        self.estimates = np.zeros(arms)
        self.untried = np.ones(arms, bool)

    def values(self, x=None):
        return self.estimates

    def update(self, x, arm, reward):
        self.n *= self.retention
        self.n[arm] += 1
        self.estimates[arm] += (reward - self.estimates[arm]) / self.n[arm]
        self.untried[arm] = False


class RS(SampleMeans):
    true_means = None  # set by the loop, for the oracle

    def __init__(self, arms, aleph, **common):
        super().__init__(arms, **common)
        self.aleph = aleph
        self.n[:] = 1e-4
        self.estimates[:] = 0.5

    def aspiration(self):
        if self.aleph == "oracle":
            return np.mean(sorted(self.true_means)[-2:])
        if self.aleph == "chernoff":
            other, best = np.argsort(self.estimates)
            low, high = self.estimates[other], self.estimates[best]
            mu = math.exp(-self.n[other] * kl(low, high))
            return 0 if mu == 1 else (high - mu * low) / (1 - mu)
        return self.aleph

    def probabilities(self, x=None):
        return choices.rs(self.n / self.n.sum(), self.estimates, self.aspiration())


class SRS(RS):
    def __init__(self, arms, aleph, satisfied="shift", **common):
        super().__init__(arms, aleph, **common)
        self.satisfied = satisfied

    def probabilities(self, x=None):
        return choices.srs(self.n / self.n.sum(), self.estimates, self.aspiration(), self.satisfied)


class Optimist(SampleMeans):
    def probabilities(self, x=None):
        if self.untried.any():
            return choices.greedy(self.untried)
        log_t = math.log(self.n.sum())
        return choices.greedy(
            [self.bound(mean, log_t / n) for mean, n in zip(self.estimates, self.n, strict=True)]
        )


class UCB1(Optimist):
    def __init__(self, arms, c=2, **common):
        super().__init__(arms, **common)
        self.c = c

    def bound(self, mean, allowance):
        # Rounded, so that equal records tie whatever the order of their rewards.
        return round(mean + math.sqrt(self.c * allowance), 12)


class KLUCB(Optimist):
    def bound(self, mean, allowance):
        top = 1 - 1e-15
        if mean >= top or kl(mean, top) <= allowance:
            return 1
        return optimize.brentq(lambda q: kl(mean, q) - allowance, mean, top, xtol=1e-14)


class EpsilonGreedy(SampleMeans):
    def __init__(self, arms, epsilon=0.1, **common):
        super().__init__(arms, **common)
        self.epsilon = epsilon

    def probabilities(self, x=None):
        return choices.epsilon_greedy(self.estimates, self.epsilon)


class Softmax(SampleMeans):
    def __init__(self, arms, temperature=0.1, **common):
        super().__init__(arms, **common)
        self.temperature = temperature

    def probabilities(self, x=None):
        return choices.softmax(self.estimates, self.temperature)


class Uniform(SampleMeans):
    def probabilities(self, x=None):
        return np.full(len(self.n), 1 / len(self.n))


class Exp3(SampleMeans):
    def __init__(self, arms, exploration=0.1, seed=0):
        super().__init__(arms, seed=seed)
        self.exploration = exploration
        self.log_weights = np.zeros(arms)

    def probabilities(self, x=None):
        g = self.exploration
        return (1 - g) * choices.softmax(self.log_weights) + g / len(self.n)

    def update(self, x, arm, reward):
        super().update(x, arm, reward)
        chance = self.probabilities()[arm]
        self.log_weights[arm] += self.exploration * reward / (chance * len(self.n))


class Thompson(choices.Agent):
    def __init__(self, arms, prior_successes=1, prior_failures=1, retention=1, seed=0):
        super().__init__(seed)
        self.prior = prior_successes, prior_failures
        self.retention = retention
        self.successes = np.zeros(arms)
        self.failures = np.zeros(arms)

    def posterior(self):
        return self.prior[0] + self.successes, self.prior[1] + self.failures

    def values(self, x=None):
        return stats.beta.mean(*self.posterior())

    def probabilities(self, x=None):
        posteriors = [stats.beta(a, b) for a, b in zip(*self.posterior(), strict=True)]
        return choices.largest_draw(posteriors)

    def select(self, x=None):
        return int(self.rng.beta(*self.posterior()).argmax())

    def update(self, x, arm, reward):
        success = self.rng.random() < reward
        self.successes *= self.retention
        self.failures *= self.retention
        self.successes[arm] += success
        self.failures[arm] += not success
