import math
import struct

import numpy as np

from fastrl.kernels.numerics.checksums import sum_cells


def mixed(word):
    return (word ^ word >> 32) * 0x9E3779B97F4A7C15 % 2**64


def test_it_is_the_sum_written_out_in_whole_numbers():
    rng = np.random.default_rng(0)
    runs, keys, values = (
        rng.integers(2**63, size=37),
        rng.integers(999, size=37),
        rng.normal(size=37),
    )
    values[:3] = math.nan, math.inf, -0.0
    rows = cells = 0
    for run, key, value in zip(runs.tolist(), keys.tolist(), values.tolist(), strict=True):
        rows += (row := mixed((run + key * 0x9E3779B97F4A7C15) % 2**64))
        if not math.isnan(value):
            cells += mixed(struct.unpack("Q", struct.pack("d", value))[0] ^ row)
    assert sum_cells(runs, keys, values) == (rows % 2**64, cells % 2**64)
