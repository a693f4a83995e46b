"""Opening a user's file, and the limits on its size."""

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
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def read_lines(path: Path) -> list[str]:
    """The lines of a text file, without their endings."""
    with reading(path):
        return path.read_text(encoding="utf-8-sig").split("\n")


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
