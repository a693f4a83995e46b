"""Live agents as a server uses them: from threads, with late feedback and with others' choices."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import fastrl
from fastrl import InputError, agents

CONTEXTS = np.random.default_rng(0).random((6000, 5))


def test_threads_lose_no_update():
    agent = fastrl.live(agents.LinUCB(), arms=3, features=5, seed=0)

    def serve(contexts):
        for x in contexts:
            agent.select(x)
            agent.update(x, 1, x[0] ** 2)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(serve, np.split(CONTEXTS, 4)))
    theta = np.linalg.solve(np.eye(5) + CONTEXTS.T @ CONTEXTS, CONTEXTS.T @ CONTEXTS[:, 0] ** 2)
    assert agent.values(np.ones(5))[1] == pytest.approx(theta.sum(), rel=1e-9)


def test_warm_up_goes_round_the_arms_before_any_feedback():
    agent = fastrl.live(agents.LinUCB(warmup=10), arms=3, features=5, seed=0)
    assert np.bincount([agent.select(x) for x in CONTEXTS[:30]]).tolist() == [10, 10, 10]


def test_no_seed_means_a_fresh_one():
    def choices(**seed):
        agent = fastrl.live("uniform", arms=3, **seed)
        return [agent.select() for _ in range(60)]

    assert choices() != choices()
    assert choices(seed=5) == choices(seed=5)


def test_exp3_weighs_a_logged_arm_by_its_propensity():
    agent = fastrl.live("exp3", arms=3, seed=0)
    with pytest.raises(ValueError, match="propensity"):
        agent.update(None, 0, 1.0)
    for _ in range(10):  # Equal arms, of which the log favours one.
        for arm, count in enumerate([8, 1, 1]):
            for _ in range(count):
                agent.update(None, arm, 0.5, propensity=count / 10)
    assert agent.probabilities() == pytest.approx(np.full(3, 1 / 3))


@pytest.mark.parametrize("version", [1, 2])
def test_an_edited_header_is_damage(version, tmp_path, request):
    arrays = dict(np.load(request.path.parent / f"saved/format-{version}/ucb1.npz"))
    header = json.loads(str(arrays["fastrl.json"]))
    header["settings"]["c"] = 7.0
    np.savez(tmp_path / "edited.npz", **arrays | {"fastrl.json": np.array(json.dumps(header))})
    with pytest.raises(InputError, match="damaged"):
        fastrl.load_agent(tmp_path / "edited.npz")
