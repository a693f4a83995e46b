"""Turn finished runs into parts. Threads encode side by side, and take turns only to commit."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from ..kernels.array_types import Ints
from . import files
from .finished import FinishedRuns
from .index import RunIndex
from .ledger import Entry, Ledger, digest, make_entry

_SAVE_SECONDS = 1.0
# The newest part is written again, with the new runs added, until it is this large. So a slow
# sweep does not leave a file per run, and no reader ever meets a run twice.
_PART_POINTS = 2**17
_PART_RUNS = 2**13


class _Part(NamedTuple):
    runs: pa.Table
    curves: pa.Table
    curves_digest: int

    @property
    def is_full(self) -> bool:
        return len(self.curves) >= _PART_POINTS or len(self.runs) >= _PART_RUNS

    def followed_by(self, other: "_Part") -> "_Part":
        return _Part(
            pa.concat_tables([self.runs, other.runs]),
            pa.concat_tables([self.curves, other.curves]),
            (self.curves_digest + other.curves_digest) % 2**64,
        )


class _Drafts(NamedTuple):
    """A part's two files, not yet in their places. The runs go last, and commit both."""

    runs: Path
    curves: Path
    entry: Entry


class Writer:
    """Adds to a folder that is locked. Any thread may call, and does the work that falls due."""

    def __init__(self, ledger: Ledger, index: RunIndex, on_stored: Callable[[Ints], None]) -> None:
        self._root, self._ledger, self._index = ledger.folder, ledger, index
        self._on_stored = on_stored
        self._gathering, self._committing = threading.Lock(), threading.Lock()
        self._unsaved: list[FinishedRuns] = []
        self._unsaved_points = 0
        self._saved_at = self._listed_at = time.monotonic()
        self._newest = files.part_number(ledger.next_name()) - 1
        self._growing: _Part | None = None  # the newest, while it has room

    def add(self, finished: FinishedRuns) -> None:
        with self._gathering:
            self._unsaved.append(finished)
            self._unsaved_points += len(finished.runs) * len(finished.points)
        self.save(only_if_due=True)

    def save(self, only_if_due: bool = False) -> None:
        if unsaved := self._take(only_if_due):
            part = self._tabulate(unsaved)
            if part.is_full:
                self._add_whole(part)
            else:
                with self._committing:
                    self._grow(part)
                    self._list()
            self._on_stored(part.runs["run"].to_numpy())
        if not only_if_due:
            with self._committing:
                self._growing = None
                self._list()

    def _take(self, only_if_due: bool) -> list[FinishedRuns]:
        with self._gathering:
            waited = time.monotonic() - self._saved_at
            due = waited >= _SAVE_SECONDS or self._unsaved_points >= _PART_POINTS
            if not self._unsaved or (only_if_due and not due):
                return []
            self._saved_at = time.monotonic()
            unsaved, self._unsaved, self._unsaved_points = self._unsaved, [], 0
            return unsaved

    def _tabulate(self, unsaved: list[FinishedRuns]) -> _Part:
        index = self._index
        runs = index.label(pa.concat_tables(map(index.runs_table, unsaved)))
        curves = pa.concat_tables(map(index.curves_table, unsaved))
        return _Part(runs, curves, digest(curves, "t", index.curves))

    @contextmanager
    def _drafted(self, part: _Part) -> Iterator[_Drafts]:
        curves, seal = files.encode_part("curves", part.curves, part.runs["error"].null_count)
        runs, _ = files.encode_part("runs", part.runs, len(part.runs))
        entry = make_entry(part.runs, self._index, part.curves_digest, seal)
        with files.draft(runs, self._root) as first, files.draft(curves, self._root) as second:
            yield _Drafts(first, second, entry)

    def _add_whole(self, part: _Part) -> None:
        """Other threads do not wait for its folders to be synced. Only the ledger does."""
        with self._drafted(part) as drafts, self._committing:
            name = files.part_name(self._newest + 1)
            self._growing = None
            files.put(drafts.curves, self._root / "curves" / name)
            files.put(drafts.runs, self._root / "runs" / name)
            self._newest += 1
        for table in "curves", "runs":
            files.sync_folder(self._root / table)
        with self._committing:
            self._ledger.entries[name] = drafts.entry
            if time.monotonic() - self._listed_at >= _SAVE_SECONDS:
                self._list()

    def _grow(self, part: _Part) -> None:
        if earlier := self._growing:
            try:
                self._replace(longer := earlier.followed_by(part), self._newest)
            except PermissionError:  # On Windows, a reader has one of its files open.
                path = self._root / "curves" / files.part_name(self._newest)
                with suppress(PermissionError):  # It is then the curves, which are unchanged.
                    files.write_part(path, earlier.curves, earlier.runs["error"].null_count)
            else:
                self._growing = None if longer.is_full else longer
                return
        self._growing = None
        self._replace(part, self._newest + 1)
        self._growing, self._newest = part, self._newest + 1

    def _replace(self, part: _Part, number: int) -> None:
        name = files.part_name(number)
        with self._drafted(part) as drafts:
            for table, written in ("curves", drafts.curves), ("runs", drafts.runs):
                files.put(written, self._root / table / name)
                files.sync_folder(self._root / table)
        self._ledger.entries[name] = drafts.entry

    def _list(self) -> None:
        self._listed_at = time.monotonic()
        with suppress(PermissionError):  # A reader on Windows. The ledger may lag behind.
            self._ledger.save()
