"""Student's t and the sign test, from scipy.special, which loads much faster than scipy.stats."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

ALPHA = 0.05


def half_width(sd: ArrayLike, count: ArrayLike, comparisons: int = 1) -> NDArray[np.float64]:
    """Half of a mean's 95% interval, held over ``comparisons`` at once; NaN below two values."""
    counts = np.asarray(count, float)
    distinct, position = np.unique(counts, return_inverse=True)
    quantiles = -special.stdtrit(distinct - 1, ALPHA / 2 / max(comparisons, 1))
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(quantiles[position] * np.asarray(sd, float) / np.sqrt(counts))


def t_test(mean: ArrayLike, sd: ArrayLike, count: ArrayLike) -> NDArray[np.float64]:
    """The two-sided p-value of a true mean of zero."""
    counts = np.asarray(count, float)
    with np.errstate(invalid="ignore", divide="ignore"):
        t = np.abs(np.asarray(mean, float)) * np.sqrt(counts) / np.asarray(sd, float)
    return np.asarray(2 * special.stdtr(counts - 1, -t))


def sign_test(above: NDArray[Any], below: NDArray[Any]) -> NDArray[np.float64]:
    """The two-sided p-value of a difference that is as likely to be positive as negative."""
    return np.asarray(np.minimum(2 * special.bdtr(np.minimum(above, below), above + below, 0.5), 1))


def share_interval(successes: int, trials: int) -> tuple[float, float]:
    """Clopper and Pearson's exact 95% interval of a share."""
    failures = trials - successes
    low = special.betaincinv(successes, failures + 1, ALPHA / 2) if successes else 0.0
    high = special.betaincinv(successes + 1, failures, 1 - ALPHA / 2) if failures else 1.0
    return float(low), float(high)
