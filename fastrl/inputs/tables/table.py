"""Opening a table, and finding its columns."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ...errors import InputError, suggestion
from ...text import counted
from ..files import check_cells, reading
from .columns import MISSING_MARKS, Column, Labels, Origin
from .delimited import read_sheet
from .spellings import Mask, name_key, resembles_number, tidy

TableLike = Path | pd.DataFrame
Marks = Iterable[str | float]
Selection = str | int | Sequence[str | int]

_TOTALS = ("total", "totals", "grandtotal", "sum", "合計")
_OTHER_FORMATS = (".xlsx", ".xls", ".ods", ".zip", ".xz", ".json", ".jsonl", ".pkl", ".npy", ".npz")


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length, and notes on what was left out."""

    name: str
    columns: tuple[Column, ...]
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.columns[0].cells)

    def column(self, wanted: str | int, role: str) -> Column:
        """The column with a name, or at a position from 0. ``role`` says what it is wanted for."""
        if not isinstance(wanted, str):
            if -len(self.columns) <= wanted < len(self.columns):
                return self.columns[wanted]
            raise InputError(
                f"{role}: {self.name} has {len(self.columns)} columns, counted from 0, "
                f"so no column {wanted}"
            )
        found = [column for column in self.columns if column.name == wanted] or [
            column for column in self.columns if name_key(column.name) == name_key(wanted)
        ]
        if len(found) > 1:
            raise InputError(
                f"{role}: {self.name} has {len(found)} columns named {wanted!r}; "
                "rename them, or give a position"
            )
        if not found:
            hint = suggestion(wanted, (column.name for column in self.columns))
            raise InputError(f"{role}: {self.name} has no column {wanted!r}; {hint}")
        return found[0]

    def select(self, wanted: Selection, role: str) -> list[Column]:
        """Columns by name, position, slice of positions ("1:33") or pattern ("x*")."""
        items = [wanted] if isinstance(wanted, str | int) else wanted
        return list(dict.fromkeys(column for item in items for column in self._expand(item, role)))

    def keep(self, rows: Mask, reason: str) -> Table:
        """The table with only ``rows``. The others were dropped for a ``reason``, "with no x"."""
        if rows.all():
            return self
        columns = tuple(replace(column, cells=column.cells[rows]) for column in self.columns)
        return Table(self.name, columns, (*self.notes, self.dropped(rows, reason)))

    def dropped(self, kept: Mask, reason: str) -> str:
        """A note on the rows that are not ``kept``, which must not be all of them."""
        if not kept.any():
            raise InputError(f"{self.name}: no row is left after dropping those {reason}")
        return f"{counted(int((~kept).sum()), 'row')} {reason} dropped"

    def _expand(self, item: str | int, role: str) -> Sequence[Column]:
        if not isinstance(item, str) or any(column.name == item for column in self.columns):
            return [self.column(item, role)]
        found: Sequence[Column]
        if bounds := re.fullmatch(r"(-?\d+)?:(-?\d+)?", item.replace(" ", "")):
            start, stop = (None if bound is None else int(bound) for bound in bounds.groups())
            if stop:
                self.column(stop - 1, role)  # a slice past the end is refused, not cut short
            found = self.columns[start:stop]
        elif "*" in item or "?" in item:
            found = [each for each in self.columns if fnmatchcase(each.name.lower(), item.lower())]
        else:
            return [self.column(item, role)]
        if not found:
            raise InputError(f"{role}: no column of {self.name} matches {item!r}")
        return found


def open_table(path: TableLike, *, header: bool = True, missing: Marks = ()) -> Table:
    """Read a table's cells. Without a ``header``, each column is named by its position."""
    marks = tuple(
        str(mark).strip() for mark in ([missing] if isinstance(missing, str) else missing)
    )
    if isinstance(path, pd.DataFrame):
        table = _from_frame(path, Origin("the DataFrame", "row", marks))
    else:
        with reading(path):
            table = _from_file(path, header, marks)
    if not table.columns or not len(table):
        raise InputError(f"{table.name} has no rows of data")
    return table


