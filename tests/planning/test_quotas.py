"""Agents that meet only some of the environments."""

import pandas as pd
import pytest

import fastrl
from tests.helpers import ARMS, assert_same, bandits

WORLDS = [ARMS | {"name": "near"}, {"kind": "bernoulli", "means": [0.9, 0.1], "name": "far"}]


def greedy(epsilon, *only_in, **more):
    return {"kind": "epsilon-greedy", "epsilon": epsilon, "only_in": list(only_in)} | more


def met(runs):
    return sorted(set(zip(runs["environment"], runs["agent"], runs["epsilon"], strict=True)))


def test_a_block_with_a_setting_for_each_environment_is_one_agent(tmp_path, simulated):
    twin = greedy(0.3, "near", "far", name="twin")
    spec = bandits(greedy(0.1, "near"), greedy(0.3, "far"), twin, environment=WORLDS)
    results = fastrl.sweep(spec, tmp_path)
    expected = [
        ("far", "epsilon-greedy", 0.3),
        ("far", "twin", 0.3),
        ("near", "epsilon-greedy", 0.1),
        ("near", "twin", 0.3),
    ]
    assert met(results.runs) == met(pd.read_parquet(tmp_path / "runs")) == expected
    assert len(results.runs) == results.info.planned == 12 and sum(simulated) == 9
    assert_same(results, fastrl.sweep(spec))
    assert_same(results, fastrl.load(tmp_path))


def test_stored_runs_of_other_pairs_are_not_shown(tmp_path):
    both = {"kind": "epsilon-greedy", "epsilon": [0.1, 0.3]}
    fastrl.sweep(bandits(both, environment=WORLDS), tmp_path)
    spec = bandits(greedy([0.1, 0.3], "near"), greedy(0.3, "far"), environment=WORLDS)
    assert [row[:2] for row in met(fastrl.sweep(spec, tmp_path).runs)] == [
        ("far", "epsilon-greedy epsilon=0.3"),
        ("near", "epsilon-greedy epsilon=0.1"),
        ("near", "epsilon-greedy epsilon=0.3"),
    ]
    assert len(fastrl.load(tmp_path, all=True).runs) == 12


@pytest.mark.parametrize(
    ("block", "message"), [(greedy(0.1, "naer"), "did you mean 'near'"), (greedy(0.1), "a list of")]
)
def test_a_bad_list_of_environments_is_refused(block, message):
    with pytest.raises(fastrl.InputError, match=message):
        fastrl.sweep(bandits(block, environment=WORLDS))
