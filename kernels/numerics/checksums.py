"""A checksum of a column of numbers that does not depend on the order of its rows."""

import numpy as np

from ..array_types import Floats, Ints
from ..compiler.entry import FLOAT, INT, array
from ..compiler.jit import kernel
from .standalone import standalone

_MIXER = np.uint64(0x9E3779B97F4A7C15)


@kernel
def _mixed(word: np.uint64) -> np.uint64:
    return (word ^ word >> np.uint64(32)) * _MIXER


@standalone(array(INT), array(INT), array(FLOAT))
def sum_cells(_: object, runs: Ints, keys: Ints, values: Floats) -> tuple[np.uint64, np.uint64]:
    """That of the rows, each named by its run and key, and that of their values other than NaN."""
    rows = cells = np.uint64(0)
    for i in range(len(runs)):
        row, value = _mixed(np.uint64(runs[i]) + np.uint64(keys[i]) * _MIXER), np.float64(values[i])
        rows += row
        cells += _mixed(value.view(np.uint64) ^ row) if value == value else np.uint64(0)
    return rows, cells
