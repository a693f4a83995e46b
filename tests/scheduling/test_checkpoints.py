"""Unfinished runs go on from where they were, with the same bits."""

import errno
import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest

import fastrl
from fastrl.scheduling import threads
from fastrl.simulation import Simulation, resuming
from fastrl.simulation.cohort import Cohort
from tests.helpers import assert_same, bandit_file, bandits, wait_until
from tests.scheduling.test_running import LINEAR, MAZES
from tests.storage.helpers import assert_plain_parquet, greedy

ARMS = bandits(steps=1003, record_every=7)
MAZE = MAZES | {"seeds": 70, "environment": {"kind": "maze", "map": "dyna"}}


@contextmanager
def slices_of(work, stop_after=None):
    """Yield a list that gets an item for each slice. Ctrl-C comes during slice ``stop_after``."""
    taken, pools = [], []
    advance, start = Cohort.advance, threads.Threads.work

    def short(cohort):
        cohort.work = work
        taken.append(cohort.unfinished)
        if stop_after and len(taken) >= stop_after and not pools[-1].stopping:
            signal.raise_signal(signal.SIGINT)
            wait_until(lambda: pools[-1].stopping)
        return advance(cohort)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Cohort, "advance", short)
        patch.setattr(threads.Threads, "work", lambda pool: pools.append(pool) or start(pool))
        yield taken


def interrupt(spec, out, work=600, after=4, jobs=1):
    with slices_of(work, after), pytest.raises(KeyboardInterrupt, match="with checkpoints of"):
        fastrl.sweep(spec, out, jobs)
    return sorted(out.glob("checkpoints/*.checkpoint"))


@pytest.fixture
def restored(monkeypatch):
    """The ids of the runs that were taken up again."""
    runs, restore = [], Simulation.restore

    def noting(simulation, ids, stream):
        restore(simulation, ids, stream)
        runs.extend(ids)

    monkeypatch.setattr(Simulation, "restore", noting)
    return runs


@pytest.mark.parametrize("jobs", [(1, 3, 2), (3, 1, 1)])
@pytest.mark.parametrize(
    ("spec", "work"),
    [
        (ARMS, 100),
        (LINEAR | {"steps": 700}, 100),
        (MAZE, 20_000),
        (MAZE | {"episodes": None, "steps": 3000}, 5000),
    ],
)
def test_stops_and_jobs_change_no_bit(tmp_path, spec, work, jobs, restored, caplog):
    expected = fastrl.sweep(spec)
    for count in jobs[:2]:
        assert interrupt(spec, tmp_path, work, jobs=count)
        assert len(fastrl.load(tmp_path).runs) < len(expected.runs)
    assert_same(fastrl.sweep(spec, tmp_path, jobs[2]), expected)
    assert restored and not caplog.text
    assert not (tmp_path / "checkpoints").exists()
    assert_plain_parquet(tmp_path, len(expected.runs))


def test_no_step_is_taken_twice(tmp_path):
    spec = bandits(steps=1000)
    interrupt(spec, tmp_path, work=600, after=4)
    with slices_of(600) as taken:
        fastrl.sweep(spec, tmp_path, jobs=1)
    assert taken == [6] * (10 - 4)


@pytest.mark.slow
def test_a_users_agent_goes_on_too(tmp_path, restored):
    class Sticky(fastrl.BanditAgent):
        def setup(self, arms, features):
            self.totals = np.zeros(arms)

        def select(self, x):
            return self.rng.below(3) if self.rng.uniform() < 0.3 else np.argmax(self.totals)

        def update(self, x, arm, reward):
            self.totals[arm] += reward

    spec = bandits({"kind": Sticky}, steps=1000)
    interrupt(spec, tmp_path)
    assert_same(fastrl.sweep(spec, tmp_path), fastrl.sweep(spec))
    assert len(restored) == 3


def test_a_changed_sweep_takes_its_own_runs_and_leaves_the_others(tmp_path, restored):
    interrupt(ARMS, tmp_path)
    fastrl.sweep(bandits(), tmp_path)
    assert not restored
    for epsilon, seeds, count in (0.3, [2, 7, 0], 2), (0.1, 3, 5), (0.3, 3, 6):
        assert (tmp_path / "checkpoints").exists()
        spec = greedy(epsilon, steps=1003, record_every=7, seeds=seeds)
        assert_same(fastrl.sweep(spec, tmp_path), fastrl.sweep(spec))
        assert len(restored) == count
    assert not (tmp_path / "checkpoints").exists()


