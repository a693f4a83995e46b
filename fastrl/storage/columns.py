"""From NumPy's arrays to Arrow's columns, with as little copying as can be."""

import math
from typing import Any

import numpy as np
import pyarrow as pa

from ..kernels.array_types import Ints


def spread(values: Ints, shape: tuple[int, int]) -> pa.Array:
    """Unlike `np.repeat` this releases the GIL, and Arrow reuses memory without page faults."""
    count = math.prod(shape)
    memory = pa.allocate_buffer(8 * count)
    np.frombuffer(memory, np.int64).reshape(shape)[:] = values
    return pa.Array.from_buffers(pa.int64(), count, [None, memory])


def with_nulls(values: Any) -> pa.Array:
    has_nan = not len(values) or np.isnan(values.min())  # Without any, nothing is copied.
    return pa.array(values, from_pandas=bool(has_nan))


def conform(table: pa.Table, types: dict[str, pa.DataType]) -> pa.Table:
    present = set(table.column_names)
    columns = [
        table[name] if name in present else pa.nulls(len(table), types[name]) for name in types
    ]
    fitted = [
        column if column.type == kind else column.cast(kind, safe=False)
        for column, kind in zip(columns, types.values(), strict=True)
    ]
    return pa.Table.from_arrays(fitted, list(types))
