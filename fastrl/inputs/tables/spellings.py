"""The ways that people and spreadsheets spell numbers, dates and words.

The parsers take a column's distinct texts, and give NaN for any text they cannot read.
"""

from __future__ import annotations

import re
import unicodedata
import warnings
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...kernels.array_types import Floats

Mask = NDArray[np.bool_]
Refuse = Callable[[Mask, str], None]  # told which texts can be read in two ways, and why


def _number(decimal: str, thousands: str) -> str:
    whole = rf"(?:[1-9][0-9]{{0,2}}(?:[{thousands} '][0-9]{{3}})+|[0-9]+)"
    digits = rf"(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)"
    return rf"[-+]?(?:{digits}(?:[eE][-+]?[0-9]+)?|inf|Inf|INF|infinity|Infinity)"


_NUMBER = {".": _number(".", ","), ",": _number(",", ".")}  # by decimal mark
_ANY_NUMBER = f"(?:{_NUMBER['.']}|{_NUMBER[',']})"
_WITH_UNIT = re.compile(rf"-?([$€£¥] ?)?{_ANY_NUMBER}( ?[^\d\s]+)?")

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?"
_YEAR_LAST = r"(?:\d\d?[-/]\d\d?[-/](?:\d\d)?\d\d|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d)"
_NAMED_MONTH = rf"(?:[A-Za-z]+,? )?(?:\d\d?[ -]{_MONTH},?[ -]|{_MONTH} \d\d?,? )(?:\d\d)?\d\d"
_DATE = rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?|{_YEAR_LAST}|{_NAMED_MONTH}"

_DRESSED_NUMBER = rf"(?:[A-Z]{{3}} |[A-Z]{{1,2}}\$|[-~(\[\"'$€£¥₹₩] ?)*{_ANY_NUMBER}\D{{0,12}}"
_PAIRS = rf"(?:.* )?\S+:{_ANY_NUMBER}(?: .*)?"
_OTHER_DATE = r"(?:\D+ )?(?:\d{4}[-/.年][QW]?\d\d?|\d\d?[/月]\d+|\d\d?\S{0,2} \D+ \d{4})(?:\D.*)?"
_PART_DATE = rf"(?:\d\d?[ -])?{_MONTH}[ -]\d.*|\d\d?[ -]{_MONTH}|\d{{8}}[T ]\d.*"
_CODE = r"\d+(?:st|nd|rd|th|[A-J])|\d+\+.*|\d+\.\d+\.\d+"


def tidy(texts: pd.Series[str]) -> pd.Series[str]:
    """Strip spaces, and undo differences that readers do not see, such as full-width digits."""
    if not texts.str.isascii().all():
        texts = texts.str.normalize("NFKC").str.replace("−", "-")
    return texts.str.strip().str.strip("\0").str.replace(r"^'(.*)'$", r"\1", regex=True)


def name_key(name: object) -> str:
    """What is left of a name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", str(name)).casefold())


def word_keys(texts: pd.Series[str]) -> pd.Series[str]:
    """Equal for "yes", "Yes" and "YES.", but not for codes such as "a" and "A", "Aa" and "aa"."""
    plain = texts.str.removesuffix(".")
    lower = plain.str.lower()
    usual_case = plain.str.isupper() | plain.str.istitle() | (plain.str[1:] == lower.str[1:])
    return lower.where(usual_case & ((plain.str.len() > 2) | (lower == "no")), texts)


def decimal_marks(cells: Iterable[str], separator: str) -> str:
    """The one decimal mark that the cells show, or else both, with the likelier first."""
    marks = set()
    for cell in {cell.strip() for cell in cells if "," in cell or "." in cell}:
        fitting = [mark for mark, number in _NUMBER.items() if re.fullmatch(number, cell)]
        if len(fitting) == 1:
            marks.add(fitting[0])
    return marks.pop() if len(marks) == 1 else ",." if separator == ";" else ".,"


def resembles_number(texts: pd.Series[str]) -> Mask:
    """True for numbers, and for near misses such as an accountant's "(12.5)"."""
    return texts.str.fullmatch(rf"\(?{_ANY_NUMBER}[-)]?").to_numpy(bool)


def resembles_quantity(texts: pd.Series[str]) -> Mask:
    """True for what may be a number, a date or index:value in a spelling that is not read."""
    alike = texts.str.fullmatch(f"(?:{_DRESSED_NUMBER}|{_PAIRS}|{_OTHER_DATE}|{_PART_DATE})")
    return (alike & ~texts.str.fullmatch(f"(?:{_CODE})")).to_numpy(bool)


