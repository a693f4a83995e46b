"""A folder keeps every finished run once, through changes, crashes and damage."""

import errno
import io
import itertools
import json
import os
import shutil
import tracemalloc
from pathlib import Path

import pandas as pd
import pytest
from filelock import FileLock

import fastrl
from fastrl.errors import InputError
from fastrl.simulation import Simulation
from fastrl.storage import writing
from fastrl.storage.folder import read_folder
from fastrl.storage.stored import Stored
from tests.helpers import assert_same, bandits
from tests.storage.helpers import assert_plain_parquet, contents, greedy

MAZE = {"seeds": 2, "episodes": 5, "agent": {"kind": "profit-sharing"}}


def test_running_again_does_nothing(tmp_path, simulated):
    first = fastrl.sweep(bandits(), tmp_path)
    before = contents(tmp_path)
    assert_same(fastrl.sweep(bandits(), tmp_path), first)
    assert sum(simulated) == 6 and contents(tmp_path) == before


def test_more_seeds_and_grid_points_reuse_the_rest(tmp_path, simulated):
    fastrl.sweep(greedy(0.1), tmp_path)
    wider = greedy({"low": 0, "high": 0.3, "points": 4}, seeds=5)
    extended = fastrl.sweep(wider, tmp_path)
    assert sum(simulated) == 20
    assert_same(extended, fastrl.sweep(wider))
    assert_plain_parquet(tmp_path, 20)
    assert set(pd.read_parquet(tmp_path / "runs")["agent"]) == set(extended.runs["agent"])


def test_a_changed_sweep_keeps_the_old_runs_apart(tmp_path, simulated):
    first = fastrl.sweep(greedy(0.1), tmp_path)
    fastrl.sweep(greedy(0.2), tmp_path)
    latest = fastrl.sweep(greedy(0.2, steps=50), tmp_path)
    assert_same(fastrl.load(tmp_path), latest)
    everything = fastrl.load(tmp_path, all=True).runs.drop_duplicates(["environment", "agent"])
    assert everything[["environment", "agent", "epsilon", "total_steps"]].values.tolist() == [
        ["bernoulli", "epsilon-greedy", 0.2, 50],
        ["bernoulli (sweep 2)", "epsilon-greedy", 0.2, 40],
        ["bernoulli (sweep 2)", "epsilon-greedy (sweep 1)", 0.1, 40],
    ]
    assert_same(fastrl.sweep(greedy(0.1), tmp_path), first)
    assert sum(simulated) == 9


def test_other_readers_see_every_column_after_a_change_of_family(tmp_path):
    first = fastrl.sweep(bandits(), tmp_path)
    mazes = MAZE | {"environment": {"kind": "maze", "map": "dyna"}}
    assert_same(fastrl.sweep(mazes, tmp_path), fastrl.sweep(mazes))
    assert_plain_parquet(tmp_path, 8)
    assert {"regret", "ratio", "env_scale"} < set(pd.read_parquet(tmp_path / "runs"))
    assert {"regret", "length"} < set(pd.read_parquet(tmp_path / "curves"))
    assert_same(fastrl.sweep(bandits(), tmp_path), first)


def test_polars_and_duckdb_read_a_changed_sweep(tmp_path):
    polars, duckdb = pytest.importorskip("polars"), pytest.importorskip("duckdb")
    fastrl.sweep(bandits(), tmp_path)
    fastrl.sweep(MAZE | {"environment": {"kind": "maze"}}, tmp_path)
    for table, rows in ("runs", 6 + 2), ("curves", 6 * 40 + 2 * 5):
        shape = rows, len(pd.read_parquet(tmp_path / table).columns)
        assert polars.read_parquet(tmp_path / table).shape == shape
        assert duckdb.read_parquet(str(tmp_path / table / "*.parquet")).shape == shape


def test_an_edited_function_never_reuses_old_numbers(tmp_path):
    def identity(body):
        (tmp_path / "mine.py").write_text(f"def credit(t, reward, n):\n    return {body}\n")
        return fastrl.agents.ProfitSharing.create({"credit": "mine:credit"}, tmp_path).identity()

    assert identity("reward") == identity("reward") != identity("reward / n")


def test_memory_stays_flat_however_much_is_recorded(tmp_path):
    spec = greedy({"low": 0, "high": 1, "points": 400}, steps=200, seeds=100)
    fastrl.sweep(bandits())  # which compiles
    tracemalloc.start()
    try:
        fastrl.sweep(spec, tmp_path, jobs=1)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    all_curves = 400 * 100 * 200 * 3 * 8
    assert peak < all_curves / 2


