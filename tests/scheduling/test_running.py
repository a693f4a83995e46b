"""A run's numbers depend on its settings and seed alone."""

import os
import threading

import numpy as np
import pandas as pd
import pytest
from numba.core.errors import TypingError

import fastrl
from fastrl import agents, envs
from fastrl.errors import InputError
from fastrl.planning import plan
from fastrl.scheduling import pending
from fastrl.scheduling.execution import count_workers
from fastrl.simulation import Simulation
from fastrl.simulation.bandit import BanditCohort
from tests.helpers import ARMS, assert_same, bandit_file, bandits, ordered, start_command

MAZES = {
    "seeds": 5,
    "episodes": 30,
    "environment": {"kind": "maze", "map": "dyna", "scale": [1, 2]},
    "agent": {"kind": "profit-sharing", "ratio": [0.25, 0.5]},
}
LINEAR = bandits(
    {"kind": "lin-srs", "aleph": [0.55, 0.6]},
    environment={"kind": "linear", "arms": 3, "features": 8},
)


@pytest.mark.parametrize("spec", [bandits(seeds=50), MAZES, LINEAR])
def test_jobs_storage_and_numpys_seed_change_nothing(spec, tmp_path):
    alone = fastrl.sweep(spec, jobs=1)
    np.random.seed(1)  # noqa: NPY002
    assert_same(alone, fastrl.sweep(spec, tmp_path, jobs=3))
    assert_same(alone, fastrl.load(tmp_path))


def test_the_order_and_company_of_runs_change_nothing():
    crowd = fastrl.sweep(bandits({"kind": "ucb1"}, *bandits()["agent"], seeds=12))
    few = fastrl.sweep(bandits({"kind": "epsilon-greedy", "epsilon": 0.3}, seeds=[11, 2]))
    assert few.runs["seed"].tolist() == [11, 2]
    columns = ["run", "t", "regret", "reward"]
    same_runs = crowd.curves[crowd.curves["run"].isin(few.runs["run"])]
    pd.testing.assert_frame_equal(ordered(few.curves)[columns], ordered(same_runs)[columns])


def test_a_longer_horizon_extends_the_same_curves():
    short, long = (fastrl.sweep(bandits(steps=n, record_every=10)).curves for n in (40, 80))
    both = short.merge(long, on=["agent", "seed", "t"])
    assert len(both) == len(short) == 24
    assert both["regret_x"].equals(both["regret_y"]) and both["reward_x"].equals(both["reward_y"])


def test_nothing_in_runs_but_the_id_depends_on_record_every():
    often, seldom = (fastrl.sweep(bandits(record_every=n)).runs for n in (1, 17))
    pd.testing.assert_frame_equal(
        *(r.drop(columns="run") for r in (often, seldom)), check_exact=True
    )
    assert not set(often["run"]) & set(seldom["run"])


def test_different_seeds_give_different_runs():
    seeds = [0, 1, 2**32, 2**63 - 1]
    results = fastrl.sweep(bandits({"kind": "epsilon-greedy"}, seeds=seeds, steps=200))
    assert results.runs["seed"].tolist() == seeds
    assert results.curves.groupby("seed")["reward"].agg(tuple).nunique() == 4


def test_runs_has_a_typed_column_for_each_parameter():
    runs = fastrl.sweep(bandits({"kind": "rs", "aleph": [0.5, "oracle"]}, {"kind": "ucb1"})).runs
    assert list(runs)[:6] == ["run", "seed", "agent", "environment", "agent_kind", "env_kind"]
    assert list(runs["agent"].cat.categories) == ["rs aleph=0.5", "rs aleph=oracle", "ucb1"]
    first = runs[runs["seed"] == 0]
    assert first["aleph"].fillna(-1).tolist() == [0.5, -1, -1]
    assert first["aleph_rule"].fillna("").tolist() == ["", "oracle", ""]
    assert runs["total_steps"].tolist() == [40] * 9 and runs["total_steps"].dtype == np.int64
    assert runs["error"].isna().all()


