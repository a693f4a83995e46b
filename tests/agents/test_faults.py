"""Ways in which such software is known to go wrong: numbers, then bookkeeping."""

import copy

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fastrl
from tests.agents.support import assert_drawn_from, assert_same_mean, feed, label, simulate

DYNA = {"kind": "maze", "map": "dyna"}
COINS = {"kind": "bernoulli", "means": [0.9, 0.1]}
K_ARMED = [
    *({"kind": kind, "aleph": 0.6} for kind in ("rs", "srs")),
    *(
        {"kind": kind}
        for kind in ("ucb1", "kl-ucb", "thompson", "epsilon-greedy", "softmax", "exp3")
    ),
]


class AlwaysFirst(fastrl.BanditAgent):
    def select(self, x):
        return 0

    def update(self, x, arm, reward):
        pass


def taxi_times(rng, count):
    pickup = 1.55e9 + rng.uniform(0, 2.6e6, count).round()
    return np.c_[pickup, pickup + rng.uniform(60, 3000, count).round(), rng.integers(1, 6, count)]


def one_hot_groups(rng, count):
    return np.hstack([np.eye(levels)[rng.integers(levels, size=count)] for levels in (2, 3, 5)])


def assert_distribution(probabilities):
    assert (probabilities >= 0).all()
    assert probabilities.sum() == pytest.approx(1, abs=1e-9)


def around(offset):
    return lambda rng, count: offset + rng.normal(size=(count, 4))


def assert_matches_a_qr_solve(draw, ridge, count):
    rng = np.random.default_rng(0)
    contexts, rewards = draw(rng, count), rng.random(count)
    features = contexts.shape[1]
    agent = fastrl.live({"kind": "lin-ucb", "ridge": ridge}, arms=2, features=features, seed=0)
    feed(agent, ((x, 0, reward) for x, reward in zip(contexts, rewards, strict=True)))
    q, r = np.linalg.qr(np.r_[contexts, np.sqrt(ridge) * np.eye(features)])
    for x in contexts[:10]:
        estimate = x @ np.linalg.solve(r, rewards @ q[:count])
        assert agent.values(x)[0] == pytest.approx(estimate, abs=1e-6)
        # Bracket the bonus: one reward at x gives the other arm any score that we like.
        score, kept = estimate + np.linalg.norm(np.linalg.solve(r.T, x)), 1 / (1 + ridge / (x @ x))
        for margin in -1e-6, 1e-6:
            rival = feed(copy.copy(agent), [(x, 1, (score + margin - np.sqrt(kept)) / kept)])
            assert rival.select(x) == (margin > 0)


@pytest.mark.parametrize(
    ("draw", "ridge"), [(around(0), 1e-3), (around(100), 1), (one_hot_groups, 0.01)]
)
@pytest.mark.slow
def test_ordinary_features_give_right_estimates_and_bonuses(draw, ridge):
    assert_matches_a_qr_solve(draw, ridge, 20_000)


@pytest.mark.parametrize(
    ("draw", "ridge", "count"),
    [
        (taxi_times, 1, 2000),
        (one_hot_groups, 1e-6, 50_000),
        (one_hot_groups, 1e-12, 2000),
        *((around(offset), 1, 2000) for offset in (1e3, 3e3, 1e4, 1e5, 1e7)),
    ],
)
def test_badly_scaled_features_give_right_results_or_an_error(draw, ridge, count):
    try:
        assert_matches_a_qr_solve(draw, ridge, count)
    except ValueError as error:
        assert "standardis" in str(error)


def test_a_dataset_of_epoch_seconds_just_works():
    table = pd.DataFrame(
        taxi_times(np.random.default_rng(0), 500), columns=["start", "end", "riders"]
    )
    table["shared"] = np.where(table["riders"] > 3, "yes", "no")
    environment = {"kind": "dataset", "path": table, "target": "shared", "order": "sample"}
    runs = simulate({"kind": "lin-ucb"}, environment, steps=3000).runs
    assert runs["final_reward"].item() > 0.95


