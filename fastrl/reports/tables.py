"""Numbers and tables as people read them, for the terminal, the report and spreadsheets."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from ..analysis import shape
from ..settings.measures import RETURN, ROWS_USED
from ..storage.schema import Schema
from ..storage.stored import Stored
from ..text import counted, printable

NULL = "–"
# Columns of the summary and the aggregate that are worth showing only when they count something.
CAVEATS = (
    "rows_used",
    "stalled",
    "missing",
    "greedy_never_arrived",
    "truncated",
    "failed",
    "no_result",
)


def number(value: float) -> str:
    """Four significant digits, without an exponent at everyday sizes."""
    if pd.isna(value):
        return NULL
    if value and not 1e-3 <= abs(value) < 1e9:
        return f"{value:.3g}"
    decimals = 3 - math.floor(math.log10(abs(value))) if value else 0
    return f"{value:,.{max(decimals, 0)}f}"


def score(value: float) -> str:
    """On the scale from 0 to 1, where smaller digits mean nothing."""
    return NULL if pd.isna(value) else f"{value:z,.3f}"


def interval(low: float, high: float, write: Callable[[float], str] = number) -> str:
    return NULL if pd.isna(low) else f"{write(low)} to {write(high)}"


def overview(stored: Stored) -> str:
    """How much the sweep holds, and what it lacks."""
    runs, planned = stored.runs, stored.info.planned
    parts = [
        counted(len(runs), "run"),
        counted(runs["agent"].nunique(), "setting"),
        counted(runs["environment"].nunique(), "environment"),
    ]
    if failed := runs["error"].count():
        parts.append(f"{failed:,} failed")
    if planned > len(runs):
        parts.append(f"{planned - len(runs):,} not yet run")
    return ", ".join(parts)


def leaders(summary: pd.DataFrame, schema: Schema, rows: int, environments: int) -> pd.DataFrame:
    """Each block's best in the first ``environments``, and others up to about ``rows`` in all."""
    shown = summary["environment"].drop_duplicates().head(environments)
    ordered = summary[summary["environment"].isin(shown)].sort_values(["environment", "rank"])
    return leading_rows(ordered, schema, max(rows // max(len(shown), 1), 1), rows, "environment")


def leading_rows(
    ordered: pd.DataFrame, schema: Schema, least: int, most: int, within: str
) -> pd.DataFrame:
    """For each value of the column ``within``, each block's first row, and more up to ``least``."""
    is_later = ordered.assign(block=shape.algorithms(ordered, schema)).duplicated([within, "block"])
    place = ordered.loc[is_later.sort_values(kind="stable").index].groupby(within).cumcount()
    return ordered[place[ordered.index] < np.where(is_later, least, most)]


def notes(summary: pd.DataFrame) -> list[str]:
    """What a reader must know of a summary's rows."""
    firsts = summary[(summary["measure"] == RETURN.column.name) & (summary["rank"] == 1)]
    returns = firsts.groupby("environment")
    is_flat = (returns["min"].min() == returns["max"].max()) & (returns.size() > 1)
    flat = [
        f"The best settings in {printable(name)} all earn the same return. If shorter episodes are"
        ' better, use the measure "length", or put judged_by = "length" in your environment.'
        for name in is_flat.index[is_flat][:1]
    ]
    return [*flat, *_log_notes(summary)]


def _log_notes(summary: pd.DataFrame) -> list[str]:
    if ROWS_USED.name not in summary:
        return []
    on_log = summary[summary[ROWS_USED.name] > 0]
    notes = []
    if on_log["low"].notna().any():
        notes.append("On a log, intervals include its rows' own noise, which no seeds can remove.")
    if (on_log["low"].isna() & on_log["sd"].notna()).any():
        notes.append(
            "A log gives no interval if its rewards are all equal, or if fastrl 0.1 stored the"
            " runs: the noise of its rows is then unknown."
        )
    if summary["stalled"].any():
        notes.append(
            "A setting that stalled is not ranked: it used far fewer rows than replay should give"
            " it, because the log lacks the arms it asked for or the propensities are wrong."
        )
    return notes


def caveats(summary: pd.DataFrame) -> list[str]:
    return [name for name in CAVEATS if name in summary and summary[name].any()]


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table that a spreadsheet opens with its text intact and none of it run."""
    text = table.select_dtypes(exclude=["number", "bool", "boolean"]).astype("str")
    # An apostrophe is the spreadsheets' own mark for text that looks like a formula.
    quoted = text.replace(r"^(\s*[=+\-@]|[\t\r])", r"'\1", regex=True)
    table.assign(**{name: quoted[name] for name in quoted.columns}).to_csv(
        path, index=False, encoding="utf-8-sig"
    )
