"""One self-contained page of figures and tables, and the shorter view for a notebook."""

import base64
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from ..analysis import statistics
from ..errors import InputError
from ..storage.stored import Stored
from ..text import counted, printable
from . import tables

MAX_ROWS = 2000
MAX_FINDINGS = 12
MAX_ERRORS = 10
MAX_REPEATED_STEPS = 200_000_000  # a few seconds


def write_report(stored: Stored, folder: str | Path | None = None) -> Path:
    from ..figures import drawing

    if (place := folder or stored.folder) is None:
        raise InputError("these results are not stored, so name a folder for the report")
    folder = Path(place).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    summary, comparison = (
        statistics.summary(stored.runs, stored.schema),
        statistics.compare(stored.runs, stored.schema),
    )
    tables.write_csv(summary, folder / "summary.csv")
    tables.write_csv(comparison, folder / "comparison.csv")

    notes = [*tables.log_notes(summary), *stored.info.notes]
    paths = drawing.save_figures(stored, folder / "figures")
    try:
        paths += _save_maze(stored, folder / "figures")
    except InputError as error:
        notes.append(f"There is no picture of the maze: {error}")

    shown = tables.leaders(summary, MAX_ROWS, MAX_ROWS)
    compared = shown[["environment", "agent", "rank"]].merge(comparison)
    errors = stored.runs["error"].value_counts().head(MAX_ERRORS)
    page = _template("report.html").render(
        info=stored.info,
        overview=tables.overview(stored),
        unfinished=stored.info.planned - len(stored.runs),
        notes=notes,
        panelled=summary["environment"].nunique() > 1,
        errors=list(errors.items()),
        findings=_findings(summary, comparison),
        pictures={path.name: base64.b64encode(path.read_bytes()).decode() for path in paths},
        summary=_grid(shown, _summary_columns(summary), len(summary)),
        comparison=_grid(compared, _comparison_columns(comparison), len(comparison)),
    )
    path = folder / "report.html"
    path.write_text(page, encoding="utf-8")
    return path


def notebook_view(stored: Stored) -> str:
    summary = statistics.summary(stored.runs, stored.schema)
    shown = tables.leaders(summary, rows=20, environments=5)
    return _template("notebook.html").render(
        info=stored.info,
        overview=tables.overview(stored),
        summary=_grid(shown, _summary_columns(summary), len(summary)),
    )


def _save_maze(stored: Stored, folder: Path) -> list[Path]:
    from ..figures import drawing, plot_maze

    if (run := plot_maze.typical_run(stored.runs, stored.schema)) is None:
        return []
    if run["total_steps"] > MAX_REPEATED_STEPS:
        raise InputError("it takes a long run to be repeated, which results.plot_maze() will do")
    ax = plot_maze.plot_maze(stored, run["run"], None, for_user=False)
    return [drawing.save(ax, folder, "maze")]


def _findings(summary: pd.DataFrame, comparison: pd.DataFrame) -> list[dict[str, Any]]:
    """For each environment, the setting that the others were compared with, and how they fared."""
    findings = []
    for environment in summary["environment"].drop_duplicates().head(MAX_FINDINGS):
        settings = summary[summary["environment"] == environment].sort_values("rank")
        rivals = comparison[comparison["environment"] == environment]
        best = settings[~settings["agent"].isin(rivals["agent"])].iloc[0]
        if pd.notna(best["mean"]):
            worse = int((rivals["verdict"] == "worse").sum())
            findings.append({"best": best, "worse": worse, "rivals": len(rivals)})
    return findings


def _summary_columns(summary: pd.DataFrame) -> list[str]:
    numbers = ["runs", "mean", "low", "high", "median", "sd", "min", "max"]
    return ["rank", "agent", *_varied(summary), *numbers, *tables.caveats(summary)]


def _comparison_columns(comparison: pd.DataFrame) -> list[str]:
    numbers = ["pairs", *tables.caveats(comparison), "difference", "low", "high", "p"]
    return ["rank", "agent", *_varied(comparison), *numbers, "verdict"]


def _varied(table: pd.DataFrame) -> list[str]:
    return [name for name in ("environment", "measure") if table[name].nunique() > 1]


def _grid(table: pd.DataFrame, columns: list[str], total: int) -> dict[str, Any]:
    """A table for the templates. Each cell is its text and, for a number, its value to sort by."""
    cells: list[list[tuple[str, float | None]]] = []
    for name in columns:
        values = table[name]
        if pd.api.types.is_numeric_dtype(values):
            write = tables.number if values.dtype.kind == "f" and name != "rank" else _whole
            cells.append([(write(value), value) for value in values])
        else:
            cells.append([(printable(value, 200), None) for value in values])
    titles = {"agent": "setting", "low": "95% low", "high": "95% high"}
    headings = [
        (titles.get(name, name.replace("_", " ")), pd.api.types.is_numeric_dtype(table[name]))
        for name in columns
    ]
    measures = ", ".join(table["measure"].unique())
    rows = list(zip(*cells, strict=True))
    return {"headings": headings, "rows": rows, "total": total, "measures": measures}


def _whole(value: float) -> str:
    return tables.NULL if pd.isna(value) else f"{int(value):,}"


def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": tables.number, "counted": counted}
    environment.globals["interval"] = tables.interval
    return environment.get_template(name)
