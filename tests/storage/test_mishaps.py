"""Whichever file is deleted, copied or saved again, no run vanishes unsaid or counts twice."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

import fastrl
from fastrl.errors import InputError
from tests.helpers import assert_same, bandits, ordered
from tests.storage.helpers import assert_plain_parquet, contents, greedy

HERE = Path(__file__).parent
# A part each, of 2, 3 and 4 runs. The latest sweep also uses the second part.
SWEEPS = greedy(0.1, seeds=2), greedy(0.2), greedy(0.2, seeds=7)
NUMBERED = "runs/{}.parquet", "curves/{}.parquet", "sweeps/{}.json", "ledger/{}.json.gz"
FILES = ["fastrl.json", "ledger/catalog.json", "ledger/parts.json"]
FILES += [name.format(f"00000{number}") for name in NUMBERED for number in (1, 2, 3)]
ANOTHER = bandits({"kind": "ucb1"}, seeds=1)  # which brings a column


def copy_as(pattern):
    def copy(path):
        stem, ending = path.name.split(".", 1)
        shutil.copy(path, path.with_name(f"{pattern.format(stem)}.{ending}"))

    return copy


def save_again(with_table, with_text):
    def save(path):
        if path.suffix == ".parquet":
            with_table(path)
        else:
            path.write_bytes(with_text(path.read_text("utf-8", "replace")))

    return save


def as_javascript_would(text):
    """Every number becomes a float."""
    if text[0] not in "[{":
        return text.encode()
    return json.dumps(json.loads(text, parse_int=lambda digits: int(float(digits)))).encode()


def sort_and_add_a_column(path):
    frame = pd.read_parquet(path).assign(mine=1)
    frame.sort_values("run").to_parquet(path, compression="zstd")


def edit_a_number(path):
    frame = pd.read_parquet(path)
    frame.loc[0, "regret"] += 1
    frame.to_parquet(path)


HARMLESS = {
    "copied as (1)": copy_as("{} (1)"),
    "copied as Copy": copy_as("{} - Copy"),
    "copied as Copy of": copy_as("Copy of {}"),
    "copied as the next": copy_as("000004"),
    "copied as a later one": copy_as("000009"),
    "saved by pandas or Notepad": save_again(
        lambda path: pd.read_parquet(path).to_parquet(path),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    ),
    "saved by Arrow or as UTF-16": save_again(
        lambda path: pq.write_table(pq.ParquetFile(path).read(), path),
        lambda text: text.encode("utf-16"),
    ),
    "rearranged": save_again(sort_and_add_a_column, as_javascript_would),
}
DESTRUCTIVE = {
    "deleted": Path.unlink,
    "emptied": lambda path: path.write_bytes(b""),
    "edited": save_again(edit_a_number, lambda text: text.replace("0.2", "0.3").encode()),
    "copied over": lambda path: shutil.copy(
        min(other for other in path.parent.glob("[!.]*.*") if other != path), path
    ),
}
CASES = [(name, mishap) for name in FILES for mishap in HARMLESS | DESTRUCTIVE]
CASES.remove(("fastrl.json", "copied over"))  # It has no neighbour.


@pytest.fixture(scope="module")
def intact(tmp_path_factory):
    out = tmp_path_factory.mktemp("intact")
    for spec in SWEEPS:
        fastrl.sweep(spec, out)
    return out


@pytest.fixture
def out(intact, tmp_path):
    return shutil.copytree(intact, tmp_path / "out")


def assert_holds(out, intact, runs):
    """Each of ``runs`` is there once, with its numbers, and other readers agree."""
    found = fastrl.load(out, all=True).runs.query("agent_kind != 'ucb1'").set_index("run")
    expected = fastrl.load(intact, all=True).runs.set_index("run").loc[sorted(runs)]
    numbers = expected.select_dtypes("number").columns
    pd.testing.assert_frame_equal(found.sort_index()[numbers], expected[numbers], check_exact=True)


def test_every_file_is_tried(intact):
    found = {path.relative_to(intact).as_posix() for path in contents(intact)}
    assert found - {".lock"} == set(FILES)


@pytest.mark.parametrize("next_sweep", [SWEEPS[-1], ANOTHER], ids=["the same", "another"])
@pytest.mark.parametrize(("name", "mishap"), CASES)
def test_any_mishap_to_any_file(intact, out, name, mishap, next_sweep, simulated, caplog):
    path, table = out / name, name.split("/")[0]
    is_lost = mishap in DESTRUCTIVE and table in ("runs", "curves")
    held = set(pd.read_parquet(path)["run"]) if is_lost else set()
    lost = f"{'the curves of ' * (table == 'curves')}{len(held)} runs"
    every = set(pd.read_parquet(out / "runs")["run"])
    (HARMLESS | DESTRUCTIVE)[mishap](path)

    before = contents(out)
    for everything in False, True:
        expected, loaded = (fastrl.load(place, all=everything) for place in (intact, out))
        if held.isdisjoint(expected.runs["run"]):
            assert_same(loaded, expected)
        else:
            with pytest.raises(InputError, match=f"{table}.{path.name} is .*, and with it {lost}"):
                _ = loaded.curves
        if table != "runs":
            pd.testing.assert_frame_equal(loaded.runs, expected.runs)
    assert contents(out) == before

    fastrl.sweep(next_sweep, out)
    if next_sweep is ANOTHER:
        assert not is_lost or f"and with it {lost}" in caplog.text
        kept = every - held if table == "runs" else every
        assert_holds(out, intact, kept)
        assert_plain_parquet(out, len(kept) + 1, len(every - held) + 1)
    for spec in SWEEPS:
        fastrl.sweep(spec, out)
    assert sum(simulated) == len(held) + (next_sweep is ANOTHER)
    assert not is_lost or f"and with it {lost}" in caplog.text
    assert_holds(out, intact, every)
    assert_plain_parquet(out, len(every) + (next_sweep is ANOTHER))
    assert_same(fastrl.load(out), fastrl.load(intact))


MIXED = HERE / "format-1-mixed"


@pytest.mark.parametrize("mishap", [*HARMLESS, "deleted"])
@pytest.mark.parametrize("name", sorted(str(path.relative_to(MIXED)) for path in contents(MIXED)))
def test_a_mishap_to_a_folder_of_format_1(tmp_path, name, mishap, caplog):
    """It has no spares and no ledger, so a loss may only be told."""
    out = shutil.copytree(MIXED, tmp_path / "out")
    path, table = out / name, Path(name).parent.name
    every = pd.read_parquet(out / "runs")
    (HARMLESS | DESTRUCTIVE)[mishap](path)
    if table and (mishap == "deleted" or (table, mishap) == ("sweeps", "rearranged")):
        part = pd.read_parquet(MIXED / "runs" / f"{path.stem}.parquet")
        count = len(part) if table == "sweeps" else part["error"].isna().sum()
        try:
            _ = fastrl.load(out, all=True).curves
            told = caplog.text
        except InputError as error:
            told = str(error)
        assert f" {count} runs" in told
        every = every[~every["run"].isin(part["run"])] if table == "runs" else every
    else:
        expected, loaded = (fastrl.load(place, all=True) for place in (MIXED, out))
        assert sorted(loaded.runs["run"]) == sorted(expected.runs["run"])
        pd.testing.assert_frame_equal(
            *(ordered(r.curves)[["run", "t", "regret", "length"]] for r in (loaded, expected))
        )
    added = fastrl.sweep(ANOTHER, out).runs["run"]
    assert sorted(pd.read_parquet(out / "runs")["run"]) == sorted([*every["run"], *added])


def test_litter_is_ignored(intact, out, tmp_path, simulated, caplog):
    new = tmp_path / "new"
    new.mkdir()
    for place in new, out, *filter(Path.is_dir, out.iterdir()):
        for name in "desktop.ini", "Thumbs.db", ".DS_Store", "._000001.parquet", "._000001.json":
            (place / name).write_text("x")
    before = contents(out)
    assert_same(fastrl.load(out, all=True), fastrl.load(intact, all=True))
    fastrl.sweep(SWEEPS[-1], out)
    assert contents(out) == before and not simulated and not caplog.text
    assert len(fastrl.sweep(ANOTHER, new).runs) == 1


@pytest.mark.parametrize("table", ["runs", "curves"])
def test_a_copy_stands_in_for_a_lost_original(intact, out, table, simulated):
    (out / table / "000002.parquet").rename(out / table / "000002 (1).parquet")
    assert_same(fastrl.sweep(SWEEPS[-1], out), fastrl.load(intact))
    assert not simulated


def test_a_conflicted_copy_gives_the_runs_that_only_it_has(out, tmp_path, simulated):
    elsewhere = fastrl.sweep(greedy(0.1, seeds=5), tmp_path / "elsewhere")
    for table in "runs", "curves":
        shutil.copy(elsewhere.folder / table / "000001.parquet", out / table / "000001 (B).parquet")
    assert_same(fastrl.sweep(greedy(0.1, seeds=5), out), elsewhere)
    assert sum(simulated) == 5
    assert_plain_parquet(out, 9 + 3)


def test_runs_outlive_both_copies_of_their_manifest(intact, out, simulated):
    for name in "sweeps/000001.json", "ledger/000001.json.gz":
        (out / name).unlink()
    fastrl.sweep(SWEEPS[-1], out)
    with pytest.raises(InputError, match="the manifest of 2 runs"):
        _ = fastrl.load(out, all=True).runs
    fastrl.sweep(SWEEPS[0], out)
    assert_holds(out, intact, pd.read_parquet(intact / "runs")["run"])
    assert not simulated


def test_a_loss_counts_the_runs_of_every_file(out):
    shutil.rmtree(out / "runs")
    with pytest.raises(InputError, match="with it 9 runs, counting 2 more files"):
        _ = fastrl.load(out, all=True).runs
