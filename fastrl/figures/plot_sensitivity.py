"""How a result depends on one swept parameter."""

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from ..settings.measures import Measure
from ..text import counted
from . import palette, style
from .parameter_axes import Logs, cross_out, is_number, place, spans_decades, value_text

MAX_MARKED_POINTS = 30

Legend = list[tuple[Artist, str]]


def draw(
    ax: Axes,
    settings: pd.DataFrame,
    measure: Measure,
    x: str,
    labels: dict[str, str],
    logs: Logs,
    is_one_block: bool,
) -> None:
    """A line for each combination of the other parameters; a level for agents that keep ``x``.

    ``labels`` has what the user calls each parameter's column. In a sweep of one block, colours
    are free to tell the lines apart.
    """
    varies = settings.groupby("block")[x].transform("nunique") > 1
    on_axis = settings[x].notna() & (varies | (not varies.any()))
    known = settings[settings["mean"].notna()]
    swept, levels = known[on_axis[known.index]], known[~on_axis[known.index]]
    if swept.empty:
        return style.nothing(ax, f"No run has both {labels[x]} and {measure.name}")
    swept = swept.assign(position=place(ax.xaxis, swept[x], logs))
    swept = swept.sort_values("position", kind="stable")
    levels = levels.sort_values("rank", kind="stable").drop_duplicates(["block", "colour"])
    levels = levels.head(style.MAX_NAMED).sort_index()

    note = "Means over seeds" if swept["sd"].notna().any() else "One seed"
    legend: Legend = []
    if (lines := _lines(settings[on_axis], x, labels)) is None:
        for block, rows in swept.groupby("block", sort=False):
            legend += _cloud(ax, rows, str(block))
    else:
        note = "Mean and 95% interval" if swept["low"].notna().any() else note
        colours = [line["block_colour"].iloc[0] for line in lines.values()]
        spare = [colour for colour in style.COLOURS if colour not in set(levels["colour"])]
        if all(line["agent"].nunique() == 1 for line in lines.values()):
            colours = [line["colour"].iloc[0] for line in lines.values()]
        elif is_one_block and 1 < len(lines) <= len(spare):
            colours = spare[: len(lines)]
        for name, colour, repeat in zip(lines, colours, palette.repeats(colours), strict=True):
            line = swept[swept.index.isin(lines[name].index)]
            legend.append((_line(ax, line, name, colour, repeat, is_number(swept[x])), name))
    for row in levels.to_dict("records"):
        legend.append((ax.axhline(row["mean"], color=row["colour"], ls="--", lw=1.1), row["name"]))

    if spans_decades(swept["mean"]):
        ax.set_yscale("log")
        ax.set_ylim(bottom=max(ax.get_ylim()[0], 0.7 * known["min"].min()))
    style.number_ticks(ax.yaxis)
    if is_number(swept[x]):
        style.number_ticks(ax.xaxis)
    style.finish(ax, labels[x], measure.label)
    note += cross_out(ax, settings, swept, swept["position"], swept["mean"])
    style.legend(ax, legend, note)


def _lines(swept: pd.DataFrame, x: str, labels: dict[str, str]) -> dict[str, pd.DataFrame] | None:
    """Group the settings into named lines, unless there are too many to tell apart."""
    lines: dict[str, pd.DataFrame] = {}
    for block, rows in swept.groupby("block", sort=False):
        others = [name for name in labels if name != x and rows[name].nunique(False) > 1]
        if not rows[x].duplicated().any() and not rows["environment"].duplicated().any():
            others = []  # An agent that was tuned for each environment is one line through them.
        groups = rows.groupby(["block", *others], dropna=False)
        if groups.ngroups > len(style.DASHES) or len(lines) + groups.ngroups > style.MAX_NAMED:
            return None
        for (_, *values), line in groups:
            if line[x].duplicated().any():
                return None
            pairs = zip(others, values, strict=True)
            words = [f"{labels[name]}={value_text(v)}" for name, v in pairs if pd.notna(v)]
            name = " ".join([str(block), *words])
            if name in lines or (len(line) == 1 and groups.ngroups > 2):
                return None  # a sample, whose points differ in every parameter
            lines[name] = line
    return lines


def _line(
    ax: Axes, line: pd.DataFrame, name: str, colour: str, repeat: int, joined: bool
) -> Artist:
    position = line["position"]
    few = len(line) <= MAX_MARKED_POINTS or not joined
    if few:
        ax.vlines(position, line["low"], line["high"], color=colour, lw=1)
    else:
        ax.fill_between(position, line["low"], line["high"], color=colour, alpha=0.18, lw=0)
    shape = (style.COLOURS.index(colour) + repeat) % len(style.MARKERS)
    marker, dashes = style.MARKERS[shape] * few, style.DASHES[repeat] if joined else ""
    look = {"marker": marker, "ls": dashes, "color": colour, "lw": 1.3, "ms": 4.5}
    return ax.plot(position, line["mean"], label=name, **look)[0]  # type: ignore[arg-type]


def _cloud(ax: Axes, swept: pd.DataFrame, block: str) -> Legend:
    """Every setting of a block as a dot, and the best of those at or near each value."""
    position, colour = swept["position"], swept["block_colour"].iloc[0]
    size, name = 9 if len(swept) < 300 else 4, f"{block}: {counted(len(swept), 'setting')}"
    [dots] = ax.plot(position, swept["mean"], ".", color=colour, alpha=0.3, ms=size, mew=0)
    dots.set_rasterized(len(swept) > 5000)
    gridded = position.nunique() <= min(100, len(swept) / 2)
    bins = position if gridded else np.arange(len(swept)) * min(20, len(swept) // 4) // len(swept)
    best = swept.assign(bin=bins).dropna(subset="rank").sort_values("rank")
    best = best.drop_duplicates("bin").sort_values("position")
    if best.empty:
        return [(dots, name)]
    [line] = ax.plot(best["position"], best["mean"], "o-", color=colour, lw=1.3, ms=3.5, zorder=3)
    return [(line, f"{name}, and the best {'at each value' if gridded else 'nearby'}")]
