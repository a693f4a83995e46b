"""Turning a table's columns into the contexts of a linear bandit."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ...errors import InputError
from ...kernels.array_types import Floats
from ...text import counted
from ..files import check_encoded
from ..tables.columns import Column, Labels
from ..tables.table import Table

MAX_LEVELS = 1000

Encoded = Floats | Labels  # one feature, or one for each label


def encode(table: Table, columns: Sequence[Column], *, beside: int) -> tuple[Floats, list[str]]:
    """The contexts, with the intercept last, and notes on what was done to the columns.

    Numbers and dates are standardised. A missing one becomes the mean, and its column gains a
    0/1 feature that says so. Text is one-hot, with "missing" as a level of its own.
    ``beside`` counts the other numbers kept for each row, which share the limit on size.
    """
    encoded: list[Encoded] = []
    done: defaultdict[str, list[str]] = defaultdict(list)
    widest, most, index = "", 0, table.index
    for column in columns:
        is_index = column is index and not column.is_text
        parts, steps = ([], ["row index ({}) dropped"]) if is_index else _encode_column(column)
        encoded += parts
        for step in steps:
            done[step].append(column.name or "unnamed")
        if parts and _width(parts[0]) > most:
            widest, most = column.name, _width(parts[0])
    features = sum(map(_width, encoded)) + 1
    advice = f"use fewer rows or columns ({widest!r} makes {counted(most, 'feature')})"
    check_encoded(len(table), features + beside, table.name, advice)

    contexts = np.zeros((len(table), features))
    position = 0
    for part in encoded:
        if isinstance(part, Labels):
            contexts[np.arange(len(table)), position + part.codes] = 1
        else:
            contexts[:, position] = part
        position += _width(part)
    contexts[:, -1] = 1
    notes = [step.format(_listed(names)) for step, names in done.items()]
    return contexts, [*notes, f"{counted(features, 'feature')} with the intercept"] * bool(columns)


def check_levels(column: Column, labels: Labels, advice: str) -> None:
    """Refuse a column with too many distinct values to be categories."""
    if len(labels.names) > MAX_LEVELS:
        raise InputError(
            f"{column.origin.name}: column {column.name!r} has {len(labels.names):,} distinct "
            f"values, and the limit is {MAX_LEVELS:,}; {advice}"
        )


def _encode_column(column: Column) -> tuple[list[Encoded], list[str]]:
    """The column's features, and the steps taken, each with a place for the names of columns."""
    kind, values = column.values()
    encoded: list[Encoded] = []
    steps = []
    if isinstance(values, Labels):
        check_levels(column, values, "leave the column out, or group its values")
        absent = values.codes < 0
        names = values.names + ("",) * bool(absent.any())
        if len(names) > 1:
            encoded.append(Labels(np.where(absent, len(names) - 1, values.codes), names))
            steps.append("text one-hot ({})")
        if values.respelled:
            steps.append("spellings such as yes and Yes merged ({})")
    else:
        absent = np.isnan(values)
        known = values[~absent]
        if len(known) and known.min() < known.max():
            encoded.append(_standardised(values))
            steps.append(f"{kind}s standardised ({{}})")
        if len(known) and absent.any():
            encoded.append(absent.astype(np.float64))
    if not encoded:
        steps.append("constant columns dropped ({})")
    elif absent.any():
        steps.append("missing values marked ({})")
    return encoded, steps


def _standardised(values: Floats) -> Floats:
    # Scaling by a power of two is exact, and keeps the squares from overflowing or vanishing.
    scaled = np.ldexp(values, -np.frexp(np.nanmax(np.abs(values)))[1])
    standard: Floats = (scaled - np.nanmean(scaled)) / np.nanstd(scaled)
    return np.nan_to_num(standard)


def _width(part: Encoded) -> int:
    return len(part.names) if isinstance(part, Labels) else 1


def _listed(names: Sequence[str]) -> str:
    if len(names) > 4:
        return counted(len(names), "column")
    # A bare position, from a table with no header, would read as a count.
    names = [f"column {name}" if name.isdecimal() else name for name in names]
    return " ".join(", ".join(names).split())  # a name may hold a line break
