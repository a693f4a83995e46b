"""A folder's marker and manifests. Each manifest has a spare, since runs mean nothing without."""

import gzip
import json
import logging
import re
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from ..errors import InputError
from . import files
from .catalog import Catalog
from .files import FORMAT, DamagedFile
from .manifest import Manifest
from .migrations import MIGRATIONS

log = logging.getLogger("fastrl")

MARKER = "fastrl.json"
_UNREADABLE = (FileNotFoundError, ValueError, LookupError, TypeError, AttributeError)
_BAD_GZIP = (gzip.BadGzipFile, EOFError, zlib.error)


def holds_results(folder: Path) -> bool:
    """Whether this is a results folder. Refuses one that this version cannot read."""
    marker, found = folder / MARKER, 0
    with suppress(*_UNREADABLE):
        found = int(json.loads(marker.read_bytes())["format"])
    if found:
        _require_known_format(folder, found)
        return True
    history = History(folder)
    for number in reversed(history.numbers):
        with suppress(DamagedFile):
            history.read(number)
            return True
    if marker.exists():
        raise InputError(f'{marker} is damaged; it should hold {{"format": {FORMAT}}}')
    return False


def write_marker(folder: Path) -> None:
    """Mark a new folder, or one of an earlier format, before a manifest is written to it."""
    marker, content = folder / MARKER, json.dumps({"format": FORMAT}).encode() + b"\n"
    if not marker.exists() or marker.read_bytes() != content:
        files.replace(marker, content, folder)


class History:
    """The sweeps of a folder, by number. Only those that are asked for are read."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # In the reverse of the order of writing, so that a sweep under way seems to lack nothing.
        self.saved = files.read_record(self._catalog_file, Catalog)
        self._spares = _numbers(folder / "ledger", r"\.json\.gz")
        self._manifests = _numbers(folder / "sweeps", r"\.json")
        self._listed = set(self.saved.sweeps if self.saved else ())
        self.numbers = sorted(self._listed | self._spares | self._manifests)
        self.is_tidy = self._listed == self._spares == self._manifests
        self._read: dict[int, Manifest | None] = {}
        self._format = FORMAT  # the latest that a manifest has shown

    def read(self, number: int) -> Manifest | None:
        """None for a copy of another sweep's file."""
        if number not in self._read:
            try:
                self._read[number] = self._read_spare(number) or self._read_manifest(number)
            finally:  # The marker says so too, but may be gone.
                _require_known_format(self.folder, self._format)
        return self._read[number]

    def read_all(self) -> dict[int, Manifest]:
        """Those that can be read. Whatever meets the runs of the others says so."""
        manifests = {}
        for number in self.numbers:
            with suppress(DamagedFile):
                if manifest := self.read(number):
                    manifests[number] = manifest
        return manifests

    def latest(self) -> dict[int, Manifest]:
        for number in reversed(self.numbers):
            if manifest := self.read(number):
                return {number: manifest}
        return {}

    def catalog(self) -> Catalog:
        return self.saved if self.saved and self.is_tidy else Catalog().extended(self.read_all())

    def name_missing(self) -> None:
        for number in sorted((self._spares & self._listed) - self._manifests):
            log.warning("%s is missing; its spare was read.", self._manifest_file(number))

    def add(self, manifest: Manifest) -> int:
        number = max(self.numbers, default=0) + 1
        content = _content(number, manifest)
        files.replace(self._manifest_file(number), content, self.folder)
        self._write_spare(number, content)
        self.numbers.append(number)
        self._read[number] = manifest
        return number

    def save(self, catalog: Catalog) -> None:
        """Call this last: it vouches that the stored rows have the catalog's names and columns."""
        if catalog != self.saved:
            files.write_record(self._catalog_file, Catalog, catalog)
            self.saved = catalog

    def mend(self, numbers: list[int]) -> None:
        """Restore each manifest from its spare, or the other way round, or else set both aside."""
        for number in numbers:
            self._mend(number)

    def _mend(self, number: int) -> None:
        path, finding = self._manifest_file(number), ""
        try:
            manifest = self.read(number)
        except DamagedFile as damage:
            manifest, finding = None, damage.finding
        if manifest is None:
            finding = finding or f"Sweep {number} of {self.folder} is a copy of another"
            log.warning("%s. What there was of it is in %s.", finding, self.folder / "damaged")
            files.move_aside(path)
            files.move_aside(self._spare_file(number))
            self.numbers = [other for other in self.numbers if other != number]
            self.is_tidy = False
        elif not self._read_spare(number):
            self._write_spare(number, _content(number, manifest))
        elif not self._is_intact(number):
            log.warning("%s. It was restored from its spare.", DamagedFile(path).finding)
            files.move_aside(path)
            files.replace(path, _content(number, manifest), self.folder)

    def _is_intact(self, number: int) -> bool:
        with suppress(DamagedFile):
            return self._read_manifest(number) == self.read(number)
        return False

    def _read_spare(self, number: int) -> Manifest | None:
        """It goes first, as it has a checksum, and an editor may round the other's 63-bit keys."""
        with suppress(*_UNREADABLE, *_BAD_GZIP):
            document = json.loads(gzip.decompress(self._spare_file(number).read_bytes()))
            return self._migrated(document) if document["number"] == number else None
        return None

    def _read_manifest(self, number: int) -> Manifest | None:
        path = self._manifest_file(number)
        with suppress(*_UNREADABLE):
            if number not in self._listed and not path.exists():
                return None  # There is only a stray spare.
            document = json.loads(path.read_bytes())
            # Format 1 has no numbers, but a catalog lists all the sweeps that were of that format.
            is_stray = self.saved and number not in self._listed
            if document.get("number", None if is_stray else number) == number:
                return self._migrated(document)
            if number not in self._listed:
                return None
        raise DamagedFile(path)

    def _migrated(self, document: dict[str, Any]) -> Manifest:
        self._format = max(self._format, document.get("format", 1))
        for version in range(document.get("format", 1), FORMAT):
            document = MIGRATIONS[version](document)
        manifest: Manifest = files.adapter(Manifest).validate_python(document)
        return manifest

    def _write_spare(self, number: int, content: bytes) -> None:
        files.replace(self._spare_file(number), gzip.compress(content, 1, mtime=0), self.folder)

    def _manifest_file(self, number: int) -> Path:
        return self.folder / "sweeps" / f"{number:06}.json"

    def _spare_file(self, number: int) -> Path:
        return self.folder / "ledger" / f"{number:06}.json.gz"

    @property
    def _catalog_file(self) -> Path:
        return self.folder / "ledger" / "catalog.json"


def _content(number: int, manifest: Manifest) -> bytes:
    return to_json({"format": FORMAT, "number": number, **vars(manifest)}, indent=1) + b"\n"


def _numbers(folder: Path, ending: str) -> set[int]:
    names = "\n".join(files.names_in(folder))
    return set(map(int, re.findall(rf"(?m)^(\d{{6}}){ending}$", names)))


def _require_known_format(folder: Path, found: int) -> None:
    if found > FORMAT:
        raise InputError(f"{folder} has format {found}: upgrade fastrl to read it")
