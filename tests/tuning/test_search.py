"""What the search tries, what it spends, and whom it keeps."""

import numpy as np
import pytest

import fastrl
from fastrl.planning.axes import Range
from fastrl.planning.blocks import read_blocks
from fastrl.planning.spec import read_spec
from fastrl.tuning import edges
from fastrl.tuning.candidates import candidates
from fastrl.tuning.halving import Race, count_runs, schedule
from fastrl.tuning.sample import sample
from tests.helpers import bandits

SPAN = {"low": 0.01, "high": 1, "log": True}


def blocks(*agents):
    return read_blocks(read_spec(bandits(*agents)), tuned=True)[1]


def tried(budget, *agents):
    return [each for block in candidates(blocks(*agents), budget) for each in block.expand()]


def test_rounds_keep_a_third_and_never_pass_the_budget():
    assert [each.settings for each in schedule(128, 1500)] == [128, 43, 15, 5, 2]
    for budget in [*range(4, 120), 1500, 3000, 10**6]:
        for settings in {2, max(budget // 11, 2), budget // 2}:
            rounds = schedule(settings, budget)
            assert budget - rounds[-1].settings < count_runs(rounds) <= budget
            assert (np.diff([0, *(each.seeds for each in rounds)]) > 0).all()


def test_a_race_keeps_the_best_third_and_breaks_ties_by_the_round_before():
    race = Race(np.array([0]), np.arange(6), [])
    race.cut(np.array([5, np.inf, 2, 9, 1, 3]))
    assert race.settings.tolist() == [4, 2]
    race.cut(np.array([7.0, 7.0]))
    assert race.settings.tolist() == [4]


def test_a_sample_covers_ranges_and_lists_together():
    found = tried(1500, {"kind": "epsilon-greedy", "epsilon": SPAN, "retention": [0.9, 1.0]})
    assert len(found) == 128
    quarters = [(each.epsilon < 0.1, each.retention) for each in found]
    assert [quarters.count(each) for each in set(quarters)] == [32] * 4


@pytest.mark.parametrize("attempt", [0, 1, 10**9])
def test_a_sample_is_even_and_tries_both_ends_of_each_range(attempt):
    points = np.array(sample([Range(False, 0.5, 1), Range(False, 0.01, 1, log=True)], 128, attempt))
    for values, ends in zip(points.T, [(0.5, 1), (0.01, 1)], strict=True):
        distinct, counts = np.unique(values, return_counts=True)
        assert (distinct[0], distinct[-1]) == ends
        assert {counts[0], counts[-1]} <= {7, 8} and set(counts[1:-1]) == {1}
    assert np.unique(points < [0.75, 0.1], axis=0, return_counts=True)[1].tolist() == [32] * 4


def test_each_attempt_has_a_sample_of_its_own():
    searched = blocks({"kind": "epsilon-greedy", "epsilon": SPAN})
    first, again, other = (
        {block.axes["epsilon"][0] for block in candidates(searched, 1500, attempt)}
        for attempt in (1, 1, 2)
    )
    assert first == again and first & other == {0.01, 1}


def test_few_combinations_are_all_tried():
    found = tried(40, {"kind": "dyna-q", "planning": {"low": 0, "high": 4}, "epsilon": [0.1, 0.2]})
    assert len({(each.planning, each.epsilon) for each in found}) == len(found) == 10


def test_blocks_of_one_name_share_a_sample_and_samples_sets_its_size():
    block = {"kind": "epsilon-greedy", "epsilon": SPAN}
    assert len(tried(3000, block)) == len(tried(3000, block, block | {"retention": 0.9})) == 64
    assert len(tried(3000, block | {"samples": 5})) == 5


def test_a_parameter_without_effect_has_no_edge():
    searched = blocks({"kind": "profit-sharing", "epsilon": SPAN})
    for selection, count in ("roulette", 0), ("epsilon-greedy", 1):
        winner = fastrl.agents.ProfitSharing(selection=selection, epsilon=0.01)
        assert len(edges.notices(searched, [("maze", "profit-sharing", winner)], 1)) == count


@pytest.mark.parametrize(
    ("axis", "winner", "notice"),
    [
        (SPAN, 0.015, "epsilon near its low end, 0.01"),
        (SPAN, 0.02, None),
        (SPAN, 0.99, None),  # There is nothing above 1, or below 0.
        ({"low": 0, "high": 0.5}, 0.0, None),
        ({"low": 0, "high": 0.5}, 0.47, "epsilon near its high end, 0.5"),
        ([0.1, 0.2, 0.3], 0.3, "epsilon near its high end, 0.3"),
        ([0.1, 0.2, 0.3], 0.2, None),
        ([0.1, 0.2], 0.2, None),
    ],
)
def test_a_winner_at_an_edge_that_could_be_moved_is_noticed(axis, winner, notice):
    winners = [("arms", "epsilon-greedy", fastrl.agents.EpsilonGreedy(epsilon=winner))]
    found = edges.notices(blocks({"kind": "epsilon-greedy", "epsilon": axis}), winners, 1)
    assert [notice in line for line in found] == ([True] if notice else [])
