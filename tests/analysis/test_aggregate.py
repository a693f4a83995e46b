import numpy as np
import pytest
from scipy import stats

from fastrl.errors import InputError

from . import synthetic

SIZES = {"small": 1, "middle": 30, "large": 1000}
FACTORS = {"good": 1, "fair": 2, "poor": 4}


def draws(seeds=12, noise=0.05, seed=0):
    random = np.random.default_rng(seed)
    return {
        (world, agent): size * factor * random.lognormal(0, noise, seeds)
        for world, size in SIZES.items()
        for agent, factor in FACTORS.items()
    }


def trimmed(values, scale):
    scores = {a: [scale(values[world, a], world) for world in SIZES] for a in FACTORS}
    return [stats.trim_mean(np.ravel(each), 0.25) for each in scores.values()]


def test_scores_are_ratios_to_the_baselines_mean():
    values = draws()
    table = synthetic.results(values).aggregate(baseline="fair")
    expected = trimmed(values, lambda found, world: found / values[world, "fair"].mean())
    assert table["iqm"].tolist() == pytest.approx(expected)
    assert ((table["low"] < table["iqm"]) & (table["iqm"] < table["high"])).all()
    outcomes = table[["agent", "mean_rank", "wins", "losses"]].to_numpy().tolist()
    assert outcomes == [["good", 1, 3, 0], ["fair", 2, 0, 0], ["poor", 3, 0, 3]]


@pytest.mark.parametrize("measure", ["regret", "reward"])
def test_scores_run_from_the_best_mean_to_the_worst(measure):
    values = draws()

    def scale(found, world):
        best, worst = values[world, "good"].mean(), values[world, "poor"].mean()
        return (found - best) / (worst - best)

    results = synthetic.results(values, mean_reward=-np.concatenate(list(values.values())))
    table = results.aggregate(measure)
    assert table["iqm"].tolist() == pytest.approx(trimmed(values, scale))
    assert table[["wins", "losses"]].to_numpy().tolist() == [[3, 0], [0, 3], [0, 3]]


def test_only_seeds_are_resampled_and_not_environments():
    values = {("x", "a"): [1] * 4, ("x", "b"): [2] * 4, ("y", "a"): [9] * 4, ("y", "b"): [3] * 4}
    table = synthetic.results(values).aggregate()
    assert (table[["iqm", "low", "high"]] == 0.5).all(axis=None)
    assert table["mean_rank"].tolist() == [1.5, 1.5]


@pytest.mark.slow
def test_the_interval_includes_the_noise_of_the_baseline():
    truth = 4 * synthetic.results(draws(20_000, 0.3)).aggregate(baseline="poor")["iqm"][2]
    rows = [
        synthetic.results(draws(8, 0.3, seed)).aggregate(baseline="good").iloc[2]
        for seed in range(1, 101)
    ]
    assert sum(row["low"] < truth < row["high"] for row in rows) >= stats.binom.ppf(0.01, 100, 0.95)


def test_a_failed_run_gets_the_worst_score():
    values = draws()
    for world in SIZES:
        values[world, "good"][2:] = np.nan
    errors = np.where(np.isnan(np.concatenate(list(values.values()))), "overflow", None)
    table = synthetic.results(values, error=errors).aggregate()
    assert table["iqm"].idxmax() == 0
    assert table[["mean_rank", "no_result"]].iloc[0].tolist() == [3, 30]


def test_a_run_without_a_result_is_worse_than_the_one_result_there_is():
    values = {(world, "a"): [14, np.nan, np.nan] for world in "xy"} | {
        ("x", "b"): [14] * 3,
        ("y", "b"): [14] * 3,
    }
    results = synthetic.results(values, episodic=True)
    assert results.aggregate(baseline="b")["iqm"].tolist() == [1.75, 1]


def test_luck_that_environments_share_is_not_averaged_away():
    luck = np.random.default_rng(0).normal(10, 1, 40)
    one, nine = (
        synthetic.results(
            {(f"w{w}", a): v for w in range(n) for a, v in (("a", luck), ("b", [5] * 40))}
        ).aggregate(baseline="b")
        for n in (1, 9)
    )
    assert nine["high"][0] - nine["low"][0] == pytest.approx(
        one["high"][0] - one["low"][0], rel=0.1
    )


def test_equal_agents_tie():
    table = synthetic.results({(w, a): [1, 5, 6] for w in "xy" for a in "ab"}).aggregate()
    assert table[["iqm", "mean_rank", "wins", "losses"]].to_numpy().tolist() == [[0, 1.5, 0, 0]] * 2


def test_an_unfinished_sweep_uses_the_runs_that_all_agents_have():
    values = draws()
    del values["large", "poor"]
    whole = synthetic.results({k: v[:5] for k, v in values.items() if "large" not in k}).aggregate()
    values["middle", "poor"] = values["middle", "poor"][:5]
    table = synthetic.results(values).aggregate()
    assert table["iqm"].tolist() == whole["iqm"].tolist() and set(table["environments"]) == {2}


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ({"a": [0, 0], "b": [1, 2]}, {"baseline": "a"}, "mean in world is 0"),
        ({"alpha": [1]}, {"baseline": "alfa"}, "did you mean 'alpha'"),
        ({"a": [1]}, {"measure": "own"}, "no known direction"),
        ({("x", "a"): [1], ("y", "b"): [1]}, {}, "all agents share a seed"),
        ({("log", "a"): [np.nan], ("y", "a"): [1]}, {"baseline": "a"}, "cannot be pooled"),
        ({}, {}, "no environment with results"),
    ],
)
def test_what_cannot_be_pooled_is_refused(values, options, message):
    with pytest.raises(InputError, match=message):
        synthetic.results(values, mean_own=1.0).aggregate(**options)
