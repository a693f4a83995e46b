"""The files of a results folder. docs/storage.md describes them."""

import functools
import json
import os
import zlib
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import TypeAdapter
from pydantic_core import to_json

from ..errors import InputError
from .manifest import Manifest
from .migrations import MIGRATIONS

FORMAT = 2
MARKER = "fastrl.json"

_PART = "[0-9]" * 6 + ".parquet"
_MANIFEST = "[0-9]" * 6 + ".json"
# Parquet's own checksums leave out the footer and the page headers, so the footer holds a checksum
# of the whole file, apart from the eight digits themselves.
_SEAL = b"fastrl-crc32:"


class DamagedFile(InputError):
    def __init__(self, path: Path) -> None:
        state = "damaged" if path.exists() else "missing"
        super().__init__(f"{path} is {state}; run the sweep again to replace what it held")
        self.path = path


def holds_results(folder: Path) -> bool:
    """Whether this is a results folder. Refuses one that this version cannot read."""
    marker = folder / MARKER
    if not marker.is_file():
        return False
    try:
        found = json.loads(marker.read_bytes())["format"]
    except (ValueError, LookupError, TypeError):
        raise InputError(f'{marker} is damaged; it should hold {{"format": {FORMAT}}}') from None
    if found not in range(1, FORMAT + 1):
        raise InputError(f"{folder} has format {found}: upgrade fastrl to read it")
    return True


def write_marker(folder: Path) -> None:
    """Mark a new folder, or one of an earlier format, before a manifest is written to it."""
    marker, content = folder / MARKER, json.dumps({"format": FORMAT}).encode() + b"\n"
    if not marker.exists() or marker.read_bytes() != content:
        _replace(marker, content, folder)


def part_files(folder: Path, table: str) -> list[Path]:
    return sorted((folder / table).glob(_PART))


def manifest_files(folder: Path) -> list[Path]:
    return sorted((folder / "sweeps").glob(_MANIFEST))


def curves_file(runs_file: Path) -> Path:
    return runs_file.parent.with_name("curves") / runs_file.name


def next_file(folder: Path, existing: list[Path], suffix: str) -> Path:
    return folder / f"{int(existing[-1].stem) + 1 if existing else 1:06}{suffix}"


def read_manifest(path: Path) -> Manifest:
    try:
        document = json.loads(path.read_bytes())
        for version in range(document.get("format", 1), FORMAT):
            document = MIGRATIONS[version](document)
        return _manifests().validate_python(document)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise DamagedFile(path) from None


def write_manifest(path: Path, manifest: Manifest) -> None:
    document = {"format": FORMAT, **_manifests().dump_python(manifest)}
    _replace(path, to_json(document, indent=1) + b"\n", path.parents[1])


def open_part(path: Path) -> pq.ParquetFile:
    """Check every byte of a part, without decoding it."""
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        raise DamagedFile(path) from None
    digits = _seal_position(content)
    if content[digits] != _checksum(content, digits):
        raise DamagedFile(path)
    return pq.ParquetFile(pa.py_buffer(content))


def count_runs(part: pq.ParquetFile) -> int:
    return int(part.metadata.metadata[b"runs"])


def write_part(path: Path, table: pa.Table, runs: int) -> None:
    sink = pa.BufferOutputStream()
    is_curves = path.parent.name == "curves"
    with pq.ParquetWriter(
        sink,
        table.schema,
        write_page_checksum=True,
        use_dictionary=["run", "t"] if is_curves else True,
        write_statistics=["run", "t"] if is_curves else True,
    ) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata({"runs": str(runs), "checksum": _SEAL + b"0" * 8})
    content = bytearray(sink.getvalue())
    digits = _seal_position(content)
    content[digits] = _checksum(content, digits)
    _replace(path, content, path.parents[1])


@functools.cache
def _manifests() -> TypeAdapter[Manifest]:
    return TypeAdapter(Manifest)


def _seal_position(content: bytes | bytearray) -> slice:
    start = content.rfind(_SEAL) + len(_SEAL)
    return slice(start, start + 8)


def _checksum(content: bytes | bytearray, digits: slice) -> bytes:
    view = memoryview(content)
    return b"%08x" % zlib.crc32(view[digits.stop :], zlib.crc32(view[: digits.start]))


def _replace(path: Path, content: bytes | bytearray, root: Path) -> None:
    """After a crash or a power cut, ``path`` has all of its old content or all of the new."""
    temporary = root / ".writing"  # outside runs/ and curves/, where other readers would meet it
    path.parent.mkdir(exist_ok=True)
    try:
        with temporary.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
    with suppress(OSError):  # not every system can sync a folder
        descriptor = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
