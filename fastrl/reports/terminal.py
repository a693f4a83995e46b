"""The summary that a command prints."""

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table

from ..analysis import aggregate, measures, statistics
from ..storage.stored import Stored
from ..text import counted, printable
from . import tables

MAX_ROWS = 25
MAX_OVERALL_ROWS = 10
MAX_ENVIRONMENTS = 50


def plain_console() -> Console:
    """Standard output, on which names stay text. A pipe gets whole lines."""
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 160
    return console


def new_table(*headings: str, left: int = 1) -> Table:
    """A table whose first ``left`` columns are text, and the rest numbers."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for position, heading in enumerate(headings):
        table.add_column(heading, justify="left" if position < left else "right", overflow="fold")
    return table


def print_summary(stored: Stored) -> None:
    """Print the agents over all environments, and then each block's best in each."""
    console = plain_console()
    name = printable(stored.info.name)
    console.print(f"{name}: {tables.overview(stored)}", style="bold")
    found = measures.measured(stored.runs, stored.schema)
    summary = statistics.summarise(stored.runs, stored.schema, found)
    if pooled := aggregate.overall(stored.runs, stored.schema, found):
        over = counted(len(pooled.scores.environments), "environment")
        console.print(f"\nOver {over}: the interquartile mean score ({pooled.scores.meaning})")
        ordered = pooled.best_first
        best = tables.leading_rows(
            ordered, stored.schema, MAX_OVERALL_ROWS, MAX_ROWS, "environments"
        )
        console.print(_overall_table(best))
    shown = tables.leaders(summary, stored.schema, MAX_ROWS, MAX_ENVIRONMENTS)
    for environment, rows in shown.groupby("environment"):
        measure = rows["measure"].iloc[0]
        better = found.measures[measure].better
        console.print(f"\n{printable(environment)}: {measure} ({better} is better)")
        console.print(_table(rows))
    for note in tables.notes(summary):
        console.print(note)
    if hidden := len(summary) - len(shown):
        console.print(f"\n{counted(hidden, 'more row')} in the report and results.summary()")


def _overall_table(rows: pd.DataFrame) -> Table:
    counts = ["wins", "losses", *tables.caveats(rows)]
    headings = ["clear wins", "clear losses", *(name.replace("_", " ") for name in counts[2:])]
    table = new_table("setting", "score", "95% interval", "mean rank", *headings)
    table.columns[2].no_wrap = True
    for row in rows.to_dict("records"):
        table.add_row(
            printable(row["agent"]),
            tables.score(row["iqm"]),
            tables.interval(row["low"], row["high"], tables.score),
            f"{row['mean_rank']:,.2f}",
            *(f"{row[name]:,}" for name in counts),
        )
    return table


def _table(rows: pd.DataFrame) -> Table:
    caveats = tables.caveats(rows)
    headings = [name.replace("_", " ") for name in caveats]
    table = new_table("setting", "runs", "mean", "95% interval", "median", "sd", *headings)
    for column in table.columns[1:]:
        column.no_wrap = column.header not in headings
    for row in rows.to_dict("records"):
        table.add_row(
            printable(row["agent"]),
            f"{row['runs']:,}",
            tables.number(row["mean"]),
            tables.interval(row["low"], row["high"]),
            tables.number(row["median"]),
            tables.number(row["sd"]),
            *(f"{row[name]:,}" for name in caveats),
        )
    return table