def flip(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("harm", "finding"),
    [
        (lambda path, _: flip(path), "damaged"),
        (lambda path, _: path.write_bytes(path.read_bytes()[:50]), "damaged"),
        (lambda path, _: path.unlink(), "missing"),
        (lambda path, _: flip(path.with_name("list.json")), "damaged"),
        (lambda _, patch: patch.setattr(resuming, "_kernel", lambda *_: "new"), "other code"),
    ],
)
def test_an_unfit_checkpoint_is_dropped(tmp_path, monkeypatch, caplog, restored, harm, finding):
    [path] = interrupt(ARMS, tmp_path)
    harm(path, monkeypatch)
    assert_same(fastrl.sweep(ARMS, tmp_path), fastrl.sweep(ARMS))
    assert finding in caplog.text and not restored
    assert not path.parent.exists()


def test_checkpoints_of_stored_runs_are_cleared_and_other_files_are_not(tmp_path, simulated):
    folder = interrupt(ARMS, tmp_path)[0].parent
    left = {path: path.read_bytes() for path in folder.iterdir()}
    (folder / "mine.txt").touch()
    fastrl.sweep(ARMS, tmp_path)
    for path, content in left.items():  # as if killed just after the runs were stored
        path.write_bytes(content)
    simulated.clear()
    assert len(fastrl.sweep(ARMS, tmp_path).runs) == 6 and not simulated
    assert [path.name for path in folder.iterdir()] == ["mine.txt"]


def test_each_checkpoint_replaces_the_last(tmp_path, monkeypatch):
    monkeypatch.setattr(threads, "CHECKPOINT_SECONDS", 0)
    assert len(interrupt(ARMS, tmp_path, after=5)) == 1


def test_a_sweep_goes_on_without_room_for_checkpoints(tmp_path, monkeypatch, caplog):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(threads, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(Simulation, "save", full)
    with slices_of(600):
        assert len(fastrl.sweep(ARMS, tmp_path).runs) == 6
    assert caplog.text.count("Cannot save a checkpoint") == 1
    assert not (tmp_path / "checkpoints").exists()


def test_untouched_zeros_take_no_room_and_are_not_written_back(tmp_path, monkeypatch):
    spec = MAZE | {
        "seeds": 1,
        "episodes": None,
        "steps": 2000,
        "environment": {"kind": "maze", "map": "dyna", "scale": 50},
    }
    [path] = interrupt(spec, tmp_path, work=100)
    assert path.stat().st_size < 10**5
    copy, sizes = np.copyto, []

    def counting(target, source, where):
        sizes.append((where.size, where.sum()))
        copy(target, source, where=where)

    monkeypatch.setattr(np, "copyto", counting)
    assert_same(fastrl.sweep(spec, tmp_path), fastrl.sweep(spec))
    words, written = np.sum(sizes, axis=0)
    assert words > 10**6 and 0 < written < 10**4


HASTY_COMMAND = """
from fastrl import cli
from fastrl.scheduling import threads
threads.CHECKPOINT_SECONDS = 0
cli.main()
"""


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="POSIX signals")
def test_killed_and_terminated_processes_leave_their_work(tmp_path, restored, caplog):
    path, out = bandit_file(tmp_path, steps=12_000_000, seeds=4), tmp_path / "out"
    expected, listing = fastrl.sweep(path), out / "checkpoints"
    for number, jobs in (signal.SIGKILL, 2), (signal.SIGTERM, 1), (signal.SIGKILL, 3):
        seen = set(listing.glob("*.checkpoint"))
        goal = len(seen) + 4
        arguments = map(str, ["sweep", path, "--out", out, "--jobs", jobs])
        with subprocess.Popen([sys.executable, "-c", HASTY_COMMAND, *arguments]) as process:
            wait_until(lambda: seen.update(listing.glob("*.checkpoint")) or len(seen) >= goal)  # noqa: B023
            process.send_signal(number)
    assert_same(fastrl.sweep(path, out), expected)
    assert len(restored) == 8 and not caplog.text and not listing.exists()
