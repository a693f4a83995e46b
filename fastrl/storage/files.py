"""The files of a results folder: their names, checksums and atomic writes."""

import base64
import functools
import itertools
import os
import re
import secrets
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import TypeAdapter

from ..errors import InputError

T = TypeVar("T")

FORMAT = 2
_DRAFT = ".writing"
PART = re.compile(r"\d{6,}\.parquet")
# What file managers and sync programs call a copy, but not macOS's "._000001.parquet".
PART_OR_COPY = re.compile(r"(?!\.).*?(\d{6,}).*\.parquet")
# Parquet's own checksums leave out the footer and the page headers, so the footer holds a checksum
# of the whole file, apart from the eight digits themselves.
_SEAL = b"fastrl-crc32:"
_BLANK_SEAL = _SEAL + b"0" * 8


class DamagedFile(InputError):
    def __init__(self, path: Path, lost: str = "") -> None:
        state = "damaged" if path.exists() else "missing"
        self.path = path
        self.finding = f"{path} is {state}" + (f", and with it {lost}" if lost else "")
        super().__init__(f"{self.finding}; put the file back, or run its sweep again")


class OpenPart(NamedTuple):
    parquet: pq.ParquetFile
    seal: str  # its checksum, or "" if another program has saved it


def names_in(folder: Path) -> set[str]:
    try:
        return set(os.listdir(folder))  # noqa: PTH208 - A Path for each file costs ten times more.
    except (FileNotFoundError, NotADirectoryError):
        return set()


def part_name(number: int) -> str:
    return f"{number:06}.parquet"


def part_number(name: str) -> int:
    return int(name.removesuffix(".parquet"))


def curves_file(runs_file: Path) -> Path:
    return runs_file.parent.with_name("curves") / runs_file.name


def open_part(path: Path) -> OpenPart:
    """Check every byte of a part, without decoding it."""
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        raise DamagedFile(path) from None
    if seal := _valid_seal(content):
        return OpenPart(pq.ParquetFile(pa.py_buffer(content)), seal)
    with suppress(pa.ArrowException, OSError, ValueError):
        parquet = pq.ParquetFile(pa.py_buffer(content), page_checksum_verification=True)
        # When Arrow saves a table again, it carries the old seal along inside the schema.
        schema = base64.b64decode((parquet.metadata.metadata or {}).get(b"ARROW:schema", b""))
        if _SEAL not in content or _SEAL in schema:
            return OpenPart(parquet, "")
    raise DamagedFile(path)


def count_runs(part: OpenPart) -> int:
    return int(part.parquet.metadata.metadata[b"runs"]) if part.seal else 0


def write_part(path: Path, table: pa.Table, runs: int) -> str:
    """Return its seal."""
    content, seal = encode_part(path.parent.name, table, runs)
    replace(path, content, path.parents[1])
    return seal


def encode_part(kind: str, table: pa.Table, runs: int) -> tuple[memoryview, str]:
    """The content of a file for runs/ or curves/, and its seal."""
    sink, options = pa.BufferOutputStream(), {}
    table = table.replace_schema_metadata()
    if kind == "curves":  # LZ4 finds the repeats in the keys sooner than a dictionary does.
        keys = ["run", "t"]
        codecs = {name: "lz4" if name in keys else "snappy" for name in table.column_names}
        options = {"use_dictionary": False, "write_statistics": ["run"], "compression": codecs}
    with pq.ParquetWriter(sink, table.schema, write_page_checksum=True, **options) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata({"runs": str(runs), "checksum": _BLANK_SEAL})
    content = memoryview(sink.getvalue()).cast("B")
    footer = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
    return content, _seal(content, footer)


def read_record(path: Path, kind: type[T]) -> T | None:
    """None unless the file is just as `write_record` left it."""
    with suppress(FileNotFoundError, NotADirectoryError, ValueError):
        if _valid_seal(content := path.read_bytes()):
            record: T = _with_seal(kind).validate_json(content)[0]
            return record
    return None


def write_record(path: Path, kind: type[T], record: T) -> None:
    content = memoryview(bytearray(_with_seal(kind).dump_json((record, _BLANK_SEAL.decode()))))
    _seal(content)
    replace(path, content, path.parents[1])


@functools.cache
def adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def replace(path: Path, content: bytes | memoryview, root: Path) -> None:
    """After a crash or a power cut, ``path`` has all of its old content or all of the new."""
    with draft(content, root) as written:
        put(written, path)
    sync_folder(path.parent)


@contextmanager
def draft(content: bytes | memoryview, root: Path) -> Iterator[Path]:
    """A synced file, outside runs/ and curves/, where other readers would meet it."""
    path = root / f"{_DRAFT}-{secrets.token_hex(8)}"
    try:
        with path.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        yield path
    finally:
        path.unlink(missing_ok=True)


def clear_drafts(root: Path) -> None:
    """Remove those that a crash left."""
    for path in root.glob(f"{_DRAFT}*"):
        path.unlink()


def put(written: Path, path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    written.replace(path)


def sync_folder(folder: Path) -> None:
    """Make its renamings last through a power cut."""
    with suppress(OSError):  # not every system can sync a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def place_aside(path: Path) -> Path:
    """A free name in damaged/ for a file of the folder."""
    aside = path.parents[1] / "damaged"
    aside.mkdir(exist_ok=True)
    # Another ending, so that a search for Parquet files passes them by.
    places = (aside / f"{path.parent.name}-{path.name}.{number}" for number in itertools.count(1))
    return next(place for place in places if not place.exists())


def move_aside(path: Path) -> None:
    if path.exists():
        path.replace(place_aside(path))


def _with_seal(kind: Any) -> TypeAdapter[Any]:
    return adapter(tuple[kind, str])


def _seal(content: memoryview, first: int = 0) -> str:
    """Fill in the blank seal, which lies after byte ``first``."""
    digits = _seal_position(bytes(content[first:]), first)
    content[digits] = checksum = _checksum(content, digits)
    return checksum.decode()


def _valid_seal(content: bytes) -> str:
    digits = _seal_position(content)
    return content[digits].decode() if content[digits] == _checksum(content, digits) else ""


def _seal_position(content: bytes, offset: int = 0) -> slice:
    start = offset + content.rfind(_SEAL) + len(_SEAL)
    return slice(start, start + 8)


def _checksum(content: bytes | memoryview, digits: slice) -> bytes:
    view = memoryview(content)
    return b"%08x" % zlib.crc32(view[digits.stop :], zlib.crc32(view[: digits.start]))
