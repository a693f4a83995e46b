"""Looking into a folder as other programs do."""

import pandas as pd
import pyarrow.parquet as pq

from tests.helpers import bandits


def greedy(epsilon, **top):
    return bandits({"kind": "epsilon-greedy", "epsilon": epsilon}, **top)


def assert_plain_parquet(out, runs, with_curves=None):
    """Other readers need one schema in all the parts, and should meet no row twice."""
    counts = runs, runs if with_curves is None else with_curves
    for table, key, count in zip(("runs", "curves"), (["run"], ["run", "t"]), counts, strict=True):
        parts = list((out / table).glob("[!.]*.parquet"))
        assert len({pq.read_schema(path).remove_metadata() for path in parts}) == 1
        frame = pd.read_parquet(parts)
        assert not frame.duplicated(key).any()
        assert frame["run"].nunique() == count


def contents(out):
    return {path: path.read_bytes() for path in out.rglob("*.*") if path.is_file()}
