"""One self-contained page of figures and tables, and the shorter view for a notebook."""

import base64
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
import pandas as pd

from ..analysis import aggregate, measures, statistics
from ..analysis.aggregate import Aggregate
from ..errors import InputError
from ..storage.stored import Stored
from ..text import counted, printable
from . import latex, tables
from .notes import fold

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_ROWS = 2000
MAX_NARROW_INCHES = 8
MAX_FINDINGS = 12
MAX_ERRORS = 10
MAX_REPEATED_STEPS = 200_000_000  # a few seconds


def write_report(stored: Stored, folder: str | Path | None = None) -> Path:
    from ..figures import drawing

    if (place := folder or stored.folder) is None:
        raise InputError("these results are not stored, so name a folder for the report")
    folder = Path(place).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    runs, schema = stored.runs, stored.schema
    found = measures.measured(runs, schema)
    summary, comparison = (
        statistics.summary(runs, schema),
        statistics.differences(runs, schema, found),
    )
    pooled = aggregate.overall(runs, schema, found)
    tables.write_csv(summary, folder / "summary.csv")
    tables.write_csv(comparison, folder / "comparison.csv")
    if pooled:
        tables.write_csv(pooled.table, folder / "aggregate.csv")
    else:  # An earlier sweep's would pass for this one's.
        (folder / "aggregate.csv").unlink(missing_ok=True)
    shown = tables.leaders(summary, schema, MAX_ROWS, MAX_ROWS)
    for_paper = latex.document(summary, found.measures, pooled)
    (folder / "summary.tex").write_text(for_paper, encoding="utf-8")

    notes = [*tables.notes(summary), *stored.info.notes]
    figures = folder / "figures"
    pictures = {name: _picture(ax, figures, name) for name, ax in drawing.standard_figures(stored)}
    try:
        pictures |= {"maze": _picture(ax, figures, "maze")} if (ax := _maze(stored)) else {}
    except InputError as error:
        notes.append(f"There is no picture of the maze: {error}")
    in_sight, folded = fold(notes)

    compared = shown[["environment", "agent", "rank"]].merge(comparison)
    errors = stored.runs["error"].value_counts().head(MAX_ERRORS)
    page = _template("report.html").render(
        info=stored.info,
        overview=tables.overview(stored),
        unfinished=stored.info.planned - len(stored.runs),
        notes=in_sight,
        folded=folded,
        errors=list(errors.items()),
        overall=pooled and _overall(pooled),
        findings=_findings(summary, comparison),
        pictures=pictures,
        summary=_grid(shown, _summary_columns(summary), len(summary)),
        comparison=_grid(compared, _comparison_columns(comparison), len(comparison)),
    )
    path = folder / "report.html"
    path.write_text(page, encoding="utf-8")
    return path


def notebook_view(stored: Stored) -> str:
    summary = statistics.summary(stored.runs, stored.schema)
    shown = tables.leaders(summary, stored.schema, rows=20, environments=MAX_FINDINGS)
    return _template("notebook.html").render(
        info=stored.info,
        overview=tables.overview(stored),
        summary=_grid(shown, _summary_columns(summary), len(summary)),
    )


def _picture(ax: "Axes", folder: Path, name: str) -> dict[str, Any]:
    from ..figures import drawing

    data = base64.b64encode(drawing.save(ax, folder, name).read_bytes()).decode()
    figure: Any = ax.figure
    figure.set_layout_engine("none")  # It is laid out now, and that is half the work of saving.
    drawing.save(ax, folder, name, "pdf")
    return {"data": data, "is_wide": figure.get_figwidth() > MAX_NARROW_INCHES}


def _maze(stored: Stored) -> "Axes | None":
    from ..figures import plot_maze

    if (run := plot_maze.typical_run(stored.runs, stored.schema)) is None:
        return None
    if run["total_steps"] > MAX_REPEATED_STEPS:
        raise InputError("it takes a long run to be repeated, which results.plot_maze() will do")
    return plot_maze.plot_maze(stored, run["run"], None, for_user=False)


def _overall(pooled: Aggregate) -> dict[str, Any]:
    table = pooled.best_first
    numbers = ["iqm", "low", "high", "mean_rank", "wins", "losses", *tables.caveats(table)]
    first, second = table.iloc[0], table.iloc[1]
    shown = table.head(MAX_ROWS).assign(measure="score")
    return {
        "first": first,
        "is_tied": first["iqm"] == second["iqm"],
        "overlapping": int((~(table["low"] > first["high"])).sum()) - 1,
        "scores": pooled.scores,
        "grid": _grid(shown, ["rank", "agent", *numbers], len(table), tables.score),
    }


def _findings(summary: pd.DataFrame, comparison: pd.DataFrame) -> list[dict[str, Any]]:
    """For each environment, the setting that the others were compared with, and how they fared."""
    findings = []
    for environment in summary["environment"].drop_duplicates().head(MAX_FINDINGS):
        settings = summary[summary["environment"] == environment].sort_values("rank")
        rivals = comparison[comparison["environment"] == environment]
        best = settings[~settings["agent"].isin(rivals["agent"])].iloc[0]
        if pd.notna(best["mean"]):
            worse = int((rivals["verdict"] == "worse").sum())
            equals = int((settings["rank"] == best["rank"]).sum()) - 1
            finding = {"best": best, "worse": worse, "rivals": len(rivals), "equals": equals}
            findings.append(finding)
    return findings


def _summary_columns(summary: pd.DataFrame) -> list[str]:
    numbers = ["runs", "mean", "low", "high", "median", "sd", "min", "max"]
    return ["rank", "agent", *_varied(summary), *numbers, *tables.caveats(summary)]


def _comparison_columns(comparison: pd.DataFrame) -> list[str]:
    numbers = ["pairs", *tables.caveats(comparison), "difference", "low", "high", "p"]
    return ["rank", "agent", *_varied(comparison), *numbers, "verdict"]


def _varied(table: pd.DataFrame) -> list[str]:
    return [name for name in ("environment", "measure") if table[name].nunique() > 1]


def _grid(
    table: pd.DataFrame,
    columns: list[str],
    total: int,
    number: Callable[[float], str] = tables.number,
) -> dict[str, Any]:
    """A table for the templates. Each cell is its text and, for a number, its value to sort by."""
    cells: list[list[tuple[str, float | None]]] = []
    for name in columns:
        values = table[name]
        if pd.api.types.is_numeric_dtype(values):
            write = number if values.dtype.kind == "f" and name != "rank" else _whole
            cells.append([(write(value), value) for value in values])
        else:
            cells.append([(printable(value, 200), None) for value in values])
    titles = {"agent": "setting", "iqm": "score", "low": "95% low", "high": "95% high"}
    headings = [
        (titles.get(name, name.replace("_", " ")), pd.api.types.is_numeric_dtype(table[name]))
        for name in columns
    ]
    names = ", ".join(table["measure"].unique())
    rows = list(zip(*cells, strict=True))
    return {"headings": headings, "rows": rows, "total": total, "measures": names}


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
    environment.filters |= {"number": tables.number, "score": tables.score, "counted": counted}
    environment.globals["interval"] = tables.interval
    return environment.get_template(name)
