"""What each part held when it was written: to tell what is lost, and which parts a call needs."""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..kernels.array_types import Ints
from ..text import counted
from . import files
from .files import DamagedFile
from .index import RunIndex


class Entry(NamedTuple):
    sweeps: tuple[int, ...]  # that first had its settings; none if some run has no manifest
    least_seed: int
    most_seed: int
    finished: int  # runs, not counting those that failed
    id_sum: int  # of those runs
    results_digest: int
    curves_digest: int
    curves_seal: str  # "" if the curves are lost


class StoredRuns(NamedTuple):
    table: pa.Table
    is_sealed: bool
    loss: DamagedFile | None  # if another part has taken this one's place


class Ledger:
    """It is written after the parts, so a part may hold more than its entry says, but no less."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._file = folder, folder / "ledger" / "parts.json"
        self._saved = files.read_record(self._file, dict[str, Entry])
        self.entries = dict(self._saved or {})
        self.exists = self._saved is not None

    def save(self) -> None:
        if self.entries != self._saved:
            files.write_record(self._file, dict[str, Entry], self.entries)
            self._saved = dict(self.entries)

    def next_name(self, *others: str) -> str:
        return files.part_name(files.part_number(max(["0", *self.entries, *others])) + 1)

    def unlisted(self, table: str) -> set[str]:
        return files.names_in(self.folder / table) - self.entries.keys()

    def bearing_on(self, index: RunIndex) -> list[str]:
        """The parts that may hold runs of the latest sweep."""
        if index.is_whole:  # Its manifests may not be those that the ledger was made from.
            return list(self.entries)
        sweeps, (least, most) = set(index.first_sweeps()), index.seed_range
        newest = max(self.entries, default="")  # which may have grown, or been left by a crash
        return [
            name
            for name, entry in self.entries.items()
            if (
                not sweeps.isdisjoint(entry.sweeps)
                and entry.least_seed <= most
                and entry.most_seed >= least
            )
            or not entry.sweeps
            or name == newest
        ]

    def read_runs(self, name: str, index: RunIndex, columns: list[str] | None = None) -> StoredRuns:
        """A file that another program has saved is taken if its results are the same."""
        path, entry = self.folder / "runs" / name, self.entries.get(name)
        try:
            part = files.open_part(path)
            with _decoding(path):
                table = part.parquet.read(columns, use_threads=False)
                if not part.seal and not _are_the_runs(table, entry, index):
                    raise DamagedFile(path)
        except DamagedFile:
            raise self.loss(name) from None
        is_listed = not entry or id_sum(finished_ids(table)[: entry.finished]) == entry.id_sum
        return StoredRuns(table, bool(part.seal), None if is_listed else self.loss(name))

    def read_curves(
        self, name: str, part: files.OpenPart, index: RunIndex, columns: list[str] | None = None
    ) -> pa.Table:
        path, entry = self.folder / "curves" / name, self.entries.get(name)
        if part.seal:
            return part.parquet.read(columns)
        with _decoding(path):
            table = part.parquet.read()
            found = digest(table, "t", index.curves)
        if entry and entry.curves_seal and found != entry.curves_digest:
            raise DamagedFile(path)
        return table

    def loss(self, name: str) -> DamagedFile:
        count = self.count_finished(name)
        return DamagedFile(self.folder / "runs" / name, counted(count, "run") if count else "")

    def count_finished(self, name: str) -> int:
        if name in self.entries:
            return self.entries[name].finished
        try:
            return files.count_runs(files.open_part(self.folder / "curves" / name))
        except DamagedFile:
            return 0


def make_entry(runs: pa.Table, index: RunIndex, curves_digest: int, curves_seal: str) -> Entry:
    seeds, finished = runs["seed"].to_numpy(), finished_ids(runs)
    return Entry(
        index.first_sweeps(runs),
        int(seeds.min()),
        int(seeds.max()),
        len(finished),
        id_sum(finished),
        _results_digest(runs, index),
        curves_digest,
        curves_seal,
    )


def finished_ids(runs: pa.Table) -> Ints:
    ids: Ints = runs["run"].to_numpy()
    return ids if runs["error"].null_count == len(runs) else ids[runs["error"].is_null().to_numpy()]


def id_sum(ids: Ints) -> int:
    return int(ids.sum())


def digest(table: pa.Table, key: str, measures: Iterable[str]) -> int:
    """A checksum of the numbers, whatever the rows' order, the types and the empty columns."""
    from ..kernels.numerics.checksums import sum_cells  # Most reading needs no compiler.

    def numbers(column: pa.Array, kind: type) -> np.ndarray:
        return np.ascontiguousarray(column.to_numpy(zero_copy_only=False), kind)

    present, total = set(measures).intersection(table.column_names), 0
    for batch in table.to_batches():  # which, unlike whole columns, need no copying
        runs, keys, rows = numbers(batch["run"], np.int64), numbers(batch[key], np.int64), None
        for name in present:
            if batch[name].null_count < len(batch):
                rows, cells = sum_cells(runs, keys, numbers(batch[name], np.float64))
                total += cells * (2 * zlib.crc32(name.encode()) + 1)
        total += sum_cells(runs, keys, np.zeros(len(runs)))[0] if rows is None else rows
    return int(total % 2**64)


def _results_digest(runs: pa.Table, index: RunIndex, count: int | None = None) -> int:
    finished = (
        runs.filter(runs["error"].is_null()) if runs["error"].null_count < len(runs) else runs
    )
    return digest(finished[:count], "seed", index.totals)


def _are_the_runs(table: pa.Table, entry: Entry | None, index: RunIndex) -> bool:
    has_ids = all(table[c].type == pa.int64() and not table[c].null_count for c in ("run", "seed"))
    found = _results_digest(table, index, entry.finished if entry else None)
    return has_ids and (not entry or found == entry.results_digest)


@contextmanager
def _decoding(path: Path) -> Iterator[None]:
    """The bytes are in memory by now, so even an OSError is about what they hold."""
    try:
        yield
    except (pa.ArrowException, OSError, LookupError, ValueError, TypeError):
        raise DamagedFile(path) from None
