import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from fastrl.analysis import curves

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


def test_time_to_a_threshold_counts_those_that_never_reach_it():
    # Lengths are 10, 2 and 1 times the final one.
    results = synthetic.results({"a": [2, 10, 20, 21]}, episodic=True, points=[1, 25, 100])
    times = results.time_to(20)
    np.testing.assert_array_equal(times, [1, 25, 100, np.nan])
    assert list(results.summary(times).iloc[0][["missing", "median"]]) == [1, 62.5]
    np.testing.assert_array_equal(results.time_to(200, below=False), [np.nan, np.nan, 1, 1])


def test_regret_has_no_time_to_a_threshold():
    with pytest.raises(ValueError, match="only grows"):
        synthetic.results({"a": [1]}).time_to(3, "regret")


def test_area_is_trapezoids_for_regret_and_steps_for_means():
    results = synthetic.results({"a": [8]})  # regret is 4 at step 25 and 8 at step 100
    assert results.area().item() == 25 * 2 + 75 * 6
    assert results.area("reward").item() == 50


def test_area_spans_points_at_which_no_episode_ended():
    results = synthetic.results({"a": [1, 1]}, episodic=True)
    lengths = [np.nan, 20, 4, np.nan] + [np.nan] * 4
    chunk = {"run": np.repeat(results.runs["run"], 4), "t": [10, 20, 30, 40] * 2, "length": lengths}
    results.stored.curves = lambda measures: [pd.DataFrame(chunk)]
    np.testing.assert_array_equal(results.area(), [20 * 20 + 4 * 20, np.nan])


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
