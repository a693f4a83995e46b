"""Reading a user's file, with a message in place of a traceback when that fails."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fastrl.errors import InputError

MAX_FILE_BYTES = 2 * 2**30


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Check the size of ``path``, and explain any failure to read it inside the block."""
    try:
        if (size := path.stat().st_size) > MAX_FILE_BYTES:
            raise InputError(f"{path} holds {gib(size)}; the limit is {gib(MAX_FILE_BYTES)}")
        yield
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def read_lines(path: Path) -> list[str]:
    """The lines of a text file, without their endings."""
    with reading(path):
        return path.read_text(encoding="utf-8-sig").split("\n")


def gib(size: float) -> str:
    """A number of bytes, for a message."""
    return f"{size / 2**30:,.1f} GiB"
