"""Agents over all environments: their interquartile means, and their performance profiles."""

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from ..analysis import shape
from ..analysis.aggregate import Scores
from ..text import counted
from . import palette, plot_distribution, style
from .parameter_axes import spans_decades

_TAIL = 0.03  # of an agent's runs, which may lie beyond each end of a profile


def intervals(ax: Axes, agents: pd.DataFrame, scores: Scores) -> None:
    shown = plot_distribution.shown_rows(agents)
    colours = shown["colour"].tolist()
    ax.hlines(shown.index, shown["low"], shown["high"], colours, lw=7, alpha=0.45)
    ax.scatter(shown["iqm"], shown.index, 22, colours, marker="D", zorder=3)
    left_out = plot_distribution.name_rows(ax, shown, len(agents))
    _score_axis(ax, scores, shown["iqm"], "Interquartile mean score", "")
    interval = "; bar: 95% interval" * bool(shown["low"].notna().any())
    style.remark(ax, _about(scores, interval) + left_out)


def profile(ax: Axes, agents: pd.DataFrame, scores: Scores) -> None:
    """The share of each agent's runs that score at least so well."""
    named = agents
    if len(agents) > len(style.COLOURS):
        named = shape.leading(agents, 5, style.MAX_NAMED)
    rows = np.sort(scores.scaled()[scores.agents.get_indexer(pd.Index(named["agent"]))])
    rows = rows if scores.lower_is_better else rows[:, ::-1]
    end = rows.max() if scores.lower_is_better else rows.min()
    shares = np.r_[np.linspace(0, 1, rows.shape[1] + 1), 1]
    legend: list[tuple[Artist, str]] = []
    looks = zip(named["name"], named["colour"], palette.repeats(named["colour"]), strict=True)
    for row, (name, colour, repeat) in zip(rows, looks, strict=True):
        at, dashes = np.r_[row[0], row, end], style.DASHES[repeat]
        [line] = ax.step(at, shares, where="post", color=colour, ls=dashes, lw=1.4, label=name)
        legend.append((line, name))
    ax.set_ylim(-0.02, 1.02)
    _score_axis(ax, scores, pd.Series(rows.ravel()), "Score", "Share of runs as good or better")
    low, high = np.quantile(rows, [_TAIL, 1 - _TAIL], axis=1)
    if ax.get_xscale() == "linear" and (margin := (high.max() - low.min()) / 20):
        ax.set_xlim(low.min() - margin, high.max() + margin)
    left_out = f"\n{len(named)} of {len(agents):,} settings" * (len(named) < len(agents))
    style.legend(ax, legend, _about(scores) + left_out)


def _score_axis(ax: Axes, scores: Scores, drawn: "pd.Series[float]", x: str, y: str) -> None:
    if scores.baseline is not None:
        ax.axvline(1, color=style.GREY, lw=1, zorder=1)
        if spans_decades(drawn):
            ax.set_xscale("log")
    style.number_ticks(ax.xaxis)
    better = "lower" if scores.lower_is_better else "higher"
    style.finish(ax, f"{x} ({better} is better)", y, grid="both" if y else "x")


def _about(scores: Scores, more: str = "") -> str:
    _, environments, seeds = scores.values.shape
    runs = f"{counted(environments, 'environment')} × {counted(seeds, 'seed')}"
    return f"{runs}{more}\n{scores.meaning}"
