"""Splitting CSV and its kin into columns of text, keeping each row's line number."""

import csv
import io
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from ...errors import InputError
from ...text import counted
from ..files import check_cells
from .spellings import decimal_mark

Row = list[str]

_SEPARATORS = "\t;,|"  # of equally good ones the first wins; spaces are the last resort
_SAMPLE_LINES = 200
_SAMPLE_CELLS = 20_000
_CHUNK_CELLS = 500_000


@dataclass(frozen=True, eq=False)
class Sheet:
    """The cells of a text table, header included."""

    cells: pd.DataFrame  # of strings, indexed by line number
    separator: str
    decimal: str | None  # the decimal mark, if the first rows leave no doubt
    titles: int  # lines of text skipped above the table


def read_sheet(path: Path, *, header: bool) -> Sheet:
    """Split the file, leaving out empty rows and any titles or comments above the table."""
    with io.TextIOWrapper(pa.input_stream(path), encoding="utf-8-sig") as file:
        head = list(islice(file, _SAMPLE_LINES))
        separator = _find_separator(head)
        sample = [row for _, row in _split(head, separator, path, strict=False)]
        filled = [row for row in sample if _reach(row)]
        if not filled:
            raise InputError(f"{path} is empty")
        width, _ = _usual_width(filled)
        _check_size(path, width)
        used = max(_reach(row) for row in filled if len(row) == width)
        top = next(
            (
                position
                for position, (row, below) in enumerate(zip(sample, [*sample[1:], []], strict=True))
                if _reach(row) and not _is_title(row, below, used, header)
            ),
            0,
        )
        rows = islice(_split(chain(head, file), separator, path, strict=True), top, None)
        cells = _gather(rows, width, used, path)
    titles = sum(_reach(row) > 0 for row in sample[:top])
    decimal = decimal_mark(islice(chain.from_iterable(sample[top:]), _SAMPLE_CELLS))
    return Sheet(cells, separator, decimal, titles)


def _check_size(path: Path, width: int) -> None:
    """Count the lines first, which is far quicker than splitting them."""
    lines = 0
    with pa.input_stream(path) as stream:
        while block := stream.read(2**22):
            lines += block.count(b"\n") or block.count(b"\r")
            check_cells(lines * width, path)


def _split(
    lines: Iterable[str], separator: str, path: Path | None = None, *, strict: bool = False
) -> Iterator[tuple[int, Row]]:
    """Each row with the line it starts on."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise InputError(f"{path}, line {line}: a quote is misplaced ({error})") from None


def _find_separator(lines: list[str]) -> str:
    """The separator that splits the most lines into the same number of cells."""
    agreeing = {}
    for separator in _SEPARATORS:
        rows = [row for _, row in _split(lines, separator) if _reach(row)]
        width, count = _usual_width(rows)
        if width > 1:
            agreeing[separator] = count
    words = "".join(lines).split()
    if len(words) > 1.5 * len(lines) and all(
        re.fullmatch(r"[-+]?\d+,\d+", word) for word in words if "," in word
    ):
        agreeing.pop(",", None)  # decimal commas between spaces
    return max(agreeing, key=agreeing.__getitem__, default=" ")


def _usual_width(rows: list[Row]) -> tuple[int, int]:
    """The commonest number of cells, and how many rows have it."""
    widths = Counter(map(len, rows))
    return max(widths.items(), key=lambda item: item[::-1], default=(0, 0))


def _reach(row: Row) -> int:
    """The number of cells up to the last that is not blank."""
    reach = len(row)
    while reach and not row[reach - 1].strip():
        reach -= 1
    return reach


def _is_title(row: Row, below: Row, width: int, header: bool) -> bool:
    misfit = not _reach(row) <= width <= len(row)
    set_apart = not _reach(below)
    if re.match(r"#(\s|$)", row[0]) and (misfit or not header or "".join(below).startswith("#")):
        return True
    # A header may leave its first columns unnamed, as pandas does for an index.
    named = [position for position, cell in enumerate(row) if cell.strip()]
    if 2 * (named[0] + len(named)) <= width:
        return header or misfit or set_apart  # else it may be data with missing values
    return misfit and set_apart


def _gather(rows: Iterable[tuple[int, Row]], width: int, used: int, path: Path) -> pd.DataFrame:
    """Pack the rows into Arrow columns chunk by chunk; Python's strings take ten times the room."""
    lines = array("q")
    pending: Row = []
    chunks = []

    def pack() -> None:
        flat = pa.array(pending, pa.large_string())
        chunks.append([flat.take(np.arange(first, len(flat), width)) for first in range(width)])
        pending.clear()

    for line, row in rows:
        if not _reach(row):
            continue
        if len(row) != width:
            if len(row) < used or _reach(row) > width:
                raise InputError(
                    f"{path}, line {line}: the row that begins {row[0][:40]!r} has "
                    f"{counted(len(row), 'cell')}, but most rows have {width}"
                )
            row = (row + [""] * width)[:width]
        lines.append(line)
        pending += row
        if len(pending) >= max(_CHUNK_CELLS, 200 * width):
            pack()
    pack()
    columns = (pa.chunked_array(parts) for parts in zip(*chunks, strict=True))
    arrays = {position: pd.array(column, dtype="str") for position, column in enumerate(columns)}
    return pd.DataFrame(arrays, index=np.asarray(lines))
