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

from ...errors import InputError, suggestion
from ...text import counted
from ..files import reading
from ..formats import read_frame
from .columns import MISSING_MARKS, Column, Labels, Origin
from .delimited import read_sheet
from .spellings import Mask, name_key, resembles_number, tidy

TableLike = Path | pd.DataFrame
Marks = Iterable[str | float]
Selection = str | int | Sequence[str | int]

_TOTAL = r"(?i:[ *]*(?:(?:grand |sub-?)?totals?|sum|合計|小計|総計|total \(.*)[ *:.]*)"
_AVERAGE = ("average", "avg", "mean", "median", "all", "平均")  # labels too, so only at the end
_RULE = r" *[-=:]{2,} *"


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length, and notes on what was left out."""

    name: str
    columns: tuple[Column, ...]
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.columns[0].cells)

    @property
    def index(self) -> Column | None:
        """The unnamed first column in which pandas and R keep the rows' labels."""
        first = self.columns[0]
        return first if first.name in ("", "Unnamed: 0") and first.cells.is_unique else None

    def column(self, wanted: str | int, role: str) -> Column:
        """The column with a name, or at a position from 0. ``role`` says what it is wanted for."""
        if not isinstance(wanted, str):
            if -len(self.columns) <= wanted < len(self.columns):
                return self.columns[wanted]
            size = counted(len(self.columns), "column")
            raise InputError(f"{role}: {self.name} has {size}, from 0, so no column {wanted}")
        found = [each for each in self.columns if each.name == wanted]
        found = found or [each for each in self.columns if name_key(each.name) == name_key(wanted)]
        if len(found) > 1:
            problem = f"has {len(found)} columns named {wanted!r}; rename them, or give a position"
            raise InputError(f"{role}: {self.name} {problem}")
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
            found = self.columns[bool(self.index) if start is None else start : stop]
        elif "*" in item or "?" in item:
            named = self.columns[bool(self.index) :]
            found = [each for each in named if fnmatchcase(each.name.lower(), item.lower())]
        else:
            return [self.column(item, role)]
        if not found:
            raise InputError(f"{role}: no column of {self.name} matches {item!r}")
        return found


def open_table(
    path: TableLike,
    *,
    header: bool | None = None,
    missing: Marks = (),
    encoding: str = "utf-8",
    text: Selection = (),
) -> Table:
    """Read a table's cells. A ``header`` of None is one that must not look like data."""
    marks = (missing,) if isinstance(missing, str) else tuple(str(m).strip() for m in missing)
    if isinstance(path, pd.DataFrame):
        table = _from_frame(path, Origin("the DataFrame", "row", marks))
    else:
        with reading(path):
            table = _from_file(path, header, marks, encoding)
    if not table.columns or not len(table):
        raise InputError(f"{table.name} has no rows of data")
    texts = table.select(text, "text")
    columns = tuple(replace(each, is_text=each in texts) for each in table.columns)
    for column in columns[:-1][:2]:  # the first may be an index
        _refuse_summaries(column, columns[-1])
    return replace(table, columns=columns)


def read_table(path: TableLike | str, **options: Any) -> pd.DataFrame:
    """A table as a dataset sees it: floats, dates and categories, indexed by a file's lines.

    The ``options`` are a dataset's ``header``, ``missing``, ``encoding`` and ``text``.
    """
    columns = []
    for column in open_table(Path(path) if isinstance(path, str) else path, **options).columns:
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


def _from_file(path: Path, header: bool | None, marks: tuple[str, ...], encoding: str) -> Table:
    if (frame := read_frame(path, encoding)) is not None:
        return _from_frame(frame, Origin(str(path), "row", marks))
    is_stated, header = header is not None, header is not False
    cells, decimals, titles = read_sheet(path, encoding, header=header)
    origin = Origin(str(path), "line", marks, decimals)
    names = tidy(cells.iloc[0].astype("str")).tolist() if header else cells.columns
    body = cells.iloc[int(header) :]
    columns = [Column(str(name), body[position], origin) for position, name in enumerate(names)]
    # A separator at the end of each line adds no column, so -1 is still the last real one.
    while not (header and columns[-1].name) and (columns[-1].cells.str.strip() == "").all():
        columns.pop()
    if len(body) and not is_stated and _names_are_data(columns):
        raise InputError(
            f"{path}, line {cells.index[0]}: this looks like data, not the names of columns; add a "
            "row of names, or for a dataset, table or log say which it is: `header = false` or true"
        )
    notes = (f"{counted(titles, 'line')} above the table skipped",) if titles else ()
    return Table(str(path), tuple(columns), notes)


def _refuse_summaries(column: Column, last: Column) -> None:
    """Refuse the rows that a report adds to its data: totals, averages and ruled lines."""
    cells = column.cells
    if cells.dtype != "str" or column.is_text:
        return
    found = cells.drop_duplicates()
    averages = [cell for cell in cells.iloc[-3:] if name_key(cell) in _AVERAGE]
    if words := [*found[found.str.fullmatch(f"(?:{_TOTAL}|{_RULE})")], *averages]:
        advice = "delete that row, or if it is data, list the column in `text`"
        dashes, ending = (each.astype("str").str.fullmatch(_RULE) for each in (cells, last.cells))
        column.refuse((dashes & ending).to_numpy(), f"is part of a ruled line; {advice}")
        rare = (~cells.duplicated(keep=False) | cells.str.match("(?i) *sub")) & ~dashes
        column.refuse((cells.isin(words) & rare).to_numpy(), f"marks a row of totals; {advice}")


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