def test_identical_settings_all_appear_but_are_simulated_once(simulated):
    twins = [{"kind": "epsilon-greedy", "name": name} for name in "abc"]
    results = fastrl.sweep(bandits(*twins, environment=[ARMS | {"name": n} for n in "xy"]))
    assert sum(simulated) == 3
    assert len(results.runs) == results.runs["run"].nunique() == 18
    assert len(results.curves) == 18 * 40
    assert (results.runs.groupby("seed")["regret"].nunique() == 1).all()


def test_typed_objects_give_what_the_file_gives():
    mazes = [envs.Maze("dyna", scale=scale) for scale in (1, 2)]
    learners = [agents.ProfitSharing(ratio=ratio) for ratio in (0.25, 0.5)]
    assert_same(fastrl.run(mazes, learners, episodes=30, seeds=5), fastrl.sweep(MAZES))
    named = fastrl.run(mazes[0], {"mine": learners[0]}, episodes=3, seeds=1)
    assert named.runs["agent"].tolist() == ["mine"]


def test_without_a_folder_nothing_is_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len(fastrl.sweep(bandits()).runs) == 6
    assert not list(tmp_path.iterdir())


def test_problems_that_are_not_kept_are_loaded_again(monkeypatch):
    expected = fastrl.sweep(MAZES)
    monkeypatch.setattr(plan, "_KEPT_BYTES", 0)
    assert_same(fastrl.sweep(MAZES), expected)


def test_many_cheap_runs_share_few_jobs_of_bounded_size(simulated, monkeypatch):
    monkeypatch.setattr(pending, "CHUNK_SECONDS", 1e9)
    runs = fastrl.sweep(bandits(seeds=70_000, steps=4), jobs=1).runs
    assert runs["run"].nunique() == sum(simulated) == 140_000
    assert len(simulated) < 20 and max(simulated) <= 2**16


def test_an_idle_worker_takes_over_part_of_a_long_job(monkeypatch):
    spec = bandits({"kind": "epsilon-greedy"}, steps=5_000_000, seeds=8)
    expected = fastrl.sweep(spec, jobs=1)
    chunks, advance, workers = pending.PendingRuns.chunks, Simulation.advance, set()
    monkeypatch.setattr(
        pending.PendingRuns, "chunks", lambda self, _: chunks(self, 1)
    )  # one chunk of 8
    monkeypatch.setattr(
        Simulation, "advance", lambda self: workers.add(threading.get_ident()) or advance(self)
    )
    assert_same(fastrl.sweep(spec, jobs=2), expected)
    assert len(workers) == 2


def test_a_fault_in_a_worker_reaches_the_caller(monkeypatch):
    monkeypatch.setattr(Simulation, "advance", lambda self: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        fastrl.sweep(bandits(), jobs=2)


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="no processor affinity")
def test_one_allowed_core_means_one_worker():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert count_workers(None) == 1
    finally:
        os.sched_setaffinity(0, allowed)


def test_jobs_must_be_positive():
    with pytest.raises(InputError, match="jobs"):
        fastrl.sweep(bandits(), jobs=0)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_built_in_kernel_that_does_not_compile_ends_the_sweep(monkeypatch, tmp_path, jobs):
    def fail(layout):
        raise TypingError("another Numba")

    monkeypatch.setattr(BanditCohort, "kernel", staticmethod(fail))
    with pytest.raises(TypingError, match="another Numba"):
        fastrl.sweep(bandits({"kind": ["ucb1", "uniform"]}), tmp_path, jobs=jobs)
    assert fastrl.load(tmp_path).runs.empty


def test_two_jobs_end_where_joblib_may_not_use_processes(tmp_path):
    path, environment = bandit_file(tmp_path, 40, 3), os.environ | {"JOBLIB_MULTIPROCESSING": "0"}
    arguments = "sweep", path, "--jobs", 2, "--no-figures"
    with start_command(*arguments, cwd=tmp_path, env=environment) as process:
        try:
            process.communicate(timeout=120)
        finally:
            process.kill()
    assert (process.returncode, len(fastrl.load(tmp_path / "results/arms").runs)) == (0, 6)
