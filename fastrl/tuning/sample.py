"""A Sobol sample that reaches both ends of each range, and differs from attempt to attempt."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..kernels.array_types import Floats
from ..planning.axes import Range

# The best value is often an end itself, such as a discount of 1, and unlike any value near it.
# So the sample overhangs each end by this share of the range, and those points move onto the end.
_OVERHANG = 1 / 16
_BITS = 30


def sample(axes: Sequence[list[Any] | Range], count: int, attempt: int) -> list[tuple[Any, ...]]:
    columns = [
        axis.at(np.clip(along * (1 + 2 * _OVERHANG) - _OVERHANG, 0, 1))
        if isinstance(axis, Range)
        else [axis[int(share * len(axis))] for share in along]
        for axis, along in zip(axes, _shares(len(axes), count, attempt).T, strict=True)
    ]
    return list(zip(*columns, strict=True))


def _shares(dimensions: int, count: int, attempt: int) -> Floats:
    from scipy.stats import qmc

    sequence = qmc.Sobol(dimensions, scramble=False, bits=_BITS)
    digits = (sequence.random_base2((count - 1).bit_length())[:count] * 2**_BITS).astype(np.uint32)
    if attempt:  # Flipping the same bits of every point moves them all, and keeps them as even.
        digits ^= np.random.SeedSequence(attempt).generate_state(dimensions) % 2**_BITS
    return np.asarray(digits / 2**_BITS)
