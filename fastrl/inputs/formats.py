"""Tables that are not delimited text: those that a library reads, and those refused by name."""

import csv
import io
import re
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from ..errors import InputError
from .files import check_cells, open_text

_UNREAD = (".xlsx", ".xls", ".ods", ".zip", ".xz", ".json", ".jsonl", ".pkl", ".npy", ".npz")
_SAMPLE_LINES = 200
_LIBSVM = re.compile(r"[-+.,\deE]+(\s+(qid|\d+):[^\s:,;]+)*\s*(#.*)?")
# A label, perhaps a weight or a tag, and after the bar a namespace or a feature with its value.
_VOWPAL_WABBIT = re.compile(r"(shared|[-+.,:\d]*)( [^\s|]+)? ?\|((?<= \|)\w+ \w|[^|]*\w:[-+.\d]).*")
_DOUBLE_COLONS = re.compile(r"\w+::(.*::.*|[^,;|\s]*)")


def read_frame(path: Path, encoding: str) -> pd.DataFrame | None:
    """The table in a Parquet, ARFF or LIBSVM file, or None if the file is delimited text."""
    suffix = path.suffix.lower()
    if suffix in _UNREAD:
        raise InputError(f"{path}: {suffix} files are not read; save the table as CSV or Parquet")
    if suffix in (".parquet", ".parq", ".pq"):
        return _read_parquet(path)
    with open_text(path, encoding) as file:
        content = (text for line in file if (text := line.strip()) and text[0] not in "%#")
        head = list(islice(content, _SAMPLE_LINES))
    if head and head[0].lower().startswith("@relation"):
        return _read_arff(path, encoding)
    if not any(":" in line or " |" in line for line in head):
        return None
    if all(map(_LIBSVM.fullmatch, head)):
        return _read_libsvm(path, encoding)
    if all(map(_VOWPAL_WABBIT.fullmatch, head)):
        raise InputError(
            f"{path} holds Vowpal Wabbit lines, which are not read; save it as CSV, with a column "
            "for each feature and for each part of the label (a reward is minus a cost)"
        )
    if all(map(_DOUBLE_COLONS.fullmatch, head)):
        raise InputError(f"{path}: '::' is not read as a separator; replace each with a tab")
    return None


def _read_parquet(path: Path) -> pd.DataFrame:
    from pyarrow import dataset

    try:
        stored = dataset.dataset(path, format="parquet", partitioning="hive")
        check_cells(stored.count_rows() * len(stored.schema), path)
        frame: pd.DataFrame = stored.to_table().to_pandas()
    except pa.ArrowException as error:
        raise InputError(f"cannot read {path} as Parquet: {error}") from None
    return frame


def _read_arff(path: Path, encoding: str) -> pd.DataFrame:
    from scipy.io import arff

    with open_text(path, encoding) as file:
        lines = [line.strip() for line in file]
    try:
        records, attributes = arff.loadarff(io.StringIO("\n".join(lines)))
    except (OSError, ValueError, LookupError, RuntimeError, StopIteration, csv.Error) as error:
        raise InputError(
            f"cannot read {path} as ARFF ({str(error) or 'it has no @data'}); it must have full "
            "rows of numbers, dates and nominal values in ASCII, or else be saved as CSV"
        ) from None
    for number, line in enumerate(lines, 1):  # SciPy drops the cells that have no attribute.
        unquoted = re.sub(r"""^[%@].*|'[^']*'|"[^"]*"|%.*""", "", line).rstrip(",")
        if unquoted.count(",") >= len(attributes.names()):
            raise InputError(f"{path}, line {number}: this ARFF row has more cells than attributes")
    columns = {name: records[name] for name in attributes.names()}
    return pd.DataFrame(
        {
            name: pd.Categorical(cells.astype(str)) if cells.dtype.kind == "S" else cells
            for name, cells in columns.items()
        }
    )


def _read_libsvm(path: Path, encoding: str) -> pd.DataFrame:
    """The label is column 0, and the features follow it."""
    try:
        from sklearn.datasets import load_svmlight_file
    except ImportError:
        raise InputError(
            f"{path} is in LIBSVM form, which needs the optional package scikit-learn: "
            "pip install scikit-learn"
        ) from None
    with open_text(path, encoding) as file:
        content = io.BytesIO(file.read().encode())
    try:
        features, labels = load_svmlight_file(content)
    except (ValueError, OverflowError) as error:
        raise InputError(
            f"cannot read {path} as LIBSVM ({error}); each line must have one label, "
            "and then index:value pairs in rising order"
        ) from None
    check_cells(len(labels) * (features.shape[1] + 1), path)
    return pd.DataFrame(np.column_stack([labels, features.toarray()]))
