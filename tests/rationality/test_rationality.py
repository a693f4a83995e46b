import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

from fastrl.cli.check import check
from fastrl.errors import InputError
from fastrl.inputs.mazes.grids import read_maze
from fastrl.rationality import (
    UndecidedError,
    corollary_1,
    effective_rules,
    largest_safe_ratio,
    lemma_1,
    theorem_2,
    theorem_3,
)

CHAIN = [[0, 1], [0, 2]]  # state 2 is the goal
EPISODE = [(0, 0), (0, 1), (1, 0), (0, 1), (1, 1)]


def geometric(ratio):
    return lambda t, reward, n: reward * ratio ** (n - 1 - t)


def test_effective_rules_are_the_last_actions():
    assert effective_rules(EPISODE) == {0: 1, 1: 1}
    assert effective_rules(np.array([[3, 1], [3, 0]])) == {3: 0}


def test_lemma_1_is_false_before_the_chain_is_learned_and_true_after():
    assert lemma_1(np.ones((2, 2)), CHAIN, [2]).cycle == ((0, 0),)
    assert lemma_1([[1.0625, 1.625], [1.25, 2]], CHAIN, [2])


def test_lemma_1_finds_a_cycle_behind_a_tie():
    assert lemma_1([[1, 2], [3, 3]], CHAIN, [2]).cycle == ((0, 1), (1, 0))


def test_corollary_1_does_not_secure_the_greedy_policy():
    loop_and_three_exits = [[0, 1, 1, 1]]
    assert corollary_1(0.5)
    assert not lemma_1([[2.5, 2, 2, 2]], loop_and_three_exits, [1])
    assert lemma_1([[1.75, 2, 2, 2]], loop_and_three_exits, [1])


def test_lemma_1_from_a_start_ignores_what_it_cannot_reach():
    weights, moves, terminal = [[1], [1], [1]], [[2], [1], [2]], [False, False, True]
    assert lemma_1(weights, moves, terminal, start=0)
    assert lemma_1(weights, moves, terminal).cycle == ((1, 0),)


@pytest.mark.parametrize("start", [None, 0])
def test_lemma_1_agrees_with_trying_every_greedy_policy(start):
    rng, verdicts = np.random.default_rng(0), set()
    for _ in range(300):
        weights, moves = rng.integers(4, size=(5, 3)), rng.integers(8, size=(5, 3))
        best = [np.flatnonzero(row == row.max()) for row in weights]
        arrives = True
        for policy in itertools.product(*best):
            for state in range(5) if start is None else [start]:
                for _ in range(5):
                    state = moves[state, policy[state]] if state < 5 else state
                arrives &= state >= 5
        verdict = lemma_1(weights, moves, [5, 6, 7], start=start)
        assert bool(verdict) == arrives
        verdicts.add(bool(verdict))
        cycle = verdict.cycle
        for (state, action), (following, _) in zip(cycle, cycle[1:] + cycle[:1], strict=True):
            assert action in best[state]
            assert moves[state, action] == following
    assert verdicts == {True, False}


def test_lemma_1_follows_a_cycle_through_75_200_states():
    states = 75_200
    ring = (np.arange(states)[:, None] + 1) % states
    assert len(lemma_1(np.ones((states, 1)), ring).cycle) == states
    assert lemma_1(np.ones((states, 1)), ring, [states - 1])


def test_lemma_1_takes_a_mazes_tables():
    grid = read_maze("S..G")
    rightwards = np.tile([0, 0, 0, 1.0], (4, 1))
    assert lemma_1(rightwards, grid.moves[0], grid.goal)
    rightwards[2, 2] = 2
    assert lemma_1(rightwards, grid.moves[0], grid.goal).cycle == ((1, 3), (2, 2))


@pytest.mark.parametrize("form", ["bound", "exact"])
def test_theorem_2_fails_where_the_effective_rule_is_already_likely(form):
    assert theorem_2([[9, 1]], [(0, 1), (0, 0)], 0.5, form=form).failing_states == (0,)
    assert theorem_2([[1, 1]], [(0, 1), (0, 0)], 0.5, form=form)
    assert not theorem_2([[0.6, 0.3]], [(0, 1), (0, 0)], 0.5, form=form)  # equal is not less


