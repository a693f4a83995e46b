import numpy as np

from fastrl.simulation.cohort import seed_words


def test_the_words_are_those_of_numpys_seed_sequence():
    drawn = np.random.default_rng(0).integers(2**63, size=50) >> np.arange(50)
    seeds = np.array([0, 1, 2**32 - 1, 2**32, 2**63 - 1, *drawn])
    expected = [np.random.SeedSequence(int(seed)).generate_state(6, np.uint64) for seed in seeds]
    np.testing.assert_array_equal(seed_words(seeds), expected)
