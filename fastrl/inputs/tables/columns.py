"""One column of a user's table, read as numbers, as labels or as whichever it holds."""

from __future__ import annotations

import re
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

Coded = tuple[NDArray[np.intp], "pd.Series[str]"]  # each row's code or -1, and each code's text

# An empty cell, "?", and the marks of pandas.read_csv. Among labels, "None" is a word.
_NO_LABEL = (
    *("", "?", "NA", "N/A", "n/a", "<NA>", "#NA", "#N/A", "#N/A N/A", "NULL", "null"),
    *("NaN", "nan", "-NaN", "-nan", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"),
)
MISSING_MARKS = (*_NO_LABEL, "None")
_SPREADSHEET_ERRORS = ("#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!")
_TRUTH = {"true": 1, "yes": 1, "t": 1, "y": 1, "false": 0, "no": 0, "f": 0, "n": 0}
_FEW_CODES = 12  # up to this many numbers beside repeated words are codes: 2, 3, 4, "5 or more"
_NO_CODE = r"(?i:[-.–—_*/]+|#.*|n\.?[ad]\.?|nat|missing)"
_AS_MISSING = "correct it, or list it in `missing` if it marks a missing value"
_AS_TEXT = "if the column holds categories, list it in `text`"


@dataclass(frozen=True)
class Origin:
    """Where a table came from, and how it spells things."""

    name: str
    row_word: str  # what the index counts: the "line" of a file, or a "row" from 0
    missing: tuple[str, ...] = ()
    decimals: str = ".,"  # the possible decimal marks, the likelier first


@dataclass(frozen=True, eq=False)
class Labels:
    """A column of categories."""

    codes: NDArray[np.intp]  # positions in names; -1 where missing
    names: tuple[str, ...]  # in order of value if all are numbers, else of text
    respelled: bool = False  # whether spellings such as "yes" and "Yes" were merged

    def find(self, label: object) -> int | None:
        """The position of a label that was given elsewhere, however it is spelled."""
        if str(label) in self.names:
            return self.names.index(str(label))
        names = pd.Series([*self.names, str(label)], dtype="str")
        words = spellings.word_keys(spellings.tidy(names)).to_numpy()
        numbers = spellings.parse_numbers(names)
        same = np.flatnonzero((words[:-1] == words[-1]) | (numbers[:-1] == numbers[-1]))
        return int(same[0]) if len(same) == 1 else None


@dataclass(frozen=True, eq=False)
class Column:
    """Cells are read only on request, so that a fault in an unused column does not matter."""

    name: str
    cells: pd.Series
    origin: Origin
    is_text: bool = False  # whether the user said that it holds categories, exactly as typed

    def refuse(self, rows: Mask, problem: str) -> None:
        """Raise an error about the first of ``rows``, if any is true."""
        if rows.any():
            row = int(rows.argmax())
            raise InputError(
                f"{self.origin.name}, {self.origin.row_word} {self.cells.index[row]}, "
                f"column {self.name!r}: {str(self.cells.iloc[row])[:60]!r} {problem}"
            )

    def numbers(self, advice: str = _AS_MISSING) -> Floats:
        """Finite numbers, NaN where missing. Fractions count, and so do true and false."""
        if (plain := self._plain_numbers()) is not None:
            return plain
        texts, numbers = self._distinct[1], self._quantities()
        if (unread := np.isnan(numbers)).any():
            parts = texts[unread].str.extract(r"^(-?\d+) ?/ ?([1-9]\d*)$").astype(float)
            truth = texts[unread].str.lower().map(_TRUTH).astype(float)
            numbers[unread] = (parts[0] / parts[1]).fillna(truth)
        if self.origin.row_word == "line" and self.name.isdigit() and unread[:1].any():
            advice += "; if it is a column's name, leave out `header = false`"
        return self._all_read(numbers, f"is not a number; {advice}")

    def labels(self) -> Labels:
        """Categories as typed, except that 1 and 1.0 are the same one, as are "yes" and "Yes"."""
        codes, texts = self._words
        if not self.is_text:
            errors = np.append(texts.isin(_SPREADSHEET_ERRORS), False)
            self.refuse(errors[codes], f"is a spreadsheet's error; {_AS_MISSING}")
            texts = texts.str.replace(r"^(?:-(0)|(-?\d+))\.00?$", r"\1\2", regex=True)
        counts = pd.Series(np.bincount(codes[codes >= 0], minlength=len(texts)))
        keys = texts if self.is_text else spellings.word_keys(texts)
        commonest = texts.take(counts.groupby(keys).transform("idxmax").to_numpy())
        names = commonest.drop_duplicates().sort_values()
        if names.str.contains(r"\d").all():
            numbers = spellings.parse_numbers(names, self.origin.decimals)
            if (np.abs(numbers) < 2**53).all():  # longer ids would collide as floats
                names = names.take(np.argsort(numbers, kind="stable"))
        positions = pd.Index(names).get_indexer(pd.Index(commonest))
        return Labels(np.append(positions, -1)[codes], tuple(names), len(names) < texts.nunique())

    def values(self) -> tuple[str, Floats | Labels]:
        """What the column holds ("number", "date" or "text") and its values; dates in seconds."""
        if self.is_text or isinstance(self.cells.dtype, pd.CategoricalDtype):
            return "text", self.labels()
        if (plain := self._plain_numbers()) is not None:
            return "number", plain
        if self.cells.dtype.kind in "Mm":
            return "date", spellings.to_seconds(self.cells)
        codes, texts = self._distinct
        if 2 * texts.str.contains(r"\d").sum() < len(texts):
            return "text", self.labels()
        numbers, odd = self._quantities(), f"unlike other cells; {_AS_MISSING}; {_AS_TEXT}"
        unread = np.isnan(numbers)
        numeric = ~unread | spellings.resembles_number(texts)
        words = (np.bincount(codes[codes >= 0]) > 1) & ~numeric & ~texts.str.fullmatch(_NO_CODE)
        are_codes = unread.any() and words[unread].all() and numeric.sum() <= _FEW_CODES
        if 2 * numeric.sum() >= len(texts) and not are_codes:
            return "number", self._all_read(numbers, f"is not a number, {odd}")
        seconds = spellings.parse_dates(texts, self._refuse_any)
        if 2 * np.isnan(seconds).sum() <= len(texts):
            return "date", self._all_read(seconds, f"is not a date, {odd}")
        alike = spellings.resembles_quantity(texts)
        if 2 * alike.sum() > len(texts) and not are_codes:
            problem = "looks like a number, a date or index:value, in a spelling that is not read"
            self._refuse_any(alike & unread, f"{problem}; write 1.5 or 2024-01-31, or {_AS_TEXT}")
        return "text", self.labels()

    @cached_property
    def _words(self) -> Coded:
        if self.cells.dtype.kind == "O" and self.cells.dtype != "str":
            objects = self.cells.astype(object)
            nested = objects.map(pd.api.types.is_list_like).to_numpy(bool)
            self.refuse(nested, "holds several values; give each a column of its own")
            binary = objects.map(lambda cell: isinstance(cell, bytes)).to_numpy(bool)
            self.refuse(binary, "is bytes; decode the column, or leave it out")
        codes, found = pd.factorize(self.cells)
        texts = spellings.tidy(pd.Series(found).astype("str"))
        absent = texts.isin((("",) if self.is_text else _NO_LABEL) + self.origin.missing)
        if self.origin.missing:
            numbers = spellings.parse_numbers(texts, self.origin.decimals)
            absent |= np.isin(numbers, self._missing_numbers())
        return _without(absent, codes, texts)

    @cached_property
    def _distinct(self) -> Coded:
        return _without(self._words[1] == "None", *self._words)

    def _missing_numbers(self) -> Floats:
        return np.asarray(pd.to_numeric(list(self.origin.missing), errors="coerce"), np.float64)

    def _plain_numbers(self) -> Floats | None:
        """The quick way, for a column of numbers or of text that spells them as programs do."""
        if self.cells.dtype.kind in "iuf":
            numbers = self.cells.to_numpy(np.float64, na_value=np.nan)
        elif self.cells.dtype == "str" and self.origin.decimals[0] == ".":
            texts, absent = pa.array(self.cells), MISSING_MARKS + self.origin.missing
            if (first := texts[0].as_py()) not in absent and re.search(r"[^-+.\deE]", first or ""):
                return None  # at once, since a cast that fails is slow
            try:
                kept = pc.if_else(pc.is_in(texts, pa.array(absent, texts.type)), None, texts)
                numbers = np.array(kept.cast(pa.float64()))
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
        bare, factor = spellings.without_unit(self._distinct[1])
        return factor * spellings.parse_numbers(bare, self.origin.decimals, self._refuse_any)

    def _all_read(self, values: Floats, problem: str) -> Floats:
        """Spread the value of each distinct text over the rows, if all are finite."""
        self._refuse_any(np.isnan(values), problem)
        self._refuse_any(np.isinf(values), "is not finite")
        return np.append(values, np.nan)[self._distinct[0]]

    def _refuse_any(self, texts: Mask, problem: str) -> None:
        self.refuse(np.append(texts, False)[self._distinct[0]], problem)


def _without(absent: pd.Series[bool], codes: NDArray[np.intp], texts: pd.Series[str]) -> Coded:
    kept = ~absent.to_numpy(bool)
    renumbered = np.append(np.where(kept, kept.cumsum() - 1, -1), -1)
    return renumbered[codes], texts[kept].reset_index(drop=True)
