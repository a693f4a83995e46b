"""Real processes, stopped by real signals."""

import os
import random
import signal
import subprocess
import sys
import time

import pytest

import fastrl
from fastrl.storage.folder import Folder
from tests.helpers import assert_same, bandit_file, start_command, stored_runs, wait_until

pytestmark = pytest.mark.skipif(os.name != "posix", reason="POSIX signals")

# The first maze takes a moment, and the second takes 1e10 steps.
QUICK_THEN_ENDLESS = """
seeds = 2
episodes = 5_000_000
[environment]
kind = "maze"
map = ["S.G", "dyna"]
[[agent]]
kind = "profit-sharing"
selection = "uniform"
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_long_runs_and_keeps_finished_ones(tmp_path, number):
    path, out = tmp_path / "long.toml", tmp_path / "out"
    path.write_text(QUICK_THEN_ENDLESS)
    with start_command("sweep", path, "--out", out, start_new_session=True) as process:
        try:
            wait_until(lambda: stored_runs(out) == 2)
            process.send_signal(number)
            _, err = process.communicate(timeout=10)
        finally:
            process.kill()
    assert process.returncode == 130
    assert "again to go on" in err and "Traceback" not in err and "Warning" not in err
    assert stored_runs(out) == 2
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)


def test_ctrl_c_in_python_stores_finished_runs_and_restores_the_handler(tmp_path, monkeypatch):
    add = Folder.add
    monkeypatch.setattr(
        Folder, "add", lambda *args: add(*args) or signal.raise_signal(signal.SIGINT)
    )
    path = tmp_path / "long.toml"
    path.write_text(QUICK_THEN_ENDLESS)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt, match="again to go on"):
        fastrl.sweep(path, tmp_path / "out", jobs=1)
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    assert stored_runs(tmp_path / "out") >= 1


# The command, saving so often that a kill is likely to land inside a write.
HASTY_COMMAND = """
from fastrl import cli
from fastrl.scheduling import pending
from fastrl.storage import writing
writing._SAVE_SECONDS = pending.CHUNK_SECONDS = 0.005
cli.main()
"""


@pytest.mark.slow
def test_a_sweep_killed_at_random_moments_gives_the_same_bits(tmp_path):
    path, out = bandit_file(tmp_path, steps=20_000, seeds=1000), tmp_path / "out"
    expected = fastrl.sweep(path)
    moments = random.Random(0)
    for _ in range(3):
        before = stored_runs(out)
        command = [sys.executable, "-c", HASTY_COMMAND, "sweep", path, "--out", out, "--jobs", "2"]
        with subprocess.Popen(command) as process:
            wait_until(lambda: stored_runs(out) > before or process.poll() is not None)  # noqa: B023
            time.sleep(moments.uniform(0, 0.05))
            process.kill()
        assert process.returncode == -signal.SIGKILL
    assert_same(fastrl.sweep(path, out), expected)
