import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fastrl.analysis import intervals
from fastrl.errors import InputError
from fastrl.reports.terminal import print_summary

from . import synthetic

NEVER = np.nan


def by_agent(table):
    return table.set_index("agent")


def test_summary_of_symmetric_results_matches_scipy():
    values = np.array([2.0, 10, 4, 7, 12])
    row = synthetic.results({"a": values}).summary().iloc[0]
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    assert (row["measure"], row["runs"], row["min"], row["max"]) == ("regret", 5, 2, 12)
    expected = [7, low, high, 7, values.std(ddof=1)]
    assert list(row[["mean", "low", "high", "median", "sd"]]) == pytest.approx(expected)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_longer_side_of_an_interval_has_the_first_term_of_skew(sign):
    values = 100 + sign * np.array([1.0, 2, 2, 3, 3, 4, 5, 7, 9, 16])
    row = synthetic.results({"a": values}).summary().iloc[0]
    short, long = (values.mean() - row[["low", "high"]].to_numpy())[::sign] / stats.sem(values)
    a, quantile = stats.skew(values, bias=False) / (6 * 10**0.5), stats.t.ppf(0.975, 9)
    assert short == pytest.approx(sign * quantile)
    assert -long == pytest.approx(sign * quantile + a * (2 * quantile**2 + 1))


@pytest.mark.parametrize("others", [[157, 166, 154, 136], [150, 151]])
def test_an_interval_moves_smoothly_and_stays_near_students(others):
    lasts = np.arange(100, 200, 0.1)
    table = synthetic.results({f"a{last}": [*others, last] for last in lasts}).summary()
    student = stats.t.ppf(0.975, len(others)) * table["sd"] / np.sqrt(len(others) + 1)
    for side in table["mean"] - table["low"], table["high"] - table["mean"]:
        assert (side / student).between(1 - 1e-9, 1.5 + 1e-9).all()
        assert side.diff().abs().max() < 1


def test_an_interval_stays_inside_the_measures_range():
    results = synthetic.results({"a": [14, 15, 900]}, episodic=True)
    assert results.summary()["low"].item() == 1
    assert results.plot().collections[0].get_paths()[0].vertices[:, 1].min() == 1
    assert synthetic.results({"a": [-1, 15, 900]}).summary()["low"].item() < -1


@pytest.mark.parametrize("seeds", [10, 30])
@pytest.mark.parametrize("law", [stats.norm(1), stats.expon()], ids=["normal", "skewed"])
def test_intervals_cover_the_truth_about_95_times_in_100(law, seeds):
    draws = law.rvs((4000, seeds), random_state=seeds)
    summary = synthetic.results({f"a{i}": row for i, row in enumerate(draws)}).summary()
    assert ((summary["low"] < 1) & (summary["high"] > 1)).mean() == pytest.approx(0.95, abs=0.02)


@pytest.mark.slow
def test_identical_agents_differ_in_at_most_one_sweep_in_twenty():
    random, alarms, sweeps = np.random.default_rng(0), 0, 100
    for _ in range(sweeps):
        draws = random.normal(0, 1, (20, 10)) + random.normal(50, 5, 10)
        results = synthetic.results({f"a{i}": row for i, row in enumerate(draws)})
        alarms += results.compare()["significant"].any()
    assert alarms <= stats.binom.ppf(0.95, sweeps, 0.05)


@pytest.mark.parametrize(("baseline", "comparisons"), [(None, 2 * 6), ("a", 2 * 3)])
def test_comparison_is_a_paired_t_test_corrected_over_the_whole_sweep(baseline, comparisons):
    random = np.random.default_rng(1)
    luck = random.normal(100, 30, 12)
    values = {
        (world, agent): luck + gap + random.normal(0, 1, 12)
        for world in ("x", "y")
        for gap, agent in enumerate("abcd")
    }
    table = synthetic.results(values).compare(baseline=baseline)
    row = table.set_index(["environment", "agent"]).loc["y", "d"]
    test = stats.ttest_rel(values["y", "d"], values["y", "a"])
    assert (len(table), row["baseline"], row["verdict"]) == (6, "a", "worse")
    assert row["p"] == pytest.approx(test.pvalue * comparisons)
    expected = test.confidence_interval(1 - 0.05 / comparisons)
    assert (row["low"], row["high"]) == pytest.approx(tuple(expected))


def test_each_environment_has_its_own_best():
    values = {("x", "a"): [1, 2], ("x", "b"): [5, 7], ("y", "a"): [90, 95], ("y", "b"): [70, 71]}
    results = synthetic.results(values)
    assert list(results.summary()["rank"]) == [1, 2, 2, 1]
    assert list(results.compare()["baseline"]) == ["a", "b"]


def test_direction_follows_the_measure():
    gains = [1, 1.1, 1.2, 5, 5.2, 5.3]
    results = synthetic.results({"a": [1, 2, 3], "b": [4, 5, 7]}, mean_reward=gains, mean_own=gains)
    assert list(results.compare("reward")[["baseline", "verdict"]].iloc[0]) == ["b", "worse"]
    assert results.compare("reward", "a")["verdict"].item() == "better"
    assert results.compare("own", "a")["verdict"].item() == "higher"


def test_one_seed_has_no_interval_and_no_verdict():
    results = synthetic.results({"a": [1], "b": [100]})
    assert results.summary()[["low", "high", "sd"]].isna().all(axis=None)
    row = results.compare().iloc[0]
    assert (row["difference"], row["verdict"], np.isnan(row["low"])) == (99, "unclear", True)


