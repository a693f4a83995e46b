"""The shape of a sweep: which parameters it varies."""

import pandas as pd

from . import measures
from .measures import SETTING

_NOT_PARAMETERS = {"run", "seed", "error", "agent_kind", "env_kind", *SETTING}


def parameters(runs: pd.DataFrame) -> list[str]:
    others = _NOT_PARAMETERS.union(measures.result_columns(runs))
    return [name for name in runs.columns if name not in others]


def varying(table: pd.DataFrame, names: list[str]) -> list[str]:
    """Those of the columns that take more than one value."""
    return [name for name in names if name in table and table[name].nunique() > 1]


def with_parameters(
    summary: pd.DataFrame, runs: pd.DataFrame, names: list[str] | None = None
) -> pd.DataFrame:
    """Add parameters, by default those that vary, to a table with a row per setting."""
    settings = runs[~runs.duplicated(SETTING)]
    if names is None:
        names = varying(settings, parameters(runs))
    added = [name for name in names if name not in summary]
    return summary.merge(settings[[*SETTING, *added]], on=SETTING, how="left")
