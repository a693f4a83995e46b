import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from fastrl.analysis import curves
from fastrl.planning.horizons import make_horizon

from . import synthetic


def test_curves_are_joined_in_the_order_of_runs():
    table = synthetic.results({"a": [2, 4], "b": [6]}, chunk=2).curves
    assert list(table) == ["run", "seed", "agent", "environment", "t", "regret", "reward"]
    assert list(table["regret"]) == [1, 2, 2, 4, 3, 6]
    assert list(table["agent"]) == list("aaaabb")


@pytest.mark.parametrize("chunk", [1, 7, 1000])
def test_chunks_give_the_statistics_of_the_whole(chunk):
    draws = np.random.default_rng(0).normal(1e9, 1, (2, 40))  # sums of squares would cancel
    results = synthetic.results({"a": draws[0], "b": draws[1]}, chunk=chunk)
    groups = results.runs.set_index("run")["agent"].cat.codes
    last = synthetic.mean_curves(results, groups, "regret").query("t == 100")
    for name in "mean", "low", "high", "min", "max":
        assert list(last[name]) == pytest.approx(list(results.summary()[name]), abs=1e-4, rel=0)


def test_long_curves_are_thinned_but_keep_their_ends():
    results = synthetic.results({"a": [1, 2]}, points=np.arange(1, 50_001), chunk=1)
    drawn = synthetic.mean_curves(results, pd.Series(0, results.runs["run"]), "regret")
    assert len(drawn) <= curves.MAX_DRAWN_POINTS
    assert list(drawn["t"].iloc[[0, 1, -1]]) == [1, 2, 50_000]
    assert set(drawn["count"]) == {2}


def recorded(lengths, points, unit="episodes"):
    """Results whose curves are the means of these rows, between the points."""
    results = synthetic.results({"a": [1] * len(lengths)}, episodic=True, about={"unit": unit})
    starts = np.append(0, points[:-1])
    means = np.add.reduceat(lengths, starts, axis=1) / (points - starts)
    chunk = {"run": np.repeat(results.runs["run"], len(points)), "t": np.tile(points, len(lengths))}
    results.stored.curves = lambda measures: [pd.DataFrame(chunk | {"length": means.ravel()})]
    return results


def test_time_to_a_threshold_reads_a_mean_of_many_episodes():
    lengths = np.full((3, 400), 100.0)
    lengths[0, 100:], lengths[1, 7], lengths[2] = 20, 1, 20
    results = recorded(lengths, np.arange(1, 401))
    times = results.time_to(60)
    np.testing.assert_array_equal(times, [125, np.nan, 50])
    assert list(results.summary(times).iloc[0][["missing", "median"]]) == [1, 125]
    np.testing.assert_array_equal(results.time_to(60, window=1), [101, 8, 1])
    np.testing.assert_array_equal(results.time_to(60, below=False), [50, 50, np.nan])


@pytest.mark.parametrize("every", [None, 10, 50])
def test_time_to_a_threshold_hardly_depends_on_the_recording(every):
    means = 20 + 3000 / np.arange(1, 2001) ** 0.7
    lengths = np.random.default_rng(0).exponential(means, (200, 2000))
    exact = recorded(lengths, np.arange(1, 2001))
    results = recorded(lengths, make_horizon("episodes", 2000, every).points)
    assert results.time_to(50).mean() == pytest.approx(exact.time_to(50).mean(), rel=0.1)
    assert results.time_to(15).isna().all()


def test_a_coarse_curve_gives_no_time_before_its_point():
    assert recorded(np.ones((1, 2000)), np.array([1000, 2000])).time_to(5).item() == 1000


def test_time_in_steps_weighs_each_episode_once():
    lengths = np.tile(np.repeat([10.0, 90], 90), (1, 100))  # nine short episodes, then a long one
    results = recorded(lengths, np.arange(90, 18_001, 90), "steps")
    assert results.time_to(19).item() == 950 and results.time_to(15).isna().all()


def test_regret_has_no_time_to_a_threshold():
    with pytest.raises(ValueError, match="only grows"):
        synthetic.results({"a": [1]}).time_to(3, "regret")


def test_area_is_trapezoids_for_regret_and_steps_for_means():
    results = synthetic.results({"a": [8]})  # regret is 4 at step 25 and 8 at step 100
    assert results.area().item() == 25 * 2 + 75 * 6
    assert results.area("reward").item() == 50


def test_an_unfinished_episode_counts_in_the_area_and_the_mean_curve():
    results = synthetic.results({"a": [1, 1]}, episodic=True, about={"unit": "steps"})
    lengths = [np.nan, 20, 4, np.nan] + [np.nan] * 4
    chunk = {"run": np.repeat(results.runs["run"], 4), "t": [10, 20, 30, 40] * 2, "length": lengths}
    results.stored.curves = lambda measures: [pd.DataFrame(chunk)]
    np.testing.assert_array_equal(results.area(), [20 * 20 + 4 * 10 + 10 * 10, np.nan])
    assert results.plot().lines[0].get_ydata().tolist() == [20, 20, 4, 10]


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("results", ["pandas", "scipy", "matplotlib"]),
        ("reports.terminal", ["scipy.stats", "matplotlib"]),
    ],
)
def test_heavy_libraries_wait_until_they_are_used(module, heavy):
    code = f"import sys, fastrl.{module}; print([m for m in {heavy} if m in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