def test_results_say_so_if_their_folder_is_gone(tmp_path):
    unread, read = (fastrl.sweep(bandits(), tmp_path / "out") for _ in range(2))
    assert len(read.runs) == 6
    shutil.rmtree(tmp_path / "out")
    with pytest.raises(InputError, match="no longer holds"):
        _ = unread.runs
    with pytest.raises(InputError, match="has changed"):
        _ = read.curves


def test_a_folder_of_format_1_loads_and_can_be_extended(tmp_path):
    out = shutil.copytree(Path(__file__).parent / "format-1", tmp_path / "out")
    results = fastrl.load(out)
    assert results.runs[["agent", "seed", "epsilon", "total_steps"]].values.tolist() == [
        ["epsilon-greedy epsilon=0", 0, 0, 10],
        ["epsilon-greedy epsilon=0", 1, 0, 10],
        ["epsilon-greedy epsilon=1", 0, 1, 10],
        ["epsilon-greedy epsilon=1", 1, 1, 10],
    ]
    assert results.runs["regret"].tolist() == [0, 0, 5, 7]
    assert results.curves.query("t == 10")["regret"].sum() == 12
    fastrl.sweep(bandits(), out)
    assert len(fastrl.load(out, all=True).runs) == 4 + 6
    assert not (out / "damaged").exists()


@pytest.mark.parametrize("table", ["runs", "curves"])
def test_a_folder_of_format_1_with_both_families_opens_whole(table):
    here = Path(__file__).parent
    loaded = getattr(fastrl.load(here / "format-1-mixed", all=True), table)
    released = pd.read_csv(here / "format-1-mixed-tables" / f"{table}.csv")
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(loaded.to_csv(index=False))), released)


def test_an_edited_data_file_never_reuses_old_numbers(tmp_path):
    path, out = tmp_path / "hall.txt", tmp_path / "out"
    spec = MAZE | {"environment": {"kind": "maze", "map": path}}
    path.write_text("S.G\n")
    run = fastrl.sweep(spec, out).runs["run"][0]
    environment, agent, seed, horizon = Stored(read_folder(out)).settings(run)
    assert (environment.map, agent.kind, seed, horizon.length) == (path, "profit-sharing", 0, 5)
    path.write_text("S..G\n")
    with pytest.raises(InputError, match="has changed"):
        Stored(read_folder(out)).settings(run)
    assert fastrl.sweep(spec, out).runs["shortest"].tolist() == [3, 3]


def test_loading_never_imports_what_the_folder_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("trap.py").write_text("open('sprung', 'w').close()\ndef f(t, reward, n): return 1.0\n")
    run = fastrl.sweep(MAZE | {"environment": {"kind": "maze", "map": "dyna"}}, "out").runs["run"][
        0
    ]
    path = Path("out/sweeps/000001.json")
    record = json.loads(path.read_text())
    record["agents"][0]["values"]["credit"] = "trap:f"
    path.write_text(json.dumps(record))
    shutil.rmtree("out/ledger")
    with pytest.raises(InputError, match="your own code"):
        Stored(read_folder(Path("out"))).settings(run)
    assert not Path("sprung").exists()


def test_failed_runs_are_recorded_and_tried_again(tmp_path, monkeypatch, simulated):
    advance = Simulation.advance

    def failing_first(simulation):
        finished = advance(simulation)
        finished.errors[0] = "it broke"
        return finished

    with monkeypatch.context() as patch:
        patch.setattr(Simulation, "advance", failing_first)
        broken = fastrl.sweep(bandits(), tmp_path, jobs=1)
    assert broken.runs["error"].dropna().tolist() == ["it broke"]
    assert broken.curves["run"].nunique() == 5
    mended = fastrl.sweep(bandits(), tmp_path)
    assert sum(simulated) == 7
    assert_same(mended, fastrl.sweep(bandits()))
    assert_plain_parquet(tmp_path, 6)


def test_frequent_saves_grow_one_part(tmp_path, monkeypatch, simulated):
    monkeypatch.setattr(writing, "_SAVE_SECONDS", 0)
    spec = bandits(environment={"kind": "bernoulli", "arms": list(range(2, 12))})
    assert len(fastrl.sweep(spec, tmp_path).runs) == 60
    assert len(simulated) >= 10 and len(list(tmp_path.glob("runs/*"))) == 1


