"""How a result depends on one swept parameter, or on two."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm, Normalize
from matplotlib.patches import Rectangle
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from ..settings.measures import Measure
from ..text import counted, printable
from . import style

Logs = dict[str, bool]  # whether each parameter that was swept over a range is logarithmic

MAX_MARKED_POINTS = 30
MAX_TICKS = 10
MAX_WRITTEN_CELLS = 64


def sensitivity(
    ax: Axes, settings: pd.DataFrame, measure: Measure, x: str, parameters: list[str], logs: Logs
) -> None:
    """A line for each combination of the other parameters; a level for settings without ``x``."""
    known = settings[settings["mean"].notna()]
    swept, levels = known[known[x].notna()], known[known[x].isna()]
    if swept.empty:
        return style.nothing(ax, f"No run has both {x} and {measure.name}")
    swept = swept.assign(position=_place(ax.xaxis, swept[x], logs)).sort_values(
        "position", kind="stable"
    )
    lines = _lines(swept, x, parameters)
    note = "Means over seeds" if swept["sd"].notna().any() else "One seed"
    note = "Mean and 95% interval" if swept["low"].notna().any() else note
    handles: list[Artist] = []
    if lines is None:
        handles, names = _cloud(ax, swept)
        note = "Means over seeds"
    else:
        names = list(lines)
        for index, (name, line) in enumerate(lines.items()):
            handles.append(_line(ax, line, name, index, _is_number(swept[x])))

    levels = levels.nsmallest(min(3, len(style.COLOURS) - len(names)), "rank")
    for colour, row in zip(style.COLOURS[::-1], levels.to_dict("records"), strict=False):
        handles.append(ax.axhline(row["mean"], color=colour, ls="--", lw=1.1))
        names.append(row["name"])
    if _spans_decades(swept["mean"]):
        ax.set_yscale("log")
        ax.set_ylim(bottom=max(ax.get_ylim()[0], 0.7 * known["min"].min()))
    style.number_ticks(ax.yaxis)
    if _is_number(swept[x]):
        style.number_ticks(ax.xaxis)
    style.finish(ax, x, measure.label)
    style.legend(ax, handles, names)
    style.remark(ax, note + _cross_out(ax, settings, swept, swept["position"], swept["mean"]))


def heat_map(
    ax: Axes, settings: pd.DataFrame, measure: Measure, x: str, y: str, logs: Logs
) -> None:
    """A cell for each point of a grid, or a dot for each point of a sample."""
    swept = settings.dropna(subset=[x, y])
    cells = swept.sort_values("rank").drop_duplicates([x, y]).dropna(subset="mean")
    if cells.empty:
        return style.nothing(ax, f"No run has {x}, {y} and {measure.name}")
    means = cells["mean"].to_numpy()
    norm = (LogNorm if _spans_decades(cells["mean"]) else Normalize)(means.min(), means.max())
    colours = colormaps["viridis_r" if measure.better == "lower" else "viridis"]
    # Environments have a best each, which says nothing if every cell is its own environment.
    best = np.flatnonzero(
        ~cells["environment"].duplicated() & cells["environment"].duplicated(False)
    )
    shape_of_grid = swept[y].nunique(), swept[x].nunique()
    if shape_of_grid[0] * shape_of_grid[1] <= max(2 * len(swept), 36):
        across, up = _cell(ax.xaxis, swept[x], cells[x]), _cell(ax.yaxis, swept[y], cells[y])
        grid = np.full(shape_of_grid, np.nan)
        grid[up, across] = means
        ax.imshow(grid, colours, norm, aspect="auto", origin="lower", interpolation="nearest")
        if grid.size <= MAX_WRITTEN_CELLS and max(grid.shape) <= MAX_TICKS:
            for column, row, mean in zip(across, up, means, strict=True):
                ink = "white" if colours(norm(mean))[1] < 0.6 else "black"
                text = f"{mean:,.0f}" if 1000 <= abs(mean) < 1e7 else f"{mean:.3g}"
                ax.text(column, row, text, ha="center", va="center", fontsize=8, color=ink)
        for corner in zip(across[best] - 0.5, up[best] - 0.5, strict=True):
            outline = Rectangle(corner, 1, 1, fill=False, ec=style.COLOURS[1], lw=1.8, zorder=3)
            ax.add_artist(outline).set_clip_on(False)
        across, up = across + 0.36 * (grid.size <= MAX_WRITTEN_CELLS), up
    else:
        across, up = _place(ax.xaxis, cells[x], logs), _place(ax.yaxis, cells[y], logs)
        area = float(np.clip(30_000 / len(cells), 2, 70))
        dots = across[::-1], up[::-1]  # the best on top
        ax.scatter(*dots, area, means[::-1], cmap=colours, norm=norm, lw=0, rasterized=area < 8)
        ax.plot(across[best], up[best], "o", ms=12, mfc="none", mec=style.COLOURS[1], mew=1.8)
        for axis, name in (ax.xaxis, x), (ax.yaxis, y):
            if _is_number(cells[name]):
                style.number_ticks(axis)

    bar = ax.figure.colorbar(ScalarMappable(norm, colours), ax=ax, pad=0.02)
    bar.set_label(measure.label, **style.literal(measure.label))
    style.number_ticks(bar.ax.yaxis)
    style.finish(ax, x, y, grid=None)
    note = "Mean over seeds" + " of each point's best setting" * bool(
        swept.duplicated([x, y]).any()
    )
    if len(best):
        note += f"; the best {'of each environment ' * (len(best) > 1)}is outlined"
    style.remark(ax, note + _cross_out(ax, swept, cells, across, up))


def _lines(swept: pd.DataFrame, x: str, parameters: list[str]) -> dict[str, pd.DataFrame] | None:
    """Group the settings into named lines, unless there are too many to tell apart."""
    lines: dict[str, pd.DataFrame] = {}
    for block, rows in swept.groupby("block", sort=False):
        others = [name for name in parameters if name != x and rows[name].nunique(False) > 1]
        groups = rows.groupby(["block", *others], dropna=False)
        if len(lines) + groups.ngroups > len(style.COLOURS):
            return None
        for (_, *values), line in groups:
            if line[x].duplicated().any():
                return None
            pairs = zip(others, values, strict=True)
            words = [f"{name}={_text(value)}" for name, value in pairs if pd.notna(value)]
            lines[" ".join([str(block), *words])] = line
    return lines


def _line(ax: Axes, line: pd.DataFrame, name: str, index: int, joined: bool) -> Artist:
    colour, position = style.COLOURS[index], line["position"]
    few = len(line) <= MAX_MARKED_POINTS or not joined
    if few:
        ax.vlines(position, line["low"], line["high"], color=colour, lw=1)
    else:
        ax.fill_between(position, line["low"], line["high"], color=colour, alpha=0.18, lw=0)
    look = style.MARKERS[index] * few + "-" * joined
    return ax.plot(position, line["mean"], look, color=colour, lw=1.3, ms=4.5, label=name)[0]


def _cloud(ax: Axes, swept: pd.DataFrame) -> tuple[list[Artist], list[str]]:
    """Every setting as a dot, and the best of those at or near each value."""
    position = swept["position"]
    size = 9 if len(swept) < 300 else 4
    dots = ax.plot(position, swept["mean"], ".", color=style.GREY, ms=size, mew=0, rasterized=True)
    gridded = position.nunique() <= min(100, len(swept) / 2)
    bins = position if gridded else np.arange(len(swept)) * min(20, len(swept) // 4) // len(swept)
    best = swept.loc[swept["rank"].groupby(bins).idxmin()]
    line = ax.plot(best["position"], best["mean"], "o-", color=style.COLOURS[0], lw=1.3, ms=3.5)
    where = "at each value" if gridded else "nearby"
    return [*line, *dots], [f"the best {where}", counted(len(swept), "setting")]


def _cross_out(
    ax: Axes, settings: pd.DataFrame, drawn: pd.DataFrame, across: object, up: object
) -> str:
    """Mark means that leave runs out, and return a line on them and on settings with no mean."""
    lacking = (drawn["missing"] + drawn["failed"] > 0).to_numpy()
    notes = []
    if lacking.any():
        points = np.asarray(across)[lacking], np.asarray(up)[lacking]
        ax.plot(*points, "x", color="black", ms=6 if len(drawn) < 200 else 2.5, mew=0.8, zorder=4)
        notes.append("×: some runs failed or have no value")
    if absent := int(settings["mean"].isna().sum()):
        notes.append(f"{counted(absent, 'setting')} with no value")
    return "\n" + "; ".join(notes) if notes else ""


def _place(axis: Axis, values: "pd.Series[float]", logs: Logs) -> np.ndarray:
    """Positions on an axis: numbers as they are, on their range's scale or the more even one."""
    letter = "x" if isinstance(axis, XAxis) else "y"
    if not _is_number(values):
        positions = _cell(axis, values, values)
        axis.axes.set(**{f"{letter}lim": (-0.5, positions.max() + 0.5)})
        return positions
    distinct = np.unique(values.to_numpy(float))
    low, middle, high = distinct[0], np.median(distinct), distinct[-1]
    is_crowded = 10 * low <= high and middle - low < 0.3 * (high - low)
    if low > 0 and logs.get(str(values.name), is_crowded):
        axis.axes.set(**{f"{letter}scale": "log"})
    return values.to_numpy(float)


def _cell(axis: Axis, values: "pd.Series[float]", wanted: "pd.Series[float]") -> np.ndarray:
    """Give each distinct value a place on the axis, and return the places of ``wanted``."""
    distinct = pd.Index(values.drop_duplicates().to_numpy())
    step = 1
    if _is_number(values):
        distinct, step = distinct.sort_values(), -(-len(distinct) // MAX_TICKS)
    labels = [_text(value) for value in distinct[::step]]
    style.name_ticks(axis, range(0, len(distinct), step), labels)
    axis.set_tick_params(labelsize=8.5)
    if isinstance(axis, XAxis) and len(labels) * max(map(len, labels)) > 60:
        for label in axis.get_ticklabels():
            label.set(rotation=35, ha="right", rotation_mode="anchor")
    return distinct.get_indexer(pd.Index(wanted.to_numpy()))


def _is_number(values: "pd.Series[float]") -> bool:
    return is_numeric_dtype(values) and not is_bool_dtype(values)


def _spans_decades(means: "pd.Series[float]") -> bool:
    return bool(0 < 30 * means.min() < means.max())


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"
    return str(value).lower() if isinstance(value, bool | np.bool_) else printable(value, 24)