@pytest.mark.parametrize(
    ("agent", "environment", "key"),
    [
        *(
            ({"kind": "lin-ucb", "ridge": bad}, {"kind": "linear"}, "ridge")
            for bad in (0, -1, np.nan)
        ),
        *(({"kind": "profit-sharing", "ratio": bad}, DYNA, "ratio") for bad in (0, 1.5)),
        ({"kind": "profit-sharing", "initial_weight": 0}, DYNA, "initial_weight"),
        ({"kind": "uniform"}, {"kind": "bernoulli", "means": [0.5, 1.2]}, "means"),
        ({"kind": "rs", "aleph": "chernoff"}, {"kind": "bernoulli", "arms": 3}, "chernoff"),
        ({"kind": "rs", "aleph": "chernoff"}, {"kind": "gaussian", "arms": 2}, "from 0 to 1"),
        ({"kind": "q-learning"}, {"kind": "maze", "map": "S#G"}, "cannot be reached"),
        ({"kind": "q-learning"}, {**DYNA, "start": [1, 2]}, "wall"),
        ({"kind": "q-learning"}, {**DYNA, "start": [0, 8]}, "same cell"),
        ({"kind": "profit-sharing"}, {"kind": "gymnasium", "id": "CliffWalking-v1"}, "positive"),
    ],
)
def test_bad_settings_are_refused_by_name(agent, environment, key):
    with pytest.raises(ValueError, match=key):
        fastrl.sweep({"agent": [agent], "environment": environment, "seeds": 1, "steps": 10})


@pytest.mark.parametrize("temperature", [1, 1e-3])
def test_softmax_of_large_scores_is_finite(temperature):
    expected = [1 / (1 + np.exp(-1 / temperature)), 1 - 1 / (1 + np.exp(-1 / temperature))]
    bandit = fastrl.live({"kind": "softmax", "temperature": temperature}, arms=2, seed=0)
    feed(bandit, [(None, 0, 1000), (None, 1, 999)])
    assert_allclose(bandit.probabilities(None), expected, atol=1e-12)
    settings = {"kind": "profit-sharing", "selection": "softmax", "temperature": temperature}
    learner = fastrl.live(settings, states=1, actions=2, seed=0)
    learner.weights[:] = 1000, 999
    assert_allclose(learner.probabilities(0), expected, atol=1e-12)
    assert_drawn_from([learner.select(0) for _ in range(500)], [expected] * 500)


@pytest.mark.parametrize("settings", K_ARMED, ids=label)
def test_an_arm_left_alone_for_ever_leaves_finite_probabilities(settings):
    decay = {"exploration": 1} if settings["kind"] == "exp3" else {"retention": 0.5}
    agent = fastrl.live({**settings, **decay}, arms=3, seed=0)
    for reward in 1, 0:
        feed(agent, [(None, 1, 0, 0.3), *[(None, 0, reward, 0.3)] * 2500])
        assert_distribution(agent.probabilities(None))
        assert np.isfinite(agent.values(None)).all()
        assert agent.probabilities(None)[agent.select(None)] > 0


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("part", ["contexts", "rewards"])
def test_a_table_with_a_hole_is_refused_with_the_row(part, bad):
    arrays = {"contexts": np.ones((50, 2)), "rewards": np.ones((50, 3))}
    arrays[part][37, 1] = bad
    with pytest.raises(ValueError, match="row 37"):
        simulate({"kind": "lin-ucb"}, {"kind": "table", **arrays}, steps=10)


@pytest.mark.parametrize("kind", ["kl-ucb", "thompson", "exp3"])
def test_rewards_outside_the_unit_interval_are_refused_where_assumed(kind):
    with pytest.raises(ValueError, match=kind):
        simulate({"kind": kind}, {"kind": "gaussian", "means": [0, 1]}, steps=10)
    with pytest.raises(ValueError, match="reward"):
        fastrl.live({"kind": kind}, arms=2, seed=0).update(None, 0, 1.5, 0.5)