@pytest.mark.parametrize(("seeds", "verdict"), [(2, "unclear"), (5, "unclear"), (6, "worse")])
def test_a_constant_difference_needs_enough_seeds(seeds, verdict):
    row = synthetic.results({"a": [14] * seeds, "b": [16] * seeds}).compare().iloc[0]
    assert (row["verdict"], row["p"]) == (verdict, pytest.approx(2 * 0.5**seeds))
    assert (row["low"] > 0) == row["significant"]


def test_equal_results_do_not_differ():
    row = synthetic.results({"a": [1, 2, 3], "b": [1, 2, 3]}).compare().iloc[0]
    assert list(row[["difference", "low", "high", "p", "verdict"]]) == [0, 0, 0, 1, "unclear"]


def test_policies_that_never_arrive_are_counted_and_rank_last():
    greedy = [14] + [NEVER] * 11 + [20, 22] * 6
    values = {"lucky": [30] * 12, "steady": [30] * 12}
    results = synthetic.results(values, episodic=True, greedy_length=greedy)
    lucky = by_agent(results.summary("greedy_length")).loc["lucky"]
    assert list(lucky[["rank", "mean", "missing"]]) == [2, 14, 11]
    assert np.isnan(lucky["median"])
    for column in "greedy_never_arrived", "never_arrived":
        assert list(results.summary()[column]) == [11, 0]
    row = results.compare("greedy_length").iloc[0]
    assert list(row[["agent", "pairs", "missing", "verdict"]]) == ["lucky", 1, 11, "worse"]


@pytest.mark.parametrize(
    ("kinds", "count"), [({}, 2), ({"env_kind": "Own"}, 0), ({"agent_kind": "Own"}, 0)]
)
def test_a_greedy_policy_that_was_never_tried_has_not_failed(kinds, count):
    results = synthetic.results({"a": [5, 6]}, episodic=True, greedy_length=np.nan, **kinds)
    assert results.summary()["never_arrived"].item() == count


def test_failed_and_truncated_runs_are_counted():
    results = synthetic.results(
        {"a": [10, np.nan, 20]},
        episodic=True,
        error=[None, "overflow", None],
        greedy_length=[14, np.nan, 14],
        truncated_episodes=[0, np.nan, 8],
    )
    counts = ["runs", "mean", "failed", "missing", "truncated", "never_arrived"]
    assert list(results.summary().iloc[0][counts]) == [3, 15, 1, 0, 1, 0]


def test_a_partly_finished_sweep_pairs_the_seeds_it_has():
    table = synthetic.results({"a": [5, 6, 9, 7], "b": [7, 9], "barely": [1]}).compare()
    assert set(table["baseline"]) == {"a"}
    assert list(by_agent(table).loc["b", ["pairs", "difference"]]) == [2, 2.5]


def test_the_reward_stands_in_where_regret_is_unknown():
    results = synthetic.results({("log", "a"): [np.nan] * 2, ("arms", "a"): [3, 5]})
    assert list(results.summary()["measure"]) == ["mean_reward", "regret"]
    assert list(results.summary()["mean"]) == [0.5, 4]
    assert list(results.summary("regret")["missing"]) == [2, 0]


@pytest.mark.parametrize(
    ("kind", "returns", "measure"),
    [
        ("maze", [0.2, 0.7], "final_length"),
        ("gymnasium", [0.2, 0.7], "final_episode_return"),
        ("gymnasium", [0, 0], "final_episode_return"),
        ("Own", [1, 1], "final_episode_return"),
    ],
)
def test_short_episodes_are_not_taken_for_success(kind, returns, measure):
    options = {"env_kind": kind, "final_episode_return": returns}
    assert (
        synthetic.results({"a": [5, 6]}, episodic=True, **options).summary()["measure"][0]
        == measure
    )


def test_no_runs_give_empty_tables():
    results = synthetic.results({})
    assert results.summary().empty
    assert results.compare().empty
    assert results.curves.empty


def test_summary_carries_the_swept_parameters():
    best = synthetic.grid(5, 3).summary().set_index("rank").loc[1]
    assert (best["rate"], best["bias"]) == pytest.approx((0.01, 0.5))


def test_bad_names_are_refused_with_the_nearest():
    results = synthetic.results({"alpha": [1, 2], "beta": [3, 4]})
    with pytest.raises(ValueError, match="did you mean 'regret'"):
        results.summary("regert")
    with pytest.raises(ValueError, match="did you mean 'alpha'"):
        results.compare(baseline="alfa")
    with pytest.raises(ValueError, match="index"):
        results.summary(pd.Series([1.0]))


@pytest.mark.parametrize("successes", [0, 7, 30])
def test_share_interval_matches_scipy(successes):
    expected = stats.binomtest(successes, 30).proportion_ci()
    assert intervals.share_interval(successes, 30) == pytest.approx(tuple(expected))


def test_a_replay_shows_how_few_rows_its_mean_rests_on(capsys):
    results = synthetic.results({"a": [1, 2], "b": [3, 4]}, rows_used=[7, 2, 4321, 5000])
    assert results.summary()["rows_used"].tolist() == [2, 4321]
    print_summary(results.stored)
    printed = capsys.readouterr().out
    assert "rows used" in printed and "4,321" in printed


def test_a_number_beside_a_word_is_a_parameter_that_varies():
    parameters = {"aleph": [0.5, np.nan], "aleph_rule": [None, "oracle"]}
    summary = synthetic.results({"a": [1, 2], "b": [3, 4]}, parameters).summary()
    assert summary["aleph"][0] == 0.5 and summary["aleph_rule"][1] == "oracle"


@pytest.mark.parametrize("measure", [["regret", "reward"], np.ones(2)])
def test_a_measure_of_another_type_is_refused(measure):
    with pytest.raises(InputError, match="one name or a Series"):
        synthetic.results({"a": [1, 2]}).summary(measure)
