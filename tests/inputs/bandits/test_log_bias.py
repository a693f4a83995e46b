import numpy as np
import pandas as pd
import pytest

from fastrl.errors import InputError
from fastrl.inputs.bandits.logs import read_log

ROWS = 1500


def read(frame, **settings):
    return read_log(frame, arm="arm", reward="r", **settings)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def uniform(rng):
    return pd.DataFrame({"arm": rng.integers(3, size=ROWS), "r": rng.integers(2, size=ROWS)})


@pytest.mark.parametrize("contexts", [["town"], []])
@pytest.mark.parametrize(
    ("towns", "evidence"),
    [(["Oslo", "Rome", "Bern"], "'town' is '(Oslo|Rome|Bern)'"), ([1.5, 4, 9], r"'town' is '\d")],
)
def test_arms_that_follow_a_column_are_refused(uniform, rng, towns, evidence, contexts):
    follows = np.where(rng.random(ROWS) < 0.4, uniform["arm"], rng.integers(3, size=ROWS))
    frame = uniform.assign(town=np.array(towns)[follows])
    with pytest.raises(InputError, match=rf"has [56]\d% of the rows where {evidence}"):
        read(frame, contexts=contexts)
    assert read(frame, drop=["town"]).arms == 3


def test_arms_that_follow_a_number_or_a_rare_flag_are_refused(uniform, rng):
    flag = (uniform["arm"] == 2) & (rng.random(ROWS) < 0.15)
    for x in 1 * flag, 1 - flag, abs(uniform["arm"] - 1) + rng.normal(size=ROWS):
        with pytest.raises(InputError, match="the rows where 'x' is"):
            read(uniform.assign(x=x), contexts=["x"])


def test_what_comes_of_the_choice_may_follow_it(uniform, rng):
    price = 10.0 + uniform["arm"]
    unreadable = np.where(rng.random(ROWS) < 0.01, "oops", rng.random(ROWS).astype(str))
    uniform["r"] = 1 * (rng.random(ROWS) < 0.3)
    spent = uniform["r"] * price * rng.integers(1, 3, ROWS)
    frame = uniform.assign(price=price, name="item " + price.astype(str), spent=spent, u=unreadable)
    assert read(frame).arms == 3


def test_a_context_that_decides_the_reward_is_no_evidence(uniform, rng):
    taste = rng.integers(3, size=ROWS)
    assert read(uniform.assign(taste=taste, r=1 * (taste == uniform["arm"]))).arms == 3


@pytest.mark.parametrize("propensity", [None, "p"])
def test_a_sorted_log_is_refused_unless_it_is_to_be_shuffled(uniform, propensity):
    frame = uniform.sort_values("arm", ignore_index=True).assign(p=1 / 3, number=range(ROWS))
    with pytest.raises(InputError, match=r'has 100% of rows \d+ to \d+.*order = "shuffle"'):
        read(frame, propensity=propensity)
    assert read(frame, propensity=propensity, may_be_sorted=True).arms == 3


def test_a_changing_pool_is_refused_but_a_changing_policy_is_not(rng):
    late = np.arange(ROWS) >= ROWS // 2
    pool = pd.DataFrame({"arm": rng.integers(2, size=ROWS) + late, "r": 0, "p": 0.5})
    with pytest.raises(InputError, match="follow the order of the rows"):
        read(pool, propensity="p")
    usual = rng.random(ROWS) < 0.8
    policy = pd.DataFrame({"arm": 1 * (usual == late), "r": 0, "p": np.where(usual, 0.8, 0.2)})
    assert read(policy, propensity="p").arms == 2


def test_long_streaks_are_refused_and_short_ones_are_not(uniform):
    with pytest.raises(InputError, match="90% of rows repeat the last arm"):
        read(uniform.assign(arm=np.arange(ROWS) // 10 % 3))
    assert read(uniform.loc[uniform.index.repeat(1 + (uniform.index % 4 == 0))]).arms == 3


@pytest.mark.parametrize(("rows", "arms"), [(40, 2), (400, 30), (1200, 5)])
def test_uniform_logs_pass_with_many_columns(rng, rows, arms):
    for contexts in ("x*", ()) * 3:
        columns = [rng.normal(size=rows) for _ in range(30)]
        columns += [1 * (rng.random(rows) < 0.03) for _ in range(30)]
        columns += [pd.Categorical(rng.zipf(2, rows)) for _ in range(10)]
        frame = pd.DataFrame(dict(enumerate(columns))).add_prefix("x")
        assert read(frame.assign(arm=rng.integers(arms, size=rows), r=0), contexts=contexts)
