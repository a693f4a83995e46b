"""Numbers and tables as people read them, for the terminal, the report and spreadsheets."""

import math
from pathlib import Path

import pandas as pd

from ..settings.measures import ROWS_USED
from ..storage.stored import Stored
from ..text import counted

NULL = "–"
# Columns of the summary that are worth showing only when they count something.
CAVEATS = ("rows_used", "stalled", "missing", "greedy_never_arrived", "truncated", "failed")


def number(value: float) -> str:
    """Four significant digits, without an exponent at everyday sizes."""
    if pd.isna(value):
        return NULL
    if value and not 1e-3 <= abs(value) < 1e9:
        return f"{value:.3g}"
    decimals = 3 - math.floor(math.log10(abs(value))) if value else 0
    return f"{value:,.{max(decimals, 0)}f}"


def interval(low: float, high: float) -> str:
    return NULL if pd.isna(low) else f"{number(low)} to {number(high)}"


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


def leaders(summary: pd.DataFrame, rows: int, environments: int) -> pd.DataFrame:
    """About ``rows`` rows: the best settings of the first ``environments``, best first."""
    shown = summary["environment"].drop_duplicates().head(environments)
    each = max(rows // max(len(shown), 1), 1)
    ordered = summary[summary["environment"].isin(shown)].sort_values(["environment", "rank"])
    return ordered.groupby("environment").head(each)


def log_notes(summary: pd.DataFrame) -> list[str]:
    """What a reader must know of a summary's rows that come from a log."""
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