@pytest.mark.parametrize("settings", K_ARMED, ids=label)
def test_no_arm_is_favoured_for_its_position(settings):
    means = [0.2, 0.4, 0.6, 0.8]  # all alike to an agent that has pulled none
    first = simulate(settings, {**COINS, "means": means}, seeds=4000, steps=1).runs["regret"]
    assert_drawn_from((first / 0.2).round().astype(int), [[0.25] * 4] * 4000)
    forwards, backwards = (
        simulate(settings, {**COINS, "means": order}, seeds=1000, steps=30).runs["regret"]
        for order in (means, means[::-1])
    )
    assert_same_mean(forwards, backwards)


def test_regret_is_against_the_best_arm_of_each_step():
    environment = {"kind": "bernoulli", "schedule": {0: [0.9, 0.1], 500: [0.1, 0.9]}}
    runs = simulate({"kind": AlwaysFirst}, environment, steps=1000).runs
    assert runs["regret"].item() == pytest.approx(400)


def test_labels_that_start_at_one_pay_the_right_arm():
    table = pd.DataFrame({"x": range(20), "label": [7, 2, 1, 1, 1] * 4})
    environment = {"kind": "dataset", "path": table, "target": "label", "order": "given"}
    runs = simulate({"kind": "lin-ucb", "warmup": 20}, environment, steps=20).runs
    assert runs["mean_reward"].item() == pytest.approx(12 / 20)


@pytest.mark.parametrize(("max_steps", "cut", "length"), [(4, 3, 4), (5, 0, 5), (6, 0, 5)])
def test_reaching_the_goal_on_the_last_allowed_step_is_a_success(tmp_path, max_steps, cut, length):
    moves = [f"{s},{a},{s + 1},1,{int(s == 4)},{int(s == 4)}" for s in range(5) for a in range(2)]
    path = tmp_path / "corridor.csv"
    path.write_text("\n".join(["state,action,next_state,probability,reward,terminal", *moves]))
    environment = {"kind": "mdp", "path": str(path), "start": 0, "max_steps": max_steps}
    run = simulate({"kind": "q-learning"}, environment, episodes=3).runs.iloc[0]
    assert (run["truncated_episodes"], run["mean_length"]) == (cut, length)
    assert run["mean_episode_return"] == (0 if cut else 1)


def test_greedy_evaluation_of_equal_weights_ends_in_failure():
    runs = simulate({"kind": "profit-sharing"}, DYNA, steps=5).runs
    assert runs["greedy_length"].isna().all()


def test_an_outlier_leaves_a_live_model_whole():
    agent = fastrl.live("lin-ucb", arms=3, features=5, seed=0)
    agent.update(np.ones(5), 0, 1.0)
    with pytest.raises(ValueError, match="standardise"):
        agent.update([5e6, 35, 1, 0, 2], 0, 1.0)
    assert agent.values(np.ones(5)) == pytest.approx([5 / 6, 0, 0])


def test_an_overlong_live_episode_changes_no_weight():
    spec = {"kind": "profit-sharing", "credit": "linear", "initial_weight": 1}
    agent = fastrl.live(spec, states=2, actions=2, max_steps=4, seed=0)
    for _ in range(10):
        agent.update(0, 0, 0.0, 0, False, False)
    with pytest.raises(ValueError, match="max_steps"):
        agent.update(0, 1, 1.0, 1, True, False)
    agent.update(0, 1, 1.0, 1, True, False)
    assert agent.weights.tolist() == [[1, 2], [1, 1]]


@pytest.mark.slow
def test_a_long_run_on_one_hot_columns_stays_accurate():
    """Without carrying rounding errors over, the inverse drifts past its tolerance here."""
    rng = np.random.default_rng(0)
    contexts = np.c_[np.eye(3)[rng.integers(3, size=300)], np.eye(2)[rng.integers(2, size=300)]]
    table = {"kind": "table", "contexts": contexts, "rewards": rng.random((300, 2)) * [1, 0.1]}
    table["order"] = "sample"
    runs = simulate({"kind": "lin-ucb", "ridge": 0.01}, table, steps=3_000_000).runs
    assert runs["total_steps"].item() == 3_000_000
