"""A swept parameter as an axis: of numbers, of cells or of words."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from ..text import counted, printable
from . import style

Logs = dict[str, bool]  # whether each parameter that was swept over a range is logarithmic

MAX_TICKS = 10


def cross_out(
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


def place(axis: Axis, values: "pd.Series[float]", logs: Logs) -> np.ndarray:
    """Positions on an axis: numbers as they are, on their range's scale or the more even one."""
    letter = "x" if isinstance(axis, XAxis) else "y"
    if not is_number(values):
        positions = cell_of(axis, values, values)
        axis.axes.set(**{f"{letter}lim": (-0.5, positions.max() + 0.5)})
        return positions
    distinct = np.unique(values.to_numpy(float))
    low, middle, high = distinct[0], np.median(distinct), distinct[-1]
    is_crowded = 10 * low <= high and middle - low < 0.3 * (high - low)
    if low > 0 and logs.get(str(values.name), is_crowded):
        axis.axes.set(**{f"{letter}scale": "log"})
    return values.to_numpy(float)


def with_words(settings: pd.DataFrame, word_columns: dict[str, str]) -> pd.DataFrame:
    """Where a parameter has words and a few numbers, its column holds both, the words last."""
    for numbers, words in word_columns.items():
        if (
            words in settings
            and settings[words].notna().any()
            and settings[numbers].nunique() <= MAX_TICKS
        ):
            settings = settings.sort_values(numbers, kind="stable")
            settings[numbers] = (
                settings[numbers]
                .astype(object)
                .where(settings[words].isna(), settings[words].astype(object))
            )
    return settings


def cell_of(axis: Axis, values: "pd.Series[float]", wanted: "pd.Series[float]") -> np.ndarray:
    """Give each distinct value a place on the axis, and return the places of ``wanted``."""
    distinct = pd.Index(values.drop_duplicates().to_numpy())
    step = 1
    if is_number(values):
        distinct, step = distinct.sort_values(), -(-len(distinct) // MAX_TICKS)
    labels = [value_text(value) for value in distinct[::step]]
    style.name_ticks(axis, range(0, len(distinct), step), labels)
    axis.set_tick_params(labelsize=8.5)
    if isinstance(axis, XAxis) and len(labels) * max(map(len, labels)) > 60:
        for label in axis.get_ticklabels():
            label.set(rotation=35, ha="right", rotation_mode="anchor")
    return distinct.get_indexer(pd.Index(wanted.to_numpy()))


def is_number(values: "pd.Series[float]") -> bool:
    return is_numeric_dtype(values) and not is_bool_dtype(values)


def spans_decades(means: "pd.Series[float]") -> bool:
    return bool(0 < 30 * means.min() < means.max())


def value_text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"
    return str(value).lower() if isinstance(value, bool | np.bool_) else printable(value, 24)
