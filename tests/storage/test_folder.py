"""A folder keeps every finished run once, through changes, crashes and damage."""

import errno
import io
import json
import os
import shutil
import tracemalloc
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest
from filelock import FileLock

import fastrl
from fastrl.errors import InputError
from fastrl.simulation import Simulation
from fastrl.storage import files, folder
from fastrl.storage.folder import read_folder
from fastrl.storage.stored import Stored
from tests.helpers import assert_same, bandits

MAZE = {"seeds": 2, "episodes": 5, "agent": {"kind": "profit-sharing"}}


def greedy(epsilon, **top):
    return bandits({"kind": "epsilon-greedy", "epsilon": epsilon}, **top)


def assert_plain_parquet(out, runs):
    """Other readers need one schema in all the parts, and should meet no row twice."""
    for table, key in ("runs", ["run"]), ("curves", ["run", "t"]):
        assert len({pq.read_schema(path) for path in (out / table).iterdir()}) == 1
        frame = pd.read_parquet(out / table)
        assert not frame.duplicated(key).any()
        assert frame["run"].nunique() == runs


def contents(out):
    return {path: path.read_bytes() for path in out.rglob("*.*") if path.is_file()}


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
    monkeypatch.setattr(folder, "_SAVE_SECONDS", 0)
    spec = bandits(environment={"kind": "bernoulli", "arms": list(range(2, 12))})
    assert len(fastrl.sweep(spec, tmp_path).runs) == 60
    assert len(simulated) >= 10 and len(files.part_files(tmp_path, "runs")) == 1


@pytest.mark.parametrize("writes", range(2, 8))
def test_a_full_disk_at_any_write_loses_nothing_stored(tmp_path, monkeypatch, writes):
    monkeypatch.setattr(folder, "_SAVE_SECONDS", 0)
    spec = bandits(environment={"kind": "bernoulli", "arms": [2, 3, 4]})
    replace, room = Path.replace, iter(range(writes))

    def filling(path, target):
        if path.name == ".writing" and next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", filling)
        with pytest.raises(InputError, match=r"No space left.*run the sweep again"):
            fastrl.sweep(spec, tmp_path, jobs=1)
    stored = Stored(read_folder(tmp_path))
    assert len(stored.runs) == 6 * (writes // 2 - 1)
    assert sum(map(len, stored.curves())) == 40 * len(stored.runs)
    assert_same(fastrl.sweep(spec, tmp_path), fastrl.sweep(spec))
    assert_plain_parquet(tmp_path, 18)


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
    assert str(path) in caplog.text and len(list((tmp_path / "damaged").iterdir())) == 2
    assert_same(mended, fastrl.sweep(bandits()))
    assert_plain_parquet(tmp_path, 6)


def test_a_damaged_record_costs_no_runs_of_the_sweep(tmp_path, simulated):
    fastrl.sweep(bandits(), tmp_path)
    (tmp_path / "sweeps" / "000001.json").write_text("{")
    with pytest.raises(InputError, match=r"000001.json is damaged"):
        fastrl.load(tmp_path)
    assert len(fastrl.sweep(greedy(0.1), tmp_path).runs) == 3
    assert sum(simulated) == 6
    assert len(pd.read_parquet(tmp_path / "damaged" / "runs-000001.parquet.1")) == 6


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


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "fastrl.json").write_text('{"format": 99}')
    for attempt in (lambda: fastrl.load(tmp_path), lambda: fastrl.sweep(bandits(), tmp_path)):
        with pytest.raises(InputError, match="format 99"):
            attempt()


@pytest.mark.parametrize("held", [["runs"], ["curves"], ["runs", "curves"]])
def test_a_reader_on_windows_does_not_stop_the_sweep(tmp_path, monkeypatch, held):
    monkeypatch.setattr(folder, "_SAVE_SECONDS", 0)
    spec = bandits(environment={"kind": "bernoulli", "arms": [2, 3, 4]})
    replace, open_files = Path.replace, [tmp_path / table / "000001.parquet" for table in held]

    def refusing(path, target):
        if target in open_files and target.exists():
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", refusing)
    assert_same(fastrl.sweep(spec, tmp_path, jobs=1), fastrl.sweep(spec))
    assert len(files.part_files(tmp_path, "runs")) == 2
    assert_plain_parquet(tmp_path, 18)
