"""A call reads and writes the same number of files however many sweeps came before it."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import fastrl
from tests.helpers import ARMS, assert_same, bandits
from tests.storage.helpers import assert_plain_parquet, greedy

LOOPS = {
    "settings": lambda i: greedy(i / 100),
    "settings beside a baseline": lambda i: greedy([1, i / 100]),
    "seeds": lambda i: greedy(0.1, seeds=[3 * i, 3 * i + 1, 3 * i + 2]),
    "environments": lambda i: greedy(0.1, environment={"kind": "bernoulli", "arms": 2 + i}),
}


@pytest.fixture
def opened(monkeypatch):
    paths, open_path = [], Path.open

    def recording(path, *arguments, **options):
        paths.append(path)
        return open_path(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", recording)
    return paths


def assert_names_agree(out):
    columns = ["run", "agent", "environment"]
    loaded, plain = fastrl.load(out, all=True).runs, pd.read_parquet(out / "runs")
    assert sorted(loaded[columns].to_numpy().tolist()) == sorted(plain[columns].to_numpy().tolist())


@pytest.mark.parametrize("loop", LOOPS)
def test_a_call_opens_no_more_files_as_sweeps_accumulate(tmp_path, loop, opened):
    counts = []
    for i in range(20):
        opened.clear()
        results = fastrl.sweep(LOOPS[loop](i), tmp_path)
        assert len(results.curves) == 40 * results.info.planned
        assert len(fastrl.load(tmp_path).runs) == results.info.planned
        counts.append(sum(path.is_relative_to(tmp_path) for path in opened))
    assert counts[-1] == counts[3] > 0
    assert_plain_parquet(tmp_path, 19 * 3 + results.info.planned)
    assert_names_agree(tmp_path)


def test_the_parts_left_unread_are_those_that_need_no_change(tmp_path, simulated):
    """Settings come back, swap names and bring columns. A folder without a ledger reads it all."""
    quick, thorough, other = tmp_path / "quick", tmp_path / "thorough", ARMS | {"means": [0.1, 0.9]}
    specs = [greedy(0.1), greedy(0.2), greedy([0.1, 0.3]), greedy(0.3, environment=other)]
    specs += [bandits({"kind": "ucb1"}), greedy(0.2, seeds=4), greedy(0.1, environment=other)]
    for spec in specs + specs[::-2]:
        shutil.rmtree(thorough / "ledger", ignore_errors=True)
        assert_same(fastrl.sweep(spec, quick), fastrl.sweep(spec, thorough))
        for table, key in ("runs", "run"), ("curves", ["run", "t"]):
            frames = (pd.read_parquet(out / table) for out in (quick, thorough))
            pd.testing.assert_frame_equal(*(f.sort_values(key, ignore_index=True) for f in frames))
        assert_names_agree(quick)
    assert sum(simulated) == 2 * 19
