"""Stored runs are reused, so an algorithm's numbers may change only with its ``revision``.

After raising one, record the new numbers with: python -m tests.test_revisions
"""

import json
from pathlib import Path

import pandas as pd
import pytest

from fastrl.registry import built_in
from fastrl.settings import Environment
from tests.agents.support import simulate
from tests.agents.test_contract import AGENTS, CONTEXTS, REWARDS, ROOM, is_bandit, settings

FILE = Path(__file__).with_name("revisions.json")
KINDS = AGENTS | built_in(Environment)
FRAME = pd.DataFrame({"x": CONTEXTS[:, 0], "y": REWARDS.argmax(axis=1), "r": REWARDS[:, 0]})
MOVES = [[0, 0, 0, 0.5, 0, False], [0, 0, 1, 0.5, 1, True], [0, 1, 0, 1, 0, False]]
COLUMNS = ["state", "action", "next_state", "probability", "reward", "terminal"]
ENVIRONMENTS = {
    "maze": {"map": ROOM},
    "mdp": {"path": pd.DataFrame(MOVES, columns=COLUMNS)},
    "gymnasium": {"id": "FrozenLake-v1"},
    "bernoulli": {"arms": 3},
    "gaussian": {"arms": 3, "shuffle_every": 50},
    "linear": {"arms": 3, "features": 5, "aleph_opt": 0.6},
    "dataset": {"path": FRAME, "target": "y"},
    "table": {"contexts": CONTEXTS, "rewards": REWARDS, "order": "shuffle"},
    "log": {"path": FRAME.assign(y=[0, 1] * 100), "arm": "y", "reward": "r"},
}


def outcome(kind):
    if kind in AGENTS:
        agent = kind
        place = "table" if "lin-" in kind else "bernoulli" if is_bandit(kind) else "maze"
    else:
        agent, place = "uniform" if KINDS[kind].family == "bandit" else "q-learning", kind
    horizon = {"steps": 200} if is_bandit(agent) else {"episodes": 20}
    runs = simulate(settings(agent), {"kind": place, **ENVIRONMENTS[place]}, 3, **horizon).runs
    return float(runs["mean_reward" if is_bandit(agent) else "mean_length"].sum())


@pytest.mark.parametrize("kind", KINDS)
def test_the_numbers_are_those_of_the_revision(kind):
    revision, number = json.loads(FILE.read_text())[kind]
    assert (KINDS[kind].revision, outcome(kind)) == (revision, pytest.approx(number, rel=1e-9))


if __name__ == "__main__":
    numbers = {kind: [KINDS[kind].revision, outcome(kind)] for kind in KINDS}
    FILE.write_text(json.dumps(numbers, indent=1) + "\n")
