import numpy as np
import pytest
from scipy import stats

from fastrl.kernels.compiler.vector import load, store
from fastrl.kernels.numerics.arrays import ABSENT, exp, padded_row
from fastrl.kernels.numerics.choice import best_and_rival, epsilon_greedy, roulette
from tests.kernels.support import Probe, caller

SIZES = [1, 2, 3, 4, 5, 15, 16, 17, 33, 101]


class Chooser(Probe):
    def spin(self, weights, counts, draws):
        for _ in range(draws):
            counts[roulette(weights, self.rng)] += 1

    def explore(self, scores, epsilon, counts, draws):
        for _ in range(draws):
            counts[epsilon_greedy(scores, epsilon, self.rng)] += 1

    def elect(self, scores):
        return best_and_rival(scores, self.rng)

    def exponentials(self, x):
        for i in range(0, len(x), 4):
            store(x, i, exp(load(x, i)))


def pad(values, padding):
    return np.append(values, padded_row(len(values), 0, padding)[len(values) :])


def assert_follows(counts, chances):
    chances = pad(chances, 0)
    assert not counts[chances == 0].any()
    if np.count_nonzero(chances) > 1:
        expected = chances[chances > 0] / chances.sum() * counts.sum()
        assert stats.chisquare(counts[chances > 0], expected).pvalue > 1e-4


@pytest.mark.parametrize("size", SIZES)
def test_roulette_follows_the_weights(size):
    weights = np.random.default_rng(size).integers(0, 4, size).astype(float)
    weights[size // 2] += 0.5
    counts = pad(np.zeros(size), 0)
    caller(Chooser())("spin", pad(weights, 0), counts, 100_000)
    assert_follows(counts, weights)


@pytest.mark.parametrize("epsilon", [0.0, 0.3, 1.0])
@pytest.mark.parametrize("size", SIZES)
def test_epsilon_greedy_shares_ties_evenly(size, epsilon):
    scores = -np.random.default_rng(size).integers(1, 4, size).astype(float)
    best, counts = scores == scores.max(), pad(np.zeros(size), 0)
    caller(Chooser())("explore", pad(scores, ABSENT), epsilon, counts, 100_000)
    assert_follows(counts, epsilon / size + (1 - epsilon) * best / best.sum())


@pytest.mark.parametrize("size", SIZES[1:])
def test_the_best_and_its_rival(size):
    rng, call = np.random.default_rng(size), caller(Chooser())
    for _ in range(200):
        scores = rng.integers(-size, size, size).astype(float)
        index, score, rival = call("elect", pad(scores, ABSENT))
        assert (rival, score) == tuple(np.sort(scores)[-2:])
        assert scores[index] == score


def test_exp_is_accurate_to_a_few_last_bits():
    x = np.append(np.random.default_rng(0).uniform(-707, 700, 9996), [0, -1e-20, -800, ABSENT])
    ours = x.copy()
    caller(Chooser())("exponentials", ours)
    np.testing.assert_allclose(ours, np.exp(x), rtol=1e-15)
    assert ours[-4] == 1
