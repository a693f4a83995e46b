"""One column of a user's table, read as numbers, as labels or as whichever it holds."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ...errors import InputError
from ...kernels.array_types import Floats
from . import spellings
from .spellings import Mask

# An empty cell, "?", and the marks of pandas.read_csv.
MISSING_MARKS = (
    *("", "?", "NA", "N/A", "n/a", "<NA>", "#NA", "#N/A", "#N/A N/A", "NULL", "null", "None"),
    *("NaN", "nan", "-NaN", "-nan", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"),
)
_TRUTH = {"true": 1, "yes": 1, "t": 1, "y": 1, "false": 0, "no": 0, "f": 0, "n": 0}
_FEW_CODES = 12  # up to this many numbers beside repeated words are codes: 2, 3, 4, "5 or more"


@dataclass(frozen=True)
class Origin:
    """Where a table came from, and how it spells things."""

    name: str
    row_word: str  # what the index counts: the "line" of a file, or a "row" from 0
    missing: tuple[str, ...] = ()
    separator: str = ","
    decimal: str | None = None


@dataclass(frozen=True, eq=False)
class Labels:
    """A column of categories."""

    codes: NDArray[np.intp]  # positions in names; -1 where missing
    names: tuple[str, ...]  # in order of value if all are numbers, else of text
    respelled: bool = False  # whether spellings such as "yes" and "Yes" were merged

    def find(self, label: object) -> int | None:
        """The position of a label that was given elsewhere, however it is spelled."""
        given = pd.Series([*self.names, str(label)], dtype="str")
        if str(label) in self.names:
            return self.names.index(str(label))
        *codes, code = Column("", given, Origin("", "row", decimal=".")).labels().codes.tolist()
        return codes.index(code) if code in codes else None


@dataclass(frozen=True, eq=False)
class Column:
    """Cells are read only on request, so that a fault in an unused column does not matter."""

    name: str
    cells: pd.Series
    origin: Origin

    def refuse(self, rows: Mask, problem: str) -> None:
        """Raise an error about the first of ``rows``, if any is true."""
        if rows.any():
            row = int(rows.argmax())
            raise InputError(
                f"{self.origin.name}, {self.origin.row_word} {self.cells.index[row]}, "
                f"column {self.name!r}: {str(self.cells.iloc[row])[:60]!r} {problem}"
            )

    def numbers(self) -> Floats:
        """Finite numbers, NaN where missing. Fractions count, and so do true and false."""
        if (plain := self._plain_numbers()) is not None:
            return plain
        _, texts, _ = self._distinct
        numbers = self._quantities()
        if (unread := np.isnan(numbers)).any():
            parts = texts[unread].str.extract(r"^(-?\d+) ?/ ?([1-9]\d*)$").astype(float)
            truth = texts[unread].str.lower().map(_TRUTH).astype(float)
            numbers[unread] = (parts[0] / parts[1]).fillna(truth)
        return self._all_read(numbers, "is not a number")

    def labels(self) -> Labels:
        """Categories. 1 and 1.0 are the same one, as are "yes" and "Yes"."""
        codes, texts, numbers = self._distinct
        if (np.abs(numbers) < 2**53).all():  # longer ids would collide as floats
            values, positions = np.unique(numbers + 0.0, return_inverse=True)
            names = [repr(value).removesuffix(".0") for value in values.tolist()]
            return Labels(np.append(positions, -1)[codes], tuple(names))
        counts = pd.Series(np.bincount(codes[codes >= 0], minlength=len(texts)))
        commonest = counts.groupby(spellings.word_keys(texts)).transform("idxmax")
        positions, words = pd.factorize(texts.take(commonest.to_numpy()), sort=True)
        return Labels(np.append(positions, -1)[codes], tuple(words), len(words) < texts.nunique())

    def values(self) -> tuple[str, Floats | Labels]:
        """What the column holds ("number", "date" or "text") and its values; dates in seconds."""
        if (plain := self._plain_numbers()) is not None:
            return "number", plain
        if self.cells.dtype.kind in "Mm":
            return "date", spellings.to_seconds(self.cells)
        if isinstance(self.cells.dtype, pd.CategoricalDtype):
            return "text", self.labels()
        codes, texts, numbers = self._distinct
        if len(texts) and np.isnan(numbers).all() and not texts.str.contains(r"\d").any():
            return "text", self.labels()
        numbers = self._quantities()
        if not (unread := np.isnan(numbers)).any():
            return "number", self._all_read(numbers, "")
        numeric = ~unread | spellings.resembles_number(texts)
        if 2 * numeric.sum() >= len(texts):
            repeats = np.bincount(codes[codes >= 0])[unread] > 1
            if numeric.sum() > _FEW_CODES or numeric[unread].any() or not repeats.all():
                return "number", self._all_read(numbers, "is not a number, unlike other cells")
        with self._unambiguous(codes):
            seconds = spellings.parse_dates(texts)
        if 2 * np.isnan(seconds).sum() <= len(texts):
            return "date", self._all_read(seconds, "is not a date, unlike other cells")
        return "text", self.labels()

    @cached_property
    def _distinct(self) -> tuple[NDArray[np.intp], pd.Series[str], Floats]:
        """Each row's code (-1 if missing), and the text and number (or NaN) of each code."""
        if self.cells.dtype.kind == "O" and self.cells.dtype != "str":
            objects = self.cells.astype(object)
            nested = objects.map(pd.api.types.is_list_like).to_numpy(bool)
            self.refuse(nested, "holds several values; give each a column of its own")
            binary = objects.map(lambda cell: isinstance(cell, bytes)).to_numpy(bool)
            self.refuse(binary, "is bytes; decode the column, or leave it out")
        codes, found = pd.factorize(self.cells)
        texts = spellings.tidy(pd.Series(found).astype("str"))
        texts = texts.mask(texts.isin(MISSING_MARKS + self.origin.missing))
        with self._unambiguous(codes):
            numbers = spellings.parse_numbers(texts, self.origin.decimal, self.origin.separator)
        kept = texts.notna().to_numpy() & ~np.isin(numbers, self._missing_numbers())
        renumbered = np.append(np.where(kept, kept.cumsum() - 1, -1), -1)
        return renumbered[codes], texts[kept].reset_index(drop=True), numbers[kept]

    def _missing_numbers(self) -> Floats:
        return np.asarray(pd.to_numeric(list(self.origin.missing), errors="coerce"), np.float64)

    def _plain_numbers(self) -> Floats | None:
        """The quick way, for a column of numbers or of text that spells them as programs do."""
        origin = self.origin
        if self.cells.dtype.kind in "iuf":
            numbers = self.cells.to_numpy(np.float64, na_value=np.nan)
        elif (
            self.cells.dtype == "str"
            and spellings.likely_mark(origin.decimal, origin.separator) == "."
        ):
            texts = pa.array(self.cells)
            absent = pc.is_in(texts, pa.array(MISSING_MARKS + origin.missing, texts.type))
            try:
                numbers = np.array(pc.if_else(absent, None, texts).cast(pa.float64()))
            except pa.ArrowInvalid:
                return None
        else:
            return None
        marks = self._missing_numbers()
        if self.cells.dtype == np.float32:
            marks = marks.astype(np.float32).astype(np.float64)
        numbers = np.where(np.isin(numbers, marks), np.nan, numbers)
        self.refuse(np.isinf(numbers), "is not finite")
        return numbers

    def _quantities(self) -> Floats:
        """The number in each distinct text, allowing for a unit that they share."""
        codes, texts, numbers = self._distinct
        if not np.isnan(numbers).all():
            return numbers.copy()
        bare, factor = spellings.without_unit(texts)
        with self._unambiguous(codes):
            return factor * spellings.parse_numbers(
                bare, self.origin.decimal, self.origin.separator
            )

    def _all_read(self, values: Floats, problem: str) -> Floats:
        """Spread the value of each distinct text over the rows, if all are finite."""
        codes, _, _ = self._distinct
        rows = np.append(values, np.nan)[codes]
        advice = "correct it, or list it in `missing` if it marks a missing value"
        if self.origin.row_word == "line" and np.isnan(rows[:1]).all() and self.name.isdigit():
            advice += "; if it is a column's name, leave out `header = false`"
        self.refuse(np.isnan(rows) & (codes >= 0), f"{problem}; {advice}")
        self.refuse(np.isinf(rows), "is not finite")
        return rows

    @contextmanager
    def _unambiguous(self, codes: NDArray[np.intp]) -> Iterator[None]:
        try:
            yield
        except spellings.AmbiguousError as error:
            self.refuse(codes == error.position, error.reason)
