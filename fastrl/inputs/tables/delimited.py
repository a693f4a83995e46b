"""Splitting CSV and its kin into columns of text, keeping each row's line number."""

import csv
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice, takewhile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from ...errors import InputError
from ...text import counted
from ..files import check_cells, open_text
from .spellings import decimal_marks

Row = list[str]

_SEPARATORS = "\t;,|"  # of equally good ones the first wins; spaces are the last resort
_SAMPLE_LINES = 200
_SAMPLE_CELLS = 20_000
_CHUNK_CELLS = 500_000


def read_sheet(path: Path, encoding: str, *, header: bool) -> tuple[pd.DataFrame, str, int]:
    """The rows that are not empty, by line; the decimal marks; and how many titles were skipped."""
    with open_text(path, encoding) as file:
        head = list(islice(file, _SAMPLE_LINES))
        separator = _find_separator(head)
        head = _mend_header(head, separator) if header else head
        sample = [row for _, row in _split(head, separator)]
        filled = [row for row in sample if _reach(row)]
        if not filled:
            raise InputError(f"{path} is empty")
        width, _ = _usual_width(filled)
        _check_size(path, width)
        used = max(_reach(row) for row in filled if len(row) == width)
        pairs = enumerate(zip(sample, [*sample[1:], []], strict=True))
        top = next((n for n, (row, below) in pairs if not _is_above(row, below, used, header)), 0)
        rows = islice(_split(chain(head, file), separator, path), top, None)
        cells = _gather(rows, width, used, path)
    decimals = decimal_marks(islice(chain.from_iterable(sample[top:]), _SAMPLE_CELLS), separator)
    return cells, decimals, sum(_reach(row) > 0 for row in sample[:top])


def _check_size(path: Path, width: int) -> None:
    """Count the lines first, which is far quicker than splitting them."""
    lines = 0
    with pa.input_stream(path) as stream:
        while block := stream.read(2**22):
            lines += block.count(b"\n") or block.count(b"\r")
            check_cells(lines * width, path)


def _mend_header(lines: list[str], separator: str) -> list[str]:
    """NumPy's savetxt puts "# " before the names, and R leaves out that of its row numbers."""
    last = max(sum(1 for _ in takewhile(lambda line: line.startswith("#"), lines)) - 1, 0)
    line, below = [*lines, "", ""][last : last + 2]
    rows = (row for _, row in _split([line.removeprefix("# "), below], separator))
    names, cells = next(rows, []), next(rows, [])
    if len(names) == len(cells) and any(re.match(r"[-+.]?\d", cell) for cell in cells):
        line = line.removeprefix("# ")
    elif line.startswith("# ") and f"{separator} " in line and f"{separator} " not in below:
        line = "#\n"  # prose, which might split into as many cells as the table has
    elif len(names) == len(cells) - 1 and line.startswith('"') and below.startswith('"1"'):
        line = f'""{separator}{line}'
    return [*lines[:last], line, *lines[last + 1 :]]


def _split(
    lines: Iterable[str], separator: str, path: Path | None = None
) -> Iterator[tuple[int, Row]]:
    """Each row with the line it starts on. Bad quotes are refused if there is a path to blame."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=bool(path))
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        if path:
            raise InputError(f"{path}, line {line}: a quote is misplaced ({error})") from None


def _find_separator(lines: list[str]) -> str:
    """The separator that splits the most lines, outside quotes, into the same number of cells."""
    text = re.sub(r'"(?<![^\s,;|]")[^"]*"("[^"]*")*', "_", "".join(lines))
    lines, words = text.splitlines(), text.split()
    splits = {mark: [row for _, row in _split(lines, mark) if _reach(row)] for mark in _SEPARATORS}
    usual = {separator: _usual_width(rows) for separator, rows in splits.items()}
    agreeing = {separator: count for separator, (width, count) in usual.items() if width > 1}
    commas = (re.fullmatch(r"[-+]?\d+,\d+", word) for word in words if "," in word)
    between_spaces = len(words) > 1.5 * len(lines) and all(commas)
    if between_spaces or ("|" in agreeing and not re.search(r"\D,|,\D", text)):
        agreeing.pop(",", None)  # the commas are inside numbers
    if all(re.search(r" \|\w+ \w+:", line) for line in lines if line.strip()):
        agreeing.pop("|", None)  # bars that open groups of index:value pairs, as in news logs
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


def _is_above(row: Row, below: Row, width: int, header: bool) -> bool:
    """Whether the row is an empty line, a comment or a title above the table."""
    misfit = not _reach(row) <= width <= len(row)
    set_apart, under = not _reach(below), "".join(below)
    misfit |= row[:1] == ["#"] and not re.search(r"\d", under)  # a column named # holds numbers
    is_comment = re.match(r"#(\s|$)", "".join(row[:1]))
    if not _reach(row) or (is_comment and (misfit or not header or under.startswith("#"))):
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
        if not (row and row[-1].strip()) and not _reach(row):  # the first test is the quick one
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
