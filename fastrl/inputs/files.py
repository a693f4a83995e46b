"""Opening a user's file, and the limits on its size."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError

MAX_FILE_BYTES = 2 * 2**30
MAX_TABLE_CELLS = 250_000_000
MAX_ENCODED_BYTES = 4 * 2**30


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Check the size of ``path``, and explain any failure to read it inside the block."""
    try:
        if (size := path.stat().st_size) > MAX_FILE_BYTES:
            raise InputError(f"{path} holds {_gib(size)}; the limit is {_gib(MAX_FILE_BYTES)}")
        yield
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[io.TextIOWrapper]:
    """A table's file as text, decompressed if its name calls for that."""
    import pyarrow as pa

    try:
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        file = io.TextIOWrapper(pa.input_stream(path), encoding=codec)
    except (LookupError, ValueError):
        raise InputError(f"encoding: {encoding!r} is not one of Python's text encodings") from None
    try:
        with file:
            yield file
    except UnicodeError:
        raise InputError(
            f"{path} is not {encoding.upper()} text; save it as UTF-8, or name its encoding, as in "
            '`encoding = "cp1252"` (Western), "cp932" (Japanese) or "utf-16"'
        ) from None


def read_lines(path: Path) -> list[str]:
    """The lines of a UTF-8 file, without their endings."""
    try:
        with reading(path):
            return path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def check_cells(cells: int, origin: object) -> None:
    """Refuse a table with too many cells to read."""
    if cells > MAX_TABLE_CELLS:
        raise InputError(f"{origin} has more than the limit of {MAX_TABLE_CELLS:,} cells")


def check_encoded(rows: int, columns: int, origin: object, advice: str = "use fewer rows") -> None:
    """Refuse a table that would be too large as float64 features and rewards."""
    if (size := 8 * rows * columns) > MAX_ENCODED_BYTES:
        raise InputError(
            f"{origin} would take {_gib(size)} as {rows:,} rows of {columns:,} numbers; "
            f"the limit is {_gib(MAX_ENCODED_BYTES)}, so {advice}"
        )


def _gib(size: int) -> str:
    return f"{size / 2**30:,.1f} GiB"
