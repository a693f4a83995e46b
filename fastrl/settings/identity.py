"""A hash of all that decides a setting's numbers."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

_PLAIN = int | float | str | None


def identify(code: str, values: Mapping[str, Any]) -> str:
    described = [(name, _describe(value)) for name, value in sorted(values.items())]
    return hashlib.sha256(repr([code, described]).encode()).hexdigest()[:32]


def _describe(value: Any) -> object:
    if isinstance(value, _PLAIN):
        return value
    if isinstance(value, tuple | list):
        return [_describe(item) for item in value]
    if isinstance(value, dict):
        return [(key, _describe(item)) for key, item in value.items()]
    if isinstance(value, Path):
        with value.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    if isinstance(value, np.ndarray):
        content = np.ascontiguousarray(value).data
        return value.shape, value.dtype.str, hashlib.sha256(content).hexdigest()
    if not hasattr(value, "columns"):  # a function, or a value of a user's own type
        from ..kernels.compiler.fingerprint import fingerprint, is_own

        return getattr(value, "digest", None) if is_own(value) else fingerprint(value)
    import pandas as pd

    # Cells may be anything, such as lists, but each has a text.
    cells = [col.map(repr) if col.dtype == object else col for _, col in value.items()]
    rows = np.array([pd.util.hash_pandas_object(column, index=False) for column in cells])
    return list(map(str, value.dtypes.items())), _describe(rows)