@pytest.mark.parametrize("credit", ["19/20", "linear", geometric(0.95)])
def test_exact_theorem_2_says_whether_the_probability_rises(credit):
    rng, spared = np.random.default_rng(1), 0
    for _ in range(100):
        weights = rng.integers(1, 9, size=(3, 3))
        sequence = rng.integers(3, size=(8, 2)).tolist()
        before = weights * Fraction(1)
        after = before.copy()
        for t, (state, action) in enumerate(sequence):
            linear = Fraction(t + 1, 8)
            after[state, action] += linear if credit == "linear" else Fraction(19, 20) ** (7 - t)
        not_raised = {
            state
            for state, action in dict(sequence).items()
            if after[state, action] / sum(after[state])
            <= before[state, action] / sum(before[state])
        }
        assert set(theorem_2(weights, sequence, credit, form="exact").failing_states) == not_raised
        by_bound = set(theorem_2(weights, sequence, credit).failing_states)
        assert by_bound >= not_raised
        spared += len(by_bound - not_raised)
    assert spared


def test_theorem_2_sees_credits_far_below_the_smallest_float():
    sequence = [(0, 1), (0, 0)] + [(1, 0)] * 5000
    assert theorem_2(np.ones((2, 2)), sequence, 0.5)
    assert theorem_2(np.ones((2, 2)), sequence, geometric(0.5))
    with pytest.raises(UndecidedError, match="state 0"):
        theorem_2(np.ones((2, 2)), sequence, lambda t, reward, n: math.exp(t - n))


@pytest.mark.parametrize("given_as", [float, geometric])
def test_the_papers_three_ratios(given_as):
    assert corollary_1(given_as(0.5), 200)
    assert theorem_3(given_as(0.25), 200, rivals=3)
    assert corollary_1(given_as(0.95), 2)
    assert corollary_1(given_as(0.95), 200).first_failure == 3
    assert theorem_3(given_as(0.5), 200, rivals=2).first_failure == 2


@pytest.mark.parametrize("fifth", [0.2, "0.2", "1/5", Fraction(1, 5), geometric(0.2)])
def test_a_typed_decimal_means_its_fraction(fifth):
    assert theorem_3(fifth, 60, rivals=4)


def test_ratios_at_and_just_past_the_edge():
    assert corollary_1(0.5).length is None
    assert theorem_3(1 / 3, rivals=2)
    assert theorem_3(geometric(1 / 3), 60, rivals=2)
    assert corollary_1(1).first_failure == 2
    assert corollary_1(Fraction(1, 2) + Fraction(1, 2**70)).first_failure == 70
    assert corollary_1(Fraction(1, 2) + Fraction(1, 2**70), 69)


def test_linear_credit_fails_at_once():
    assert corollary_1("linear").first_failure == 3
    assert corollary_1(lambda t, reward, n: reward * (t + 1) / n).first_failure == 3
    assert theorem_3("linear", rivals=2).first_failure == 2


def test_a_function_is_checked_at_every_length_and_with_its_reward():
    def odd_one_out(t, reward, n):
        return reward if n == 17 else reward / 3 ** (n - t)

    assert corollary_1(odd_one_out).first_failure == 17
    assert corollary_1(lambda t, reward, n: reward**t, 30, reward=2)
    assert not corollary_1(lambda t, reward, n: reward**t, 30, reward=1.5)


def test_underflow_in_a_formula_changes_no_verdict():
    assert geometric(1e-9)(0, 1, 60) == 0
    assert corollary_1(geometric(1e-9), 60)


def test_functions_that_need_floats_are_decided_where_the_margin_is_clear():
    assert corollary_1(lambda t, reward, n: reward * np.exp(t - n), 60)
    assert theorem_3(lambda t, reward, n: reward * math.exp(t - n), rivals=2).first_failure == 3
    assert corollary_1(lambda t, reward, n: math.pow(0.5, n - t), 80)
    assert corollary_1(lambda t, reward, n: [0.1, 0.2, 0.3][t], 3).first_failure == 3