class Killed(BaseException):
    pass


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)), Killed()])
@pytest.mark.parametrize("is_damaged", [False, True])
@pytest.mark.slow
def test_a_stop_at_any_write_loses_nothing_stored(tmp_path, monkeypatch, fault, is_damaged):
    """The sweep brings a new column, renames old runs, and saves three times."""
    monkeypatch.setattr(writing, "_SAVE_SECONDS", 0)
    agents = {"kind": "epsilon-greedy", "epsilon": 0.2}, {"kind": "ucb1"}
    spec = bandits(*agents, environment={"kind": "bernoulli", "arms": [2, 3, 4]})
    expected, start = fastrl.sweep(spec), tmp_path / "start"
    old = set(fastrl.sweep(greedy(0.1), start).runs["run"])
    old |= set(fastrl.sweep(spec | {"agent": agents[0], "seeds": 1}, start).runs["run"])
    if is_damaged:
        (start / "curves/000002.parquet").unlink()
        for table in "runs", "curves":
            shutil.copy(start / table / "000001.parquet", start / table / "000007.parquet")
    replace = Path.replace

    def failing(path, target):
        if next(room, None) is None:
            raise fault
        return replace(path, target)

    for writes in itertools.count():
        out, room = shutil.copytree(start, tmp_path / str(writes)), iter(range(writes))
        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", failing)
            try:
                fastrl.sweep(spec, out, jobs=1)
                break
            except (InputError, Killed) as error:
                assert error is fault or "make room and run the sweep again" in str(error)
        stored = fastrl.load(out, all=True)
        assert stored.runs["run"].is_unique and old <= set(stored.runs["run"])
        if not is_damaged:
            assert len(stored.curves) == 40 * len(stored.runs)
            assert sorted(pd.read_parquet(out / "runs")["run"]) == sorted(stored.runs["run"])
        assert_same(fastrl.sweep(spec, out), expected)
        assert_plain_parquet(out, 3 + 18)
    assert writes > 12


def flip(path, share):
    content = bytearray(path.read_bytes())
    content[int(share * (len(content) - 1))] ^= 1
    path.write_bytes(content)


DAMAGE = {
    "emptied": lambda path: path.write_bytes(b""),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-100]),
    "bit in a page": lambda path: flip(path, 0.02),
    "bit in the footer": lambda path: flip(path, 0.95),
}


@pytest.mark.parametrize("table", ["runs", "curves"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_part_is_named_and_only_its_runs_are_redone(
    tmp_path, table, damage, simulated, caplog
):
    fastrl.sweep(bandits(seeds=2), tmp_path)
    fastrl.sweep(bandits(), tmp_path)
    path = tmp_path / table / "000002.parquet"
    DAMAGE[damage](path)
    with pytest.raises(InputError, match=f"{table}.000002.parquet is damaged"):
        _ = fastrl.load(tmp_path).curves
    mended = fastrl.sweep(bandits(), tmp_path)
    assert sum(simulated) == 6 + 2
    assert str(path) in caplog.text and (tmp_path / "damaged" / f"{table}-{path.name}.1").exists()
    assert_same(mended, fastrl.sweep(bandits()))
    assert_plain_parquet(tmp_path, 6)


def test_runs_loads_without_the_curves(tmp_path):
    fastrl.sweep(bandits(), tmp_path)
    shutil.rmtree(tmp_path / "curves")
    assert len(fastrl.load(tmp_path).runs) == 6
    with pytest.raises(InputError, match="is missing"):
        _ = fastrl.load(tmp_path).curves


def test_a_folder_in_use_is_refused(tmp_path):
    with FileLock(tmp_path / ".lock"), pytest.raises(InputError, match="in use"):
        fastrl.sweep(bandits(), tmp_path)
    assert len(fastrl.sweep(bandits(), tmp_path).runs) == 6


def test_a_foreign_folder_is_left_alone(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    with pytest.raises(InputError, match="holds other files"):
        fastrl.sweep(bandits(), tmp_path)
    with pytest.raises(InputError, match="is a file"):
        fastrl.sweep(bandits(), tmp_path / "thesis.tex")
    with pytest.raises(InputError, match="holds no fastrl results"):
        fastrl.load(tmp_path)
    assert contents(tmp_path) == {tmp_path / "thesis.tex": b"mine"}


@pytest.mark.parametrize("name", ["fastrl.json", "sweeps/000001.json"])
def test_a_later_format_is_refused(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text('{"format": 99, "number": 1}')
    for attempt in (lambda: fastrl.load(tmp_path), lambda: fastrl.sweep(bandits(), tmp_path)):
        with pytest.raises(InputError, match="format 99"):
            attempt()


@pytest.mark.parametrize("held", [["runs"], ["curves"], ["runs", "curves"]])
def test_a_reader_on_windows_does_not_stop_the_sweep(tmp_path, monkeypatch, held):
    monkeypatch.setattr(writing, "_SAVE_SECONDS", 0)
    spec = bandits(environment={"kind": "bernoulli", "arms": [2, 3, 4]})
    replace, open_files = Path.replace, [tmp_path / table / "000001.parquet" for table in held]

    def refusing(path, target):
        if target in open_files and target.exists():
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", refusing)
    assert_same(fastrl.sweep(spec, tmp_path, jobs=1), fastrl.sweep(spec))
    assert len(list(tmp_path.glob("runs/*"))) == 2
    assert_plain_parquet(tmp_path, 18)
