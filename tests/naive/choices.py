"""Decision rules, each as the distribution of its choice."""

import numpy as np

EPS = 2.0**-52


class Agent:
    def __init__(self, seed=0):
        self.rng = np.random.default_rng(seed)

    def select(self, x=None):
        probabilities = self.probabilities(x)
        return int(self.rng.choice(len(probabilities), p=probabilities))


def normalised(weights):
    return np.asarray(weights) / np.sum(weights)


def greedy(scores):
    return normalised(np.asarray(scores) == np.max(scores))


def epsilon_greedy(scores, epsilon):
    return epsilon / len(scores) + (1 - epsilon) * greedy(scores)


def softmax(scores, temperature=1):
    return normalised(np.exp((scores - np.max(scores)) / temperature))


def rs(shares, estimates, aleph):
    return greedy(shares * (estimates - aleph))


def srs(shares, estimates, aleph, satisfied):
    if estimates.max() < aleph:
        z = normalised(1 / (aleph - estimates))
        q = shares / z
        return normalised(z * ((q.max() - q) + EPS))
    if satisfied == "shift":
        return greedy(estimates)
    return normalised(np.where(estimates >= aleph, shares * (estimates - aleph) + EPS, 0))


def largest_draw(distributions):
    """The chance that each of some independent SciPy distributions gives the largest draw."""
    quantiles = (np.arange(4000) + 0.5) / 4000
    chances = []
    for own in distributions:
        draws = own.ppf(quantiles)
        beaten = [other.cdf(draws) for other in distributions if other is not own]
        chances.append(np.prod(beaten, axis=0).mean())
    return np.array(chances)