@pytest.mark.parametrize(
    ("function", "rivals"),
    [
        (lambda t, reward, n: math.exp(30 * (t - n)), 1),
        (lambda t, reward, n: math.pow(0.2, n - t), 4),
        (geometric(1 - 0.8), 4),
    ],
)
def test_a_verdict_that_rounding_or_underflow_would_decide_is_withheld(function, rivals):
    with pytest.raises(UndecidedError, match="holds up to"):
        theorem_3(function, rivals=rivals)


def test_largest_safe_ratio():
    assert largest_safe_ratio() == largest_safe_ratio(200) == Fraction(1, 2)
    assert largest_safe_ratio(10**9, rivals=2) == Fraction(1, 3)
    assert largest_safe_ratio(3) == Fraction("0.618033")  # r + r^2 < 1
    assert largest_safe_ratio(1) == 1


@pytest.mark.parametrize(
    "ratio", [0, -0.5, 1.5, math.nan, "3/2", "1/0", "half", "1e999999999", None]
)
def test_bad_ratios_are_refused(ratio):
    with pytest.raises(InputError, match="above 0 and at most 1"):
        corollary_1(ratio)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: corollary_1(0.5, 0), "length"),
        (lambda: corollary_1(0.5, reward=0), "reward"),
        (lambda: theorem_3(0.5, rivals=0), "rivals"),
        (lambda: corollary_1(geometric(0.5), 10**6), "up to length 2,000"),
        (lambda: corollary_1(lambda t, reward, n: t - 1), "not negative"),
        (lambda: corollary_1(lambda t, reward, n: math.nan), "is nan"),
        (lambda: corollary_1(lambda t, reward, n: 1 / t), "t=0.*ZeroDivisionError"),
        (lambda: corollary_1(lambda t: 1), "TypeError"),
        (lambda: effective_rules([1, 2]), "pairs"),
        (lambda: lemma_1([1, 1], CHAIN), "states x actions"),
        (lambda: lemma_1([[1, 1], [1, math.nan]], CHAIN, [2]), "state 1"),
        (lambda: lemma_1(np.ones((3, 2)), CHAIN, [2]), "shape"),
        (lambda: lemma_1(np.ones((2, 2)), CHAIN), r"moves\[1, 1\] is 2"),
        (lambda: lemma_1(np.ones((2, 2)), CHAIN, [True]), "mask"),
        (lambda: lemma_1(np.ones((2, 2)), CHAIN, [2], start=-1), "start"),
        (lambda: theorem_2([[1, 1]], EPISODE, 0.5), "step 2"),
        (lambda: theorem_2([[1, 0]], [(0, 0)], 0.5), "positive"),
        (lambda: theorem_2([[1, 1]], [], 0.5), "1 to 100,000"),
        (lambda: theorem_2([[1, 1]], [(0, 0)], 0.5, form="exac"), "did you mean 'exact'"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


def test_check_prints_each_condition(capsys):
    check("0.5")
    assert capsys.readouterr().out.splitlines() == [
        "Corollary 1: holds at any length",
        "  largest safe ratio: 1/2",
        "Theorem 3 (L = 3): fails, first at 2 steps",
        "  largest safe ratio: 1/4",
    ]
    check(ratio="0.6", actions=2, length=3)
    assert capsys.readouterr().out.splitlines()[2:] == [
        "Theorem 3 (L = 1): holds up to length 3",
        "  largest safe ratio: 1/2 (0.618033 up to length 3)",
    ]


def test_check_loads_a_users_function(tmp_path, monkeypatch, capsys):
    source = "import math\nrate = 3\ndef f(t, reward, n): return math.pow(1 / rate, n - t)\n"
    (tmp_path / "checked_credit.py").write_text(source)
    monkeypatch.chdir(tmp_path)
    check("checked_credit:f", actions=3, length=50)
    printed = capsys.readouterr().out
    assert "Corollary 1: holds up to length 50" in printed
    assert "Theorem 3 (L = 2): undecided" in printed
    with pytest.raises(InputError, match="not a function"):
        check("checked_credit:rate")


@pytest.mark.parametrize("arguments", [{}, {"credit": "0.5", "ratio": "0.25"}])
def test_check_needs_exactly_one_function(arguments):
    with pytest.raises(InputError, match="give one"):
        check(**arguments)
