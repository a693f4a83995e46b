"""Evidence that a log's arms were not chosen as replay assumes: by lot, anew on each row.

Each function returns its evidence in words, or None. ``arms`` has a code for every row, and
``rows`` are the positions of those to look at.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from ...errors import InputError
from ...kernels.array_types import Floats, Ints
from ..tables.columns import Column, Labels

_FALSE_ALARM = 1e-6  # of each function, on a uniform log; the columns share theirs
_PARTS = 10  # into which positions and numbers are cut, at most


class _Excess(NamedTuple):
    """The arm that is most over-represented in any group of rows."""

    arm: str
    rows: Ints  # of the group
    share: float
    overall: float

    def describe(self, where: str) -> str:
        return f"arm {self.arm!r} has {self.share:.0%} of {where}, but {self.overall:.0%} of all"


def in_counts(arms: Labels) -> str | None:
    counts = np.bincount(arms.codes)
    chi_square = ((counts - counts.mean()) ** 2).sum() / counts.mean()
    if special.chdtrc(len(counts) - 1, chi_square) >= _FALSE_ALARM:
        return None
    return f"they appear from {counts.min():,} to {counts.max():,} times"


def in_order(arms: Labels, rows: Ints, index: pd.Index, row_word: str) -> str | None:
    """Arms that belong to a stretch of the log, or that come in streaks."""
    if found := _excess(arms, rows, _cut(rows.astype(float), arms), _FALSE_ALARM):
        first, last = index[found.rows[[0, -1]]]
        return found.describe(f"{row_word}s {first} to {last}")
    pairs, chance = len(rows) - 1, 1 / len(arms.names)
    repeats = int((np.diff(arms.codes[rows]) == 0).sum())
    # Real uniform logs have short streaks, as when a page is loaded twice.
    is_streaky = repeats > pairs * (1 + chance) / 2 > 0
    if is_streaky and special.bdtrc(repeats - 1, pairs, chance) < _FALSE_ALARM:
        return f"{repeats / pairs:.0%} of rows repeat the last arm, where {chance:.0%} would by lot"
    return None


def in_contexts(arms: Labels, columns: Sequence[Column]) -> str | None:
    rows = np.arange(len(arms.codes))
    for column in columns:
        values = _values(column)
        if found := _excess(arms, rows, _groups(values, arms), _FALSE_ALARM / len(columns)):
            return _in_column(found, column, values)
    return None


def in_other_columns(
    arms: Labels, rewards: Floats, columns: Sequence[Column]
) -> tuple[Column, str] | None:
    """As `in_contexts`, but a column that is no context may be an effect of the choice."""
    rows = np.arange(len(arms.codes))
    distinct, counts = np.unique(rewards, return_counts=True)
    usual = rows[rewards == distinct[counts.argmax()]] if 3 * counts.max() >= len(rows) else rows
    for column in columns:
        values, alarm = _values(column), _FALSE_ALARM / len(columns)
        groups = _groups(values, arms)
        if not (found := _excess(arms, rows, groups, alarm)):
            continue
        cells = pd.Series(values.codes if isinstance(values, Labels) else values)
        describes_arm = cells.groupby(arms.codes).nunique().max() <= 1  # such as its price
        numbers_rows = not isinstance(values, Labels) and cells.is_monotonic_increasing
        # What comes of a click, such as a purchase, says nothing of the arm among rows without one.
        if not describes_arm and not numbers_rows and _excess(arms, usual, groups[usual], alarm):
            return column, _in_column(found, column, values)
    return None


def _values(column: Column) -> Floats | Labels:
    try:
        return column.values()[1]
    except InputError:  # A column that is not used need not be readable.
        codes, names = pd.factorize(column.cells.astype("str"))
        return Labels(codes, tuple(names))


def _in_column(found: _Excess, column: Column, values: Floats | Labels) -> str:
    rows, cells = found.rows, column.cells
    if isinstance(values, Labels):
        is_one = np.ptp(values.codes[rows]) == 0
        what = repr(str(cells.iloc[rows[0]])) if is_one else "one of its rarer values"
    else:
        low, high = cells.iloc[rows[[values[rows].argmin(), values[rows].argmax()]]]
        what = repr(str(low)) if str(low) == str(high) else f"from {low} to {high}"
    return found.describe(f"the rows where {column.name!r} is {what}")


def _least_rows(arms: Labels) -> int:
    """In smaller groups, chi-squared would find evidence too often."""
    return max(30, 3 * len(arms.names))


def _groups(values: Floats | Labels, arms: Labels) -> Ints:
    if not isinstance(values, Labels):
        return _cut(values, arms)
    codes = values.codes + 2  # 1 is missing, and 0 pools the rare values
    return np.where(np.bincount(codes)[codes] < _least_rows(arms), 0, codes)


def _cut(numbers: Floats, arms: Labels) -> Ints:
    """Groups between quantiles, and 0 for missing. A value that fills a part has its own group."""
    known = numbers[~np.isnan(numbers)]
    if not len(known):
        return np.zeros(len(numbers), np.int64)
    parts = min(max(len(known) // (2 * _least_rows(arms)), 2), _PARTS)
    edges = np.quantile(known, np.arange(1, parts) / parts, method="lower")
    is_common = np.isin(numbers, [e for e in edges if parts * (known == e).sum() >= len(known)])
    return np.where(np.isnan(numbers), 0, 2 * np.searchsorted(edges, numbers) + is_common + 1)


def _excess(arms: Labels, rows: Ints, groups: Ints, alarm: float) -> _Excess | None:
    """Pearson's test that the arm is independent of the group."""
    tested = np.bincount(groups)[groups] >= _least_rows(arms)
    rows = rows[tested]
    group, present = pd.factorize(groups[tested])
    arm, codes = pd.factorize(arms.codes[rows])
    shape = len(present), len(codes)
    if min(shape) < 2:
        return None
    counts = np.bincount(group * shape[1] + arm, minlength=shape[0] * shape[1]).reshape(shape)
    sizes, shares = counts.sum(axis=1), counts.sum(axis=0) / len(rows)
    expected = np.outer(sizes, shares)
    residuals = (counts - expected) / np.sqrt(expected)
    if special.chdtrc((shape[0] - 1) * (shape[1] - 1), (residuals**2).sum()) >= alarm:
        return None
    where, which = np.unravel_index(residuals.argmax(), shape)
    share = counts[where, which] / sizes[where]
    return _Excess(arms.names[codes[which]], rows[group == where], share, shares[which])
