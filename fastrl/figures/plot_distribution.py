"""The distribution of each setting's results over its seeds."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ..analysis import shape
from ..analysis.measures import SETTING
from ..settings.measures import ROWS_USED, Measure
from . import style

MAX_ROWS = 20
MAX_DOTS = 200


def size(names: "pd.Series[str]") -> tuple[float, float]:
    longest = min(names.str.len().max(), 52)
    return 4.2 + 0.065 * longest, 1.3 + 0.3 * min(max(names.nunique(), 3), MAX_ROWS)


def shown_rows(settings: pd.DataFrame) -> pd.DataFrame:
    """Each block's best, and an even sample of the rest, best first."""
    best = shape.leading(settings, 3, style.MAX_NAMED)
    rest = shape.sample(shape.best_first(settings.drop(best.index)), MAX_ROWS - len(best))
    return shape.best_first(pd.concat([best, rest]).sort_index()).reset_index(drop=True)


def name_rows(ax: Axes, shown: pd.DataFrame, total: int) -> str:
    """Label the `shown_rows`, and return a line on any that are left out."""
    names, note = shown["name"], ""
    if len(shown) < total:
        names = shown["rank"].map("#{:.0f}  ".format, na_action="ignore").fillna("") + names
        order = "best to the worst" if shown["rank"].notna().any() else "lowest to the highest"
        note = f"\n{len(shown)} of {total:,} settings, from the {order}"
    style.name_ticks(ax.yaxis, shown.index, names)
    ax.tick_params(axis="y", labelsize=8, length=0)
    ax.set_ylim(len(shown) - 0.4, -0.6)
    return note


def draw(ax: Axes, settings: pd.DataFrame, measure: Measure, values: pd.DataFrame) -> None:
    """A row per setting, best first: its runs, its quartiles, and its mean with the interval."""
    shown = shown_rows(settings)
    runs = values.merge(shown[SETTING].reset_index(names="row"), on=SETTING).dropna(subset="value")
    if runs.empty:
        return style.nothing(ax, f"No run has a value of {measure.name}")

    for _, found in runs.sort_values("value").groupby("row"):
        height, dots = found["row"].iloc[0], shape.sample(found, MAX_DOTS)["value"]
        # Golden-ratio offsets scatter the dots evenly, and the same way each time.
        offsets = (np.arange(len(dots)) * 0.618034 + 0.5) % 1 - 0.5
        colour = shown["colour"][height]
        ax.scatter(dots, height + 0.5 * offsets, s=9, color=colour, alpha=0.5, lw=0)
        first, third = np.quantile(found["value"], [0.25, 0.75])
        ax.fill_betweenx([height - 0.34, height + 0.34], first, third, color="#E8E8E8", zorder=0.8)
    ax.plot(shown["mean"], shown.index, "D", color="black", ms=3.5)
    if runs["value"].min() > 0 and runs["value"].max() > 30 * runs["value"].min():
        ax.set_xscale("log")
    ax.autoscale_view()
    if ROWS_USED.name not in shown:  # On a log, runs may agree far better than is known.
        ax.set_xlim(ax.get_xlim())  # the runs set the scale, which a wide interval would flatten
    ax.hlines(shown.index, shown["low"], shown["high"], color="black", lw=1.2)

    never = "never" if measure.null == "never" else "missing"
    for row, (missing, failed) in enumerate(zip(shown["missing"], shown["failed"], strict=True)):
        counts = [f"{n:,} {word}" for n, word in ((missing, never), (failed, "failed")) if n]
        counts += ["stalled"] * bool("stalled" in shown and shown["stalled"][row])
        if counts:
            where = ax.get_yaxis_transform()
            ax.text(1.01, row, ", ".join(counts), transform=where, va="center", fontsize=8)

    note = "Dots: runs; box: quartiles; diamond: mean and 95% interval"
    note += name_rows(ax, shown, len(settings))
    style.number_ticks(ax.xaxis)
    style.finish(ax, measure.label, "", grid="x")
    style.remark(ax, note)
