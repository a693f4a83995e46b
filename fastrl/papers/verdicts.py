"""A paper's claim, what was measured for it, and the verdict that follows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..analysis import intervals
from ..reports import tables

TOLERANCE = 0.2  # what "about" allows, either way

Range = tuple[float, float]
NEGATIVE: Range = -math.inf, 0

HOLDS, FAILS, UNCLEAR = "holds", "does not hold", "unclear"


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        value = tables.number(self.value)
        if math.isnan(self.low) or self.low == self.high:
            return value
        if self.high == math.inf and self.low > 0:
            return f"{value} or more (at least {tables.number(self.low)})"
        return f"{value} ({tables.interval(self.low, self.high)})"


@dataclass(frozen=True)
class Claim:
    text: str
    needs: Range  # where every one of the figures must lie
    figures: dict[str, Estimate]

    @property
    def verdict(self) -> str:
        """It holds if each interval is inside the range, and not if any is wholly outside."""
        least, most = self.needs
        if any(f.high < least or f.low > most for f in self.figures.values()):
            return FAILS
        inside = all(least <= f.low and f.high <= most for f in self.figures.values())
        return HOLDS if inside else UNCLEAR

    @property
    def requirement(self) -> str:
        least, most = self.needs
        if least == most:
            return f"{least:,g}"
        if least == -math.inf:
            return f"below {most:,g}"
        return f"above {least:,g}" if most == math.inf else f"{least:,g} to {most:,g}"


def about(value: float) -> Range:
    return value * (1 - TOLERANCE), value * (1 + TOLERANCE)


def mean(values: "pd.Series[float]") -> Estimate:
    moments = values.agg(["mean", "std", "skew", "count"]).to_numpy(float)
    ends = intervals.of_mean(*moments[:, None])
    return Estimate(moments[0], ends["low"].item(), ends["high"].item())


def differences(values: pd.DataFrame, own: object, rivals: Sequence[object]) -> list[Estimate]:
    """``values`` has a row per seed. The intervals hold together."""
    gaps = values[list(rivals)].rsub(values[own], axis=0)
    halves = intervals.half_width(gaps.std(), gaps.count(), len(rivals))
    return [Estimate(m, m - half, m + half) for m, half in zip(gaps.mean(), halves, strict=True)]


def geometric_mean(values: "pd.Series[float]") -> Estimate:
    return _exponential(mean(values.transform(np.log)))


def share(successes: "pd.Series[bool]") -> Estimate:
    """As a percentage."""
    low, high = intervals.share_interval(int(successes.sum()), len(successes))
    return Estimate(100 * float(successes.mean()), 100 * low, 100 * high)


def spread_ratio(pairs: pd.DataFrame, comparisons: int = 1) -> Estimate:
    """The first column's SD over the second's, with a jackknife interval on the logarithm."""
    values = pairs.dropna().to_numpy()
    count = len(values)
    if count < 3:
        return Estimate(math.nan, math.nan, math.nan)

    def log_ratio(rows: np.ndarray) -> float:
        first, second = rows.std(axis=0)
        return float(np.log(first / second))

    left_out = [log_ratio(np.delete(values, row, axis=0)) for row in range(count)]
    [half] = intervals.half_width([(count - 1) * np.std(left_out, ddof=1)], [count], comparisons)
    centre = log_ratio(values)
    return _exponential(Estimate(centre, centre - half, centre + half))


def _exponential(logarithm: Estimate) -> Estimate:
    return Estimate(*np.exp([logarithm.value, logarithm.low, logarithm.high]).tolist())
