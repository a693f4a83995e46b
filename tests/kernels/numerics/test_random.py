import numpy as np
import pytest
from scipy import stats

from fastrl.kernels.numerics.gammas import Gammas
from tests.kernels.support import Probe, caller

DRAWS = 400_000


class Draws(Probe):
    def uniforms(self, out):
        for i in range(len(out)):
            out[i] = self.rng.uniform()

    def normals(self, out):
        for i in range(len(out)):
            out[i] = self.rng.normal()

    def gammas(self, out, shape):
        for i in range(len(out)):
            out[i] = self.rng.gamma(shape)


class ManyGammas(Probe):
    def __init__(self, count, prior):
        super().__init__()
        self.gammas = Gammas(count, prior)

    def logarithms(self, counts, out):
        for row in out:
            self.gammas.draw(counts, self.rng)
            for i in range(len(row)):
                row[i] = self.gammas.logarithm(i, counts, self.rng)


def test_the_stream_is_numpys_sfc64():
    ours = np.empty(1000)
    caller(Draws(), seed=7)("uniforms", ours)
    assert (ours == np.random.Generator(np.random.SFC64(7)).random(1000)).all()


def test_normal_draws_are_normal_out_to_the_tails():
    draws = np.empty(5_000_000)
    caller(Draws())("normals", draws)
    edges = [-np.inf, -4.2, -3.9, *np.linspace(-3.6, 3.6, 73), 3.9, 4.2, np.inf]
    expected = np.diff(stats.norm.cdf(edges)) * len(draws)
    assert stats.chisquare(np.histogram(draws, edges)[0], expected).pvalue > 1e-4


@pytest.mark.parametrize("shape", [0.3, 1.0, 2.5, 400.0])
def test_single_gamma_draws(shape):
    draws = np.empty(DRAWS)
    caller(Draws())("gammas", draws, shape)
    assert stats.kstest(draws, stats.gamma(shape).cdf).pvalue > 1e-4


@pytest.mark.parametrize("prior", [0.001, 1.0])
def test_gamma_draws_by_the_vector(prior):
    counts, logs = np.array([0, 0.5, 3, 40, 1e6, 0, 0, 0]), np.empty((DRAWS, 5))
    caller(ManyGammas(5, prior))("logarithms", counts, logs)
    for column, count in zip(logs.T, counts, strict=False):
        assert stats.kstest(column, stats.loggamma(prior + count).cdf).pvalue > 1e-4
    assert abs(np.corrcoef(logs.T) - np.eye(5)).max() < 0.01
