"""Small sweeps, and ways to watch them."""

import subprocess
import sys
import time

import pandas as pd

import fastrl
from fastrl.scheduling import pending

ARMS = {"kind": "bernoulli", "means": [0.7, 0.4, 0.2]}


def bandits(*agents, **top):
    agents = agents or ({"kind": "epsilon-greedy", "epsilon": [0.1, 0.3]},)
    return {"seeds": 3, "steps": 40, "environment": ARMS, "agent": list(agents)} | top


def bandit_file(folder, steps, seeds, epsilon="[0.1, 0.3]"):
    path = folder / "arms.toml"
    path.write_text(
        f"steps = {steps}\nseeds = {seeds}\n"
        '[environment]\nkind = "bernoulli"\nmeans = [0.7, 0.4, 0.2]\n'
        f'[[agent]]\nkind = "epsilon-greedy"\nepsilon = {epsilon}\n'
    )
    return path


def assert_same(first, second):
    pd.testing.assert_frame_equal(first.runs, second.runs, check_exact=True)
    pd.testing.assert_frame_equal(ordered(first.curves), ordered(second.curves), check_exact=True)


def ordered(curves):
    return curves.sort_values(["run", "t"], ignore_index=True)


def count_simulated(monkeypatch):
    """A list that gets the size of each chunk that starts."""
    sizes = []
    start = pending.Chunk.start

    def counting(chunk, plan):
        sizes.append(len(chunk.seeds))
        return start(chunk, plan)

    monkeypatch.setattr(pending.Chunk, "start", counting)
    return sizes


def start_command(*arguments, **options):
    command = [sys.executable, "-m", "fastrl", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, **pipes, **options)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def stored_runs(folder):
    return len(fastrl.load(folder).runs) if any(folder.glob("runs/*")) else 0
