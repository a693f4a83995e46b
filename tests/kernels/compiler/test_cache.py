"""The compile cache never runs stale, swapped or damaged code."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import fastrl

SCRIPT = """
import sys
import fastrl

agents = {"ucb1": fastrl.agents.UCB1(), "rs": fastrl.agents.RS(aleph=0.6)}
if sys.argv[1] == "own":
    from mine import Mine
    agents["own"] = Mine()
results = fastrl.run(fastrl.envs.Bernoulli([0.25, 0.75]), [agents[sys.argv[1]]], steps=400, seeds=2)
print(results.runs.regret.sum())
"""
MINE = """
import fastrl
import helper

class Mine(fastrl.BanditAgent):
    def select(self, x):
        return helper.favourite()
    def update(self, x, arm, reward):
        pass
"""
HELPER = "def favourite():\n    return {}\n"


def start(folder, kind, **variables):
    environment = os.environ | {"FASTRL_CACHE_DIR": str(folder / "cache")} | variables
    command = [sys.executable, "-B", "-c", SCRIPT, kind]
    return subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True)


def result(process):
    output, _ = process.communicate()
    assert process.returncode == 0
    return float(output)


def expected(agent):
    results = fastrl.run(fastrl.envs.Bernoulli([0.25, 0.75]), [agent], steps=400, seeds=2)
    return results.runs.regret.sum()


def stamps(folder):
    return {file.name: file.stat().st_mtime_ns for file in (folder / "cache").glob("advance_*")}


@pytest.mark.slow
def test_processes_that_start_at_once_and_then_a_damaged_cache(tmp_path):
    right = {"ucb1": expected(fastrl.agents.UCB1()), "rs": expected(fastrl.agents.RS(aleph=0.6))}
    assert right["ucb1"] != right["rs"]
    processes = [(kind, start(tmp_path, kind)) for kind in [*right, *right]]
    assert all(result(process) == right[kind] for kind, process in processes)

    warm = stamps(tmp_path)
    assert result(start(tmp_path, "ucb1")) == right["ucb1"]
    assert len(warm) == 2 and stamps(tmp_path) == warm

    first, second = (tmp_path / "cache").glob("advance_*")
    content = first.read_bytes()
    second.write_bytes(content)  # a whole kernel, under the other's name
    first.write_bytes(content[:5000] + bytes(100) + content[5100:])
    assert {kind: result(start(tmp_path, kind)) for kind in right} == right


@pytest.mark.slow
def test_a_cache_that_cannot_be_written(tmp_path):
    (tmp_path / "cache").write_text("a file, so that even root cannot write into it")
    assert result(start(tmp_path, "ucb1")) == expected(fastrl.agents.UCB1())


@pytest.mark.slow
def test_an_edit_to_a_users_helper_in_another_file(tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    for arm, regret in (0, 400), (1, 0):
        (tmp_path / "helper.py").write_text(HELPER.format(arm))
        assert result(start(tmp_path, "own")) == regret


@pytest.mark.slow
def test_an_edit_to_a_function_that_a_kernel_calls(tmp_path):
    shutil.copytree(Path(fastrl.__file__).parent, tmp_path / "fastrl")  # found first, from there
    before = result(start(tmp_path, "rs"))
    rules = tmp_path / "fastrl/kernels/bandit/policies.py"
    rules.write_text(
        rules.read_text("utf-8").replace("return over(n", "return -1 * over(n"), "utf-8"
    )
    assert result(start(tmp_path, "rs")) > before + 100


@pytest.mark.slow
def test_a_generic_processor_gets_its_own_kernels(tmp_path):
    native = result(start(tmp_path, "ucb1"))
    generic = result(start(tmp_path, "ucb1", NUMBA_CPU_NAME="generic"))
    assert generic == pytest.approx(native)
    assert len(stamps(tmp_path)) == 1 + (os.environ.get("NUMBA_CPU_NAME") != "generic")
