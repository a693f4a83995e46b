"""Student's t and the sign test, from scipy.special, which loads much faster than scipy.stats."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import special

ALPHA = 0.05
MOST_STRETCH = 0.5  # of Student's half width
_AS_NORMAL = 1e6  # values, with which t is as good as normal


def half_width(sd: ArrayLike, count: ArrayLike, comparisons: int = 1) -> NDArray[np.float64]:
    """Half of Student's 95% interval, held over ``comparisons`` at once; NaN below two values."""
    with np.errstate(invalid="ignore", divide="ignore"):
        error = np.asarray(sd, float) / np.sqrt(np.asarray(count, float))
    return np.asarray(_quantile(count, comparisons) * error)


def of_mean(
    mean: ArrayLike, sd: ArrayLike, skew: ArrayLike, count: ArrayLike
) -> dict[str, NDArray[np.float64]]:
    """``low`` and ``high``: Student's interval, lengthened on the side of the longer tail.

    Regret is often skewed, and Student's interval alone then misses once in eight at ten seeds.
    The longer side adds the first term of t's Cornish-Fisher expansion, skew (2t² + 1) / 6√n.
    Few seeds say little of the skew, so that term is capped.
    """
    t, half, centre = _quantile(count, 1), half_width(sd, count), np.asarray(mean, float)
    with np.errstate(invalid="ignore", divide="ignore"):
        term = np.asarray(skew, float) * (2 * t**2 + 1) / (6 * np.sqrt(np.asarray(count, float)))
    stretch = np.clip(np.nan_to_num(term / t), -MOST_STRETCH, MOST_STRETCH)
    return {
        "low": centre - half * (1 + np.maximum(-stretch, 0)),
        "high": centre + half * (1 + np.maximum(stretch, 0)),
    }


def within(table: pd.DataFrame, bounds: NDArray[np.float64]) -> pd.DataFrame:
    """Cut ``low`` and ``high`` to each row's bounds, unless NaN or broken by a run."""
    least, most = bounds.T
    return table.assign(
        low=table["low"].mask((table["low"] < least) & (table["min"] >= least), least),
        high=table["high"].mask((table["high"] > most) & (table["max"] <= most), most),
    )


def t_test(mean: ArrayLike, sd: ArrayLike, count: ArrayLike) -> NDArray[np.float64]:
    """The two-sided p-value of a true mean of zero."""
    counts = np.asarray(count, float)
    with np.errstate(invalid="ignore", divide="ignore"):
        t = np.abs(np.asarray(mean, float)) * np.sqrt(counts) / np.asarray(sd, float)
    return np.asarray(2 * special.stdtr(counts - 1, -t))


def with_shared_variance(
    sd: ArrayLike, count: ArrayLike, shared: ArrayLike
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The ``sd`` and ``count`` for t, when all values also have an error in common.

    Its variance is known, so it adds degrees of freedom, by Satterthwaite's rule.
    """
    sd, count, shared = (np.asarray(each, float) for each in (sd, count, shared))
    with np.errstate(invalid="ignore", divide="ignore"):
        own = sd**2 / count
        effective = np.minimum(1 + (count - 1) * (1 + shared / own) ** 2, _AS_NORMAL)
    spread = np.sqrt((own + shared) * effective)
    return np.where(shared == 0, sd, spread), np.where(shared == 0, count, effective)


def sign_test(above: NDArray[Any], below: NDArray[Any]) -> NDArray[np.float64]:
    """The two-sided p-value of a difference that is as likely to be positive as negative."""
    return np.asarray(np.minimum(2 * special.bdtr(np.minimum(above, below), above + below, 0.5), 1))


def share_interval(successes: int, trials: int) -> tuple[float, float]:
    """Clopper and Pearson's exact 95% interval of a share."""
    failures = trials - successes
    low = special.betaincinv(successes, failures + 1, ALPHA / 2) if successes else 0.0
    high = special.betaincinv(successes + 1, failures, 1 - ALPHA / 2) if failures else 1.0
    return float(low), float(high)


def _quantile(count: ArrayLike, comparisons: int) -> NDArray[np.float64]:
    distinct, position = np.unique(np.asarray(count, float), return_inverse=True)
    return np.asarray(-special.stdtrit(distinct - 1, ALPHA / 2 / max(comparisons, 1))[position])