def parse_numbers(texts: pd.Series[str], marks: str = ".", refuse: Refuse | None = None) -> Floats:
    """Read numbers with either decimal mark. If they fit both, ``marks`` are the possible ones."""
    fits = {mark: texts.str.fullmatch(number).to_numpy(bool) for mark, number in _NUMBER.items()}
    lead = int(fits[","].sum() - fits["."].sum())
    mark = "," if lead > 0 else "." if lead < 0 else marks[0]
    if refuse and not lead and len(marks) > 1:
        refuse(
            fits[mark] & texts.str.contains(marks[1], regex=False).to_numpy(bool),
            "may have a decimal mark or a thousands mark; save it without thousands marks, "
            "or with more decimals",
        )
    skipped = r"^\+|[, ']" if mark == "." else r"^\+|[. ']"
    digits = texts.where(fits[mark]).str.replace(skipped, "", regex=True)
    return np.array(digits.str.replace(",", ".").astype("float64[pyarrow]"), np.float64)


def without_unit(texts: pd.Series[str]) -> tuple[pd.Series[str], float]:
    """Remove the first text's unit, as in "$12" or "12 kg", from all. Also gives its factor."""
    match = _WITH_UNIT.fullmatch(texts.iloc[0]) if len(texts) else None
    before, after = match.groups("") if match else ("", "")
    is_code = after[:1].isalpha() and not texts.str.endswith(after).all()  # as 1st and 2nd are
    if not (before or after) or is_code or resembles_number(texts).any():
        return texts, 1
    bare = texts.str.replace(before, "", n=1) if before else texts
    return (bare.str.removesuffix(after) if after else bare), 0.01 if "%" in after else 1


def parse_dates(texts: pd.Series[str], refuse: Refuse) -> Floats:
    """Read dates and times of day as seconds since 1970, in UTC where they name a zone."""
    texts = texts.str.replace(r"^(\d{4})年(\d\d?)月(\d\d?)日", r"\1-\2-\3", regex=True)
    dated = texts.str.fullmatch(rf"(?:{_DATE})(?:(?:T|,? +){_TIME} ?(?:Z|UTC|GMT|[-+][\d:]+)?)?")
    timed = texts.str.fullmatch(_TIME)
    if not (dated | timed).any():
        return np.full(len(texts), np.nan)
    stamps = _year_first(texts.where(dated), refuse).mask(timed, "1970-01-01 " + texts)
    seconds = to_seconds(pd.to_datetime(stamps, format="ISO8601", utc=True, errors="coerce"))
    # Month names and AM or PM need the parser that is a hundred times slower.
    rest = np.isnan(seconds) & stamps.notna().to_numpy()
    with warnings.catch_warnings(action="ignore"):
        slow = pd.to_datetime(stamps[rest], format="mixed", utc=True, errors="coerce")
    seconds[rest] = to_seconds(slow)
    return seconds


def to_seconds(times: pd.Series) -> Floats:
    """Timestamps as seconds since 1970, or durations as seconds."""
    if times.dtype.kind == "M":
        times = pd.to_datetime(times, utc=True) - pd.Timestamp(0, unit="s", tz="UTC")
    return np.array(times.dt.total_seconds(), np.float64)


def _year_first(stamps: pd.Series[str], refuse: Refuse) -> pd.Series[str]:
    """Rewrite the likes of 31/01/2024 and 1/31/24, in the one order that fits the whole column."""
    if not stamps.str.match(_YEAR_LAST).any():
        return stamps
    pattern = r"^(\d\d?)[-/.](\d\d?)[-/.](\d+)"
    first, second, _ = stamps.str.extract(pattern).to_numpy(np.float64).T
    day_first = (first > 12).any() or stamps.str.match(r"\d\d?\.").any()
    if day_first == (second > 12).any():  # both orders are ruled out, or neither is
        refuse(
            second > 12 if day_first else np.abs(first - second) > 0,
            "is among dates that may have the day or the month first; write them as 2024-01-31",
        )
    iso = stamps.str.replace(pattern, r"\3-\2-\1" if day_first else r"\3-\1-\2", regex=True)
    iso = iso.str.replace(r"^(69|[7-9]\d)-(\d)", r"19\1-\2", regex=True)  # as strptime reads %y
    return iso.str.replace(r"^(\d\d)-(\d)", r"20\1-\2", regex=True)
