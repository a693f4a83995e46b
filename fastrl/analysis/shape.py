"""The shape of a sweep: which parameters it varies."""

import itertools

import numpy as np
import pandas as pd

from . import measures
from .measures import SETTING

_NOT_PARAMETERS = {"run", "seed", "error", "agent_kind", "env_kind", *SETTING}
_SMALLEST_SAMPLE = 8


def parameters(runs: pd.DataFrame) -> list[str]:
    others = _NOT_PARAMETERS.union(measures.result_columns(runs))
    return [name for name in runs.columns if name not in others]


def varying(table: pd.DataFrame, names: list[str]) -> list[str]:
    """Those of the columns that take more than one value."""
    return [name for name in names if name in table and table[name].nunique() > 1]


def swept(settings: pd.DataFrame, names: list[str]) -> list[tuple[str, ...]]:
    """The parameters, alone or in pairs, that some block varies enough for a figure; most first."""
    found: dict[tuple[str, ...], int] = {}
    sizeable = settings.groupby("block")["block"].transform("size") > 2
    for _, block in settings[sizeable].groupby("block", sort=False):
        counts = {name: block[name].nunique() for name in varying(block, names)}
        # A few settings that differ in several ways at once show no one parameter's effect.
        if len(counts) > 1 and len(block) == min(counts.values()) < _SMALLEST_SAMPLE:
            continue
        found |= {(name,): count for name, count in counts.items() if count > 2}
        for x, y in itertools.combinations(counts, 2):
            points = len(block[[x, y]].dropna().drop_duplicates())
            crossed = points > max(counts[x], counts[y])
            if min(counts[x], counts[y]) > 2 and (crossed or points >= _SMALLEST_SAMPLE):
                found[x, y] = points
    return sorted(found, key=lambda axes: (-found[axes], -len(axes)))


def leading(settings: pd.DataFrame, least: int, most: int) -> pd.DataFrame:
    """Each block's best setting, so that baselines show, and the next best up to ``least``."""
    ranked = settings.sort_values("rank", kind="stable")
    first = ~ranked["block"].duplicated().to_numpy()
    order = np.argsort(~first, kind="stable")
    return ranked.iloc[np.sort(order[: min(max(least, first.sum()), most)])]


def sample(table: pd.DataFrame, most: int) -> pd.DataFrame:
    """At most ``most`` evenly spaced rows, with the last, and the first if there is room."""
    positions = np.linspace(len(table) - 1, 0, min(len(table), most)).round().astype(int)
    return table.iloc[positions[::-1]]


def with_parameters(
    summary: pd.DataFrame, runs: pd.DataFrame, names: list[str] | None = None
) -> pd.DataFrame:
    """Add parameters, by default those that vary, to a table with a row per setting."""
    settings = runs[~runs.duplicated(SETTING)]
    if names is None:
        known = parameters(runs)
        names = varying(settings, known)
        # One number and one word are two values, though each has a column to itself.
        for pair in ([name, f"{name}_rule"] for name in known if f"{name}_rule" in known):
            if settings[pair].notna().any().all():
                names += pair
        names = [name for name in known if name in names]
    added = [name for name in names if name not in summary]
    return summary.merge(settings[[*SETTING, *added]], on=SETTING, how="left")
