"""fastrl sweep and fastrl list."""

from dataclasses import replace
from pathlib import Path

import pytest

import fastrl
from fastrl import presets
from fastrl.cli import main
from fastrl.cli.listing import parameter_tables
from fastrl.planning import spec
from fastrl.registry import built_in
from fastrl.settings import Agent, Environment
from fastrl.simulation import Simulation
from tests.helpers import bandit_file


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    bandit_file(tmp_path, steps=40, seeds=3)

    def run(line):
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        return stop.value.code, *capsys.readouterr()

    return run


def test_results_go_to_standard_output_and_progress_to_standard_error(command):
    status, out, err = command("sweep arms.toml --seeds 4 --set steps=20")
    assert status == 0
    assert "epsilon=0.3" in out and "8/8 runs" in err and "8/8" not in out
    assert fastrl.load("results/arms").runs["total_steps"].tolist() == [20] * 8
    figures = list(Path("results/arms/figures").iterdir())
    assert figures and all(str(path) in out for path in figures)


def test_several_sweeps_get_a_folder_each(command):
    Path("more.toml").write_text(Path("arms.toml").read_text())
    assert command("sweep arms.toml more.toml --out all --no-figures")[0] == 0
    assert sorted(path.name for path in Path("all").iterdir()) == ["arms", "more"]
    assert not Path("all/arms/figures").exists()


def test_bad_input_in_any_sweep_stops_all_before_they_start(command):
    Path("bad.toml").write_text(Path("arms.toml").read_text().replace("epsilon =", "epsilom ="))
    status, out, err = command("sweep arms.toml bad.toml")
    assert (status, out) == (2, "")
    assert "bad.toml" in err and "did you mean 'epsilon'" in err
    assert not Path("results").exists()


def test_failed_runs_give_status_1(command, monkeypatch):
    advance = Simulation.advance

    def failing(simulation):
        finished = advance(simulation)
        return replace(finished, errors=["it broke"] * len(finished.errors))

    monkeypatch.setattr(Simulation, "advance", failing)
    status, _, err = command("sweep arms.toml")
    assert status == 1 and "6 of 6 runs failed" in err and "it broke" in err


def test_a_dry_run_counts_what_is_left_and_writes_nothing(command):
    status, out, _ = command("sweep arms.toml --dry-run --set steps=10_000_000_000")
    assert status == 0 and not Path("results").exists()
    assert "6 runs" in out and "time:  about" in out and "disk:  up to about 29.2 kB" in out
    command("sweep arms.toml --no-figures")
    assert "to do: 4 (6 already in" in command("sweep arms.toml --dry-run --seeds 5")[1]
    assert len(fastrl.load("results/arms").runs) == 6


def test_no_arguments_run_both_papers(command, monkeypatch):
    small = bandit_file(Path.cwd(), steps=40, seeds=30).read_text()
    stand_ins = {name: Path(f"{name}.toml") for name in presets.files()}
    for path in stand_ins.values():
        path.write_text(small)
    monkeypatch.setattr(presets, "files", lambda: stand_ins)
    status, out, _ = command("sweep --no-figures")
    assert status == 0 and "fastrl sweep linsrs" in out
    assert len(fastrl.load("results/profit-sharing").runs) == 2 * 30
    assert len(fastrl.load("results/linsrs").runs) == 2 * 10


def test_list_shows_every_preset_kind_and_parameter(command):
    status, out, _ = command("list")
    assert status == 0 and "linsrs-noise-free" in out and "ratio = 0.5" in out
    tables = parameter_tables()
    for kind, cls in (built_in(Agent) | built_in(Environment)).items():
        section = tables.split(f"### `{kind}`")[1].split("###")[0]
        assert kind in out and all(f"| `{name}` |" in section for name in cls.parameters())


def test_list_prints_a_preset_that_can_be_run_as_a_file(command):
    Path("mine.toml").write_text(command("list linsrs")[1])
    assert spec.read_spec("mine.toml").agents == spec.read_spec("linsrs").agents
    assert command("list linsr")[0] == 2


def test_version(command):
    assert command("--version") == (0, f"fastrl {fastrl.__version__}\n", "")


def test_a_dry_run_does_not_rely_on_windows_coarse_cpu_clock(command, monkeypatch):
    monkeypatch.setattr("time.thread_time", lambda: 0.0)
    assert "days" not in command("sweep arms.toml --dry-run")[1]
