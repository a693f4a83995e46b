"""The shape of a sweep: which parameters it varies."""

import itertools

import numpy as np
import pandas as pd

from ..errors import InputError, suggestion
from ..storage.schema import Schema
from .measures import SETTING

_SMALLEST_SAMPLE = 8


def blocks(settings: pd.DataFrame, schema: Schema) -> "pd.Series[str]":
    """The name of each setting's block."""
    names = {name: agent.block for name, agent in schema.agents.items()}
    return settings["agent"].astype(str).map(names).astype(str)


def algorithms(settings: pd.DataFrame, schema: Schema) -> "pd.Series[str]":
    """`blocks`, with the kind added where several kinds were given one name."""
    kinds: dict[str, set[str]] = {}
    for agent in schema.agents.values():
        kinds.setdefault(agent.block, set()).add(agent.kind)
    names = {
        name: agent.block + f" {agent.kind}" * (len(kinds[agent.block]) > 1)
        for name, agent in schema.agents.items()
    }
    return settings["agent"].astype(str).map(names).astype(str)


def is_baseline(settings: pd.DataFrame, schema: Schema, name: str) -> "pd.Series[bool]":
    """The settings with this name, or those of a block that has one in each environment."""
    found = settings["agent"] == name
    if not found.any():
        found = blocks(settings, schema) == name
    if not found.any() or settings.loc[found, "environment"].duplicated().any():
        hint = suggestion(name, settings["agent"].unique())
        raise InputError(f"baseline: there is no setting {name!r}; {hint}")
    return found


def varying(table: pd.DataFrame, names: list[str]) -> list[str]:
    """Those of the columns that take more than one value."""
    return [name for name in names if name in table and table[name].nunique() > 1]


def swept(settings: pd.DataFrame, schema: Schema, names: list[str]) -> list[tuple[str, ...]]:
    """The axes among ``names``, alone or in pairs, with enough values for a figure; most first."""
    found: dict[tuple[str, ...], int] = {}
    settings = settings[settings.groupby("block")["block"].transform("size") > 2]
    axes = {(axis.parameter, axis.block) for axis in schema.axes}
    # What differs from one block or file to the next was not swept, and nor was what is tuned.
    sources = {
        name: repr((environment.block, environment.columns.get("path")))
        for name, environment in schema.environments.items()
    }
    for _, block in settings.groupby("block", sort=False):
        title = schema.agents[block["agent"].iloc[0]].block
        counts = {}
        for name in names:
            if axes & {(name, title), (name, None)}:
                within = block["environment"].astype(str)
                within = within.map(sources) if name in schema.environment_parameters else within
                counts[name] = int(block[name].groupby(within).nunique().max())
        counts = {name: count for name, count in counts.items() if count > 1}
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


def best_first(settings: pd.DataFrame) -> pd.DataFrame:
    """By rank. Those without one follow, by any mean that they have."""
    return settings.sort_values([name for name in ("rank", "mean") if name in settings])


def leading(settings: pd.DataFrame, least: int, most: int) -> pd.DataFrame:
    """Each block's best setting, so that baselines show, and the next best up to ``least``."""
    ranked = best_first(settings)
    first = ~ranked["block"].duplicated().to_numpy()
    order = np.argsort(~first, kind="stable")
    return ranked.iloc[np.sort(order[: min(max(least, first.sum()), most)])]


def sample(table: pd.DataFrame, most: int) -> pd.DataFrame:
    """At most ``most`` evenly spaced rows, with the last, and the first if there is room."""
    positions = np.linspace(len(table) - 1, 0, min(len(table), most)).round().astype(int)
    return table.iloc[positions[::-1]]


def varying_parameters(runs: pd.DataFrame, schema: Schema) -> list[str]:
    """Those that differ between any two settings, whatever their blocks."""
    settings = runs[~runs.duplicated(SETTING)]
    names = varying(settings, schema.parameters)
    # One number and one word are two values, though each has a column to itself.
    for pair in map(list, schema.word_columns.items()):
        if settings[pair].notna().any().all():
            names += pair
    return [name for name in schema.parameters if name in names]


def with_parameters(summary: pd.DataFrame, runs: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Add parameters to a table with a row per setting."""
    settings = runs[~runs.duplicated(SETTING)]
    added = [name for name in names if name not in summary]
    return summary.merge(settings[[*SETTING, *added]], on=SETTING, how="left")
