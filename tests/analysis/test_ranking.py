import numpy as np
import pytest

from fastrl.errors import InputError

from . import synthetic

NONE = np.nan


def with_failures(values):
    errors = [None if value == value else "overflow" for row in values.values() for value in row]
    rewards = -np.concatenate(list(values.values()))
    return synthetic.results(values, error=errors, mean_reward=rewards)


def ranks(table):
    return table["rank"].fillna(0).tolist()


@pytest.mark.parametrize("measure", ["regret", "reward"])
def test_a_failure_is_the_worst_result(measure):
    results = with_failures({"fragile": [0, 1] + [NONE] * 18, "steady": np.arange(50.0, 70)})
    summary = results.summary(measure)
    assert ranks(summary) == [2, 1] and np.isnan(summary["median"][0])
    row = results.compare(measure).iloc[0]
    assert list(row[["baseline", "pairs", "missing", "verdict"]]) == ["steady", 2, 18, "worse"]


def test_a_verdict_never_favours_the_setting_that_fails_more():
    results = with_failures({"fragile": [1] * 19 + [NONE], "steady": np.arange(50.0, 70)})
    for baseline in "fragile", "steady":
        assert results.compare(baseline=baseline)["verdict"].item() == "unclear"


def test_a_setting_whose_runs_all_fail_is_never_first():
    values = {("x", "a"): [NONE] * 2, ("x", "b"): [5, NONE], ("y", "a"): [NONE], ("y", "b"): [NONE]}
    assert ranks(with_failures(values).summary()) == [2, 1, 0, 0]


def test_equal_results_share_a_rank():
    values = {"a": [0.1, 0.2, 0.3], "b": [9, 9, 9], "c": [0.3, 0.2, 0.1], "d": [0.2, 0.2, 0.2]}
    assert ranks(synthetic.results(values).summary()) == [1, 4, 1, 1]


def test_a_series_is_ranked_only_if_its_direction_is_known():
    results = synthetic.results({"a": [40, 42], "b": [20, 21]}, episodic=True, shortest=14)
    length, area = results.runs["final_length"], results.area()
    for known in length, length / 14, area, area.rename("mine"):
        assert ranks(results.summary(known)) == [2, 1]
    for unknown in length / results.runs["shortest"], -length, 1 / length, -area:
        assert ranks(results.summary(unknown)) == [0, 0]
        assert results.compare(unknown)["baseline"].item() == "a"
    assert ranks(results.summary(-length, better="higher")) == [2, 1]
    assert results.compare(-length, better="higher")["baseline"].item() == "b"
    assert ranks(results.summary("length", better="higher")) == [1, 2]


def test_a_gap_in_a_series_is_no_advantage():
    greedy = [14] + [NONE] * 11 + [20, 22] * 6
    values = {"lucky": [30] * 12, "steady": [30] * 12}
    results = synthetic.results(values, episodic=True, greedy_length=greedy, shortest=14)
    ratio = results.runs["greedy_length"] / results.runs["shortest"]
    assert ranks(results.summary(ratio, better="lower")) == [2, 1]
    assert results.compare(ratio, better="lower")["verdict"].item() == "worse"


def test_a_baseline_may_be_a_block_with_one_setting_in_each_environment():
    names = [("x", "a k=1"), ("x", "b k=1"), ("x", "b k=2"), ("y", "a k=2"), ("y", "b k=1")]
    results = synthetic.results(dict.fromkeys(names, (1, 2)))
    assert results.summary()["block"].tolist() == list("abbba")
    assert results.compare(baseline="a")["baseline"].tolist() == ["a k=1", "a k=1", "a k=2"]
    with pytest.raises(InputError, match="no setting 'b'"):
        results.compare(baseline="b")


def test_bad_directions_and_series_are_refused():
    results = synthetic.results({"a": [1, 2]})
    with pytest.raises(InputError, match="'lower' or 'higher'"):
        results.summary(better="less")
    with pytest.raises(InputError, match="must hold numbers"):
        results.summary(results.runs["agent"])
