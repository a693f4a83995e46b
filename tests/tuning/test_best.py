"""best.toml names the same files and code as the sweep did, from whatever folder it is run."""

import tomllib

import pandas as pd
import pytest

import fastrl
from tests.helpers import assert_same

CODE = """
import fastrl

def harmonic(t, reward, n):
    return reward / (n - t)

class Flat(fastrl.agents.ProfitSharing):
    base: float = 3.0

    def reinforcement(self, t, reward, n):
        return reward / self.base**n
"""
SWEEP = """
episodes = 5
[environment]
kind = "maze"
map = "room.txt"
slip = { low = 0, high = 0.1, points = 2 }
[[agent]]
kind = "mine:Flat"
base = { low = 1, high = 3 }
[[agent]]
kind = "profit-sharing"
credit = "mine:harmonic"
initial_weight = [0.1, 1]
"""


@pytest.mark.slow
def test_own_code_and_files_are_found_again(tmp_path):
    (project := tmp_path / "my project").mkdir()
    for name, text in {"mine.py": CODE, "room.txt": "S..\n..G\n", "room.toml": SWEEP}.items():
        (project / name).write_text(text)
    tuned = fastrl.tune(project / "room.toml", tmp_path / "out", budget=20, confirm=2)
    assert_same(fastrl.sweep(tmp_path / "out" / "best.toml"), tuned)


@pytest.mark.slow
def test_objects_are_written_out_and_a_data_frame_leaves_a_placeholder(tmp_path):
    table = pd.DataFrame({"a": [0.0, 1.0, 0.5], "b": [1.0, 0.5, 0.7]})
    spec = {
        "steps": 10,
        "environment": fastrl.envs.Table(path=table, rewards=["a", "b"]),
        "agent": [
            {"kind": fastrl.agents.EpsilonGreedy(epsilon=0.3), "name": "fixed"},
            {"kind": "epsilon-greedy", "epsilon": [0.1, 0.2]},
        ],
    }
    fastrl.tune(spec, tmp_path, budget=10, confirm=2)
    best = tomllib.loads((tmp_path / "best.toml").read_text())
    assert best["agent"][0] == {"kind": "epsilon-greedy", "name": "fixed", "epsilon": 0.3}
    [environment] = best["environment"]
    assert environment["rewards"] == ["a", "b"] and "given in Python" in environment["path"]
