"""How one agent's result depends on two swept parameters."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm, Normalize
from matplotlib.patches import Rectangle

from ..errors import InputError
from ..settings.measures import Measure
from ..text import counted
from . import style
from .parameter_axes import MAX_TICKS, Logs, cell_of, cross_out, is_number, place, spans_decades

MAX_WRITTEN_CELLS = 64


def best_at_each_point(settings: pd.DataFrame, axes: list[str]) -> pd.DataFrame:
    """The best of them first."""
    ordered = settings.dropna(subset=axes).sort_values("rank", kind="stable")
    return ordered.drop_duplicates(axes).dropna(subset="mean")


def draw(
    ax: Axes,
    settings: pd.DataFrame,
    measure: Measure,
    axes: dict[str, str],
    logs: Logs,
    scale: "pd.Series[float]",
) -> None:
    """A cell for each point of a grid, or a dot for each point of a sample.

    ``axes`` holds two columns and their labels. The colours span ``scale``.
    """
    x, y = axes
    swept, cells = settings.dropna(subset=[x, y]), best_at_each_point(settings, [x, y])
    if cells.empty:
        return style.nothing(ax, f"No run has {axes[x]}, {axes[y]} and {measure.name}")
    is_choice = bool(swept.duplicated([x, y]).any())
    if is_choice and measure.better is None:
        raise InputError(f"a heat map shows each point's best {measure.name}; say which is better")
    means = cells["mean"].to_numpy()
    norm = (LogNorm if spans_decades(scale) else Normalize)(scale.min(), scale.max())
    colours = colormaps["viridis_r" if measure.better == "lower" else "viridis"]
    # Environments have a best each, which says nothing if every cell is its own environment.
    best = np.flatnonzero(
        ~cells["environment"].duplicated()
        & cells["environment"].duplicated(False)
        & cells["rank"].notna()
    )
    shape_of_grid = swept[y].nunique(), swept[x].nunique()
    if shape_of_grid[0] * shape_of_grid[1] <= max(2 * len(swept), 36):
        across, up = cell_of(ax.xaxis, swept[x], cells[x]), cell_of(ax.yaxis, swept[y], cells[y])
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
        across, up = place(ax.xaxis, cells[x], logs), place(ax.yaxis, cells[y], logs)
        area = float(np.clip(30_000 / len(cells), 2, 70))
        dots = across[::-1], up[::-1]  # the best on top
        ax.scatter(*dots, area, means[::-1], cmap=colours, norm=norm, lw=0, rasterized=area < 8)
        ax.plot(across[best], up[best], "o", ms=12, mfc="none", mec=style.COLOURS[1], mew=1.8)
        for axis, name in (ax.xaxis, x), (ax.yaxis, y):
            if is_number(cells[name]):
                style.number_ticks(axis)

    bar = ax.figure.colorbar(ScalarMappable(norm, colours), ax=ax, pad=0.02)
    bar.set_label(measure.label, **style.literal(measure.label))
    style.number_ticks(bar.ax.yaxis)
    style.finish(ax, axes[x], axes[y], grid=None)
    note = "Mean over seeds" + " of each point's best setting" * is_choice
    if len(best):
        note += f"; the best {'of each environment ' * (len(best) > 1)}is outlined"
    if elsewhere := len(settings) - len(swept):
        note += f"\nNot shown: {counted(elsewhere, 'setting')} with no place on these axes"
    style.remark(ax, note + cross_out(ax, swept, cells, across, up))