def read_table(path: TableLike | str, *, header: bool = True, missing: Marks = ()) -> pd.DataFrame:
    """A table as a dataset sees it: floats, dates and categories, indexed by a file's lines.

    Args:
        path: A ``Path`` to a text or Parquet file, or a DataFrame.
        header: Whether a text file's first row names the columns. If not, their positions do.
        missing: More marks that mean a missing value.

    Raises:
        InputError: If the table cannot be read, or could be misread.
    """
    columns, table = [], Path(path) if isinstance(path, str) else path
    for column in open_table(table, header=header, missing=missing).columns:
        kind, values = column.values()
        cells: Any = values
        if isinstance(values, Labels):
            cells = pd.Categorical.from_codes(values.codes, pd.Index(values.names))
        elif kind == "date":
            cells = pd.to_datetime(values, unit="s", utc=True)
        columns.append(pd.Series(cells, column.cells.index, name=column.name))
    return pd.concat(columns, axis=1)


def _from_frame(frame: pd.DataFrame, origin: Origin) -> Table:
    numbered = frame.reset_index(drop=True)
    columns = (Column(str(name).strip(), cells, origin) for name, cells in numbered.items())
    return Table(origin.name, tuple(columns))


def _from_file(path: Path, header: bool, marks: tuple[str, ...]) -> Table:
    suffix = path.suffix.lower()
    if suffix in _OTHER_FORMATS:
        raise InputError(f"{path}: {suffix} files are not read; save the table as CSV or Parquet")
    if suffix in (".parquet", ".parq", ".pq"):
        return _from_frame(_read_parquet(path), Origin(str(path), "row", marks))
    sheet = read_sheet(path, header=header)
    origin = Origin(str(path), "line", marks, sheet.separator, sheet.decimal)
    names = tidy(sheet.cells.iloc[0].astype("str")).tolist() if header else sheet.cells.columns
    body = sheet.cells.iloc[int(header) :]
    columns = [Column(str(name), body[position], origin) for position, name in enumerate(names)]
    # A separator at the end of each line adds no column, so -1 is still the last real one.
    while not (header and columns[-1].name) and (columns[-1].cells.str.strip() == "").all():
        columns.pop()
    if len(body):
        _refuse_totals(columns[0])
        if header and _names_are_data(columns):
            raise InputError(
                f"{path}, line {sheet.cells.index[0]}: this looks like data, not the names of "
                "columns; add a row of names, or set `header = false` for a dataset, table or log"
            )
    notes = (f"{counted(sheet.titles, 'line')} above the table skipped",) if sheet.titles else ()
    return Table(str(path), tuple(columns), notes)


def _read_parquet(path: Path) -> pd.DataFrame:
    from pyarrow import dataset

    try:
        stored = dataset.dataset(path, format="parquet", partitioning="hive")
        check_cells(stored.count_rows() * len(stored.schema), path)
        frame: pd.DataFrame = stored.to_table().to_pandas()
    except pa.ArrowException as error:
        raise InputError(f"cannot read {path} as Parquet: {error}") from None
    return frame


def _refuse_totals(first: Column) -> None:
    last = first.cells.iloc[-1]
    if name_key(last) in _TOTALS and (rows := (first.cells == last).to_numpy()).sum() == 1:
        first.refuse(rows, "begins a row of totals; delete that row")


def _names_are_data(columns: Sequence[Column]) -> bool:
    """Whether some names are like the cells below them, and none is clearly unlike."""
    names = [column.name for column in columns]
    numeric = resembles_number(pd.Series(names, dtype="str"))
    numbering = [int(name) for name in names if name.isdecimal()]
    if len(numbering) == numeric.sum() > 1 and (np.diff(numbering) == 1).all():
        return False  # 0, 1, 2, ... is what pandas writes for columns without names
    alike = False
    for column, is_number in zip(columns, numeric, strict=True):
        if column.name in MISSING_MARKS:
            continue
        below = tidy(column.cells.drop_duplicates())
        if is_number or (below == column.name).any():
            alike = True
        elif resembles_number(below).any() or 2 * len(below) <= len(column.cells):
            return False
    return alike
