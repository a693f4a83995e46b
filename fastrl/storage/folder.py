"""Results in a folder: reading them, and adding to them."""

import errno
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..errors import InputError
from . import files, repair
from .index import RunIndex
from .manifest import describe

if TYPE_CHECKING:
    from ..planning.plan import Plan
    from .finished import FinishedRuns

_SAVE_SECONDS = 1.0
_MOST_UNSAVED_POINTS = 2**19
# The newest part is written again, with the new runs added, until it is this large. So a slow
# sweep does not leave a file per run, and no reader ever meets a run twice.
_PART_POINTS = 2**17
_PART_RUNS = 2**13


class Folder:
    def __init__(self, folder: Path, index: RunIndex) -> None:
        self.folder = folder
        self.index = index
        self.how_to_go_on = f"Finished runs are in {folder}. Run the same sweep again to go on."
        self._root = folder.absolute()
        self._part: _Part | None = None  # the newest, while it has room
        self._unsaved: list[FinishedRuns] = []
        self._unsaved_points = 0
        self._saved_at = time.monotonic()

    def run_tables(self) -> Iterator[pa.Table]:
        with _explaining("read", self.folder):
            if not files.holds_results(self._root):
                raise InputError(f"{self.folder} no longer holds the results")
            for path in files.part_files(self._root, "runs"):
                part = files.open_part(path)
                wanted = ["run", "seed", *self.index.totals, "error"]
                yield self.index.results(part.read(wanted, use_threads=False))

    def curve_tables(self, measures: Sequence[str]) -> Iterator[pa.Table]:
        with _explaining("read", self.folder):
            for path in files.part_files(self._root, "runs"):
                yield files.open_part(files.curves_file(path)).read(["run", "t", *measures])

    def add(self, finished: "FinishedRuns") -> None:
        self._unsaved.append(finished)
        self._unsaved_points += len(finished.runs) * len(finished.points)

    def save(self, only_if_due: bool = False) -> None:
        waited = time.monotonic() - self._saved_at
        due = waited >= _SAVE_SECONDS or self._unsaved_points >= _MOST_UNSAVED_POINTS
        if not self._unsaved or (only_if_due and not due):
            return
        self._saved_at = time.monotonic()
        unsaved, self._unsaved, self._unsaved_points = self._unsaved, [], 0
        runs = self.index.label(pa.concat_tables(map(self.index.runs_table, unsaved)))
        curves = pa.concat_tables(map(self.index.curves_table, unsaved))
        with _explaining("write to", self.folder):
            part = self._part and _lengthened(self._part, runs, curves)
            if part is None:
                existing = files.part_files(self._root, "runs")
                path = files.next_file(self._root / "runs", existing, ".parquet")
                part = _Part(path, runs, curves)
                part.write()
        is_full = len(part.curves) >= _PART_POINTS or len(part.runs) >= _PART_RUNS
        self._part = None if is_full or not only_if_due else part


class _Part(NamedTuple):
    path: Path  # of its runs
    runs: pa.Table
    curves: pa.Table

    def write(self) -> None:
        self.write_curves()
        files.write_part(self.path, self.runs, len(self.runs))  # which commits both

    def write_curves(self) -> None:
        files.write_part(files.curves_file(self.path), self.curves, self.runs["error"].null_count)


def _lengthened(part: _Part, runs: pa.Table, curves: pa.Table) -> _Part | None:
    """None if a reader has one of its files open, which on Windows keeps it from being replaced."""
    longer = _Part(
        part.path, pa.concat_tables([part.runs, runs]), pa.concat_tables([part.curves, curves])
    )
    try:
        longer.write()
    except PermissionError:
        with suppress(PermissionError):  # The curves are then the file that is open, and unchanged.
            part.write_curves()
        return None
    return longer


def read_folder(folder: Path) -> Folder:
    with _explaining("read", folder):
        if not folder.is_dir():
            raise InputError(f"there is no folder {folder}")
        if not files.holds_results(folder):
            inside = sorted(str(path.parent) for path in folder.glob(f"*/{files.MARKER}"))
            hint = f"; did you mean {' or '.join(inside[:5])}?" if inside else ""
            raise InputError(f"{folder} holds no fastrl results{hint}")
        manifests = [files.read_manifest(path) for path in files.manifest_files(folder)]
    if not manifests:
        raise InputError(f"{folder} holds no sweep yet; run the sweep again")
    return Folder(folder, RunIndex(manifests))


def require_usable(folder: Path) -> None:
    """Refuse a folder that holds anything but results."""
    with _explaining("use", folder):
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file; results need a folder")
        # Listed first: a sweep that is starting there writes its marker before anything else.
        if any(folder.glob("[!.]*")) and not files.holds_results(folder):
            raise InputError(f"{folder} holds other files; choose a new or empty folder")


def preview_missing(folder: Path, plan: "Plan") -> NDArray[np.bool_]:
    """The runs that a sweep into ``folder`` would do. Nothing is written."""
    require_usable(folder)
    with _explaining("read", folder):
        return repair.find_missing(folder, RunIndex([describe(plan)]), mend=False)


@contextmanager
def open_folder(folder: Path, plan: "Plan") -> Iterator[tuple[Folder, NDArray[np.bool_]]]:
    """Hold the folder for ``plan``, and say which of its runs are missing there."""
    from filelock import FileLock, Timeout

    require_usable(folder)
    with _explaining("write to", folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(folder / ".lock").acquire(blocking=False)
        except Timeout:
            advice = "wait for it, or choose another folder"
            raise InputError(f"{folder} is in use by another sweep; {advice}") from None
    with lock:
        with _explaining("write to", folder):
            files.holds_results(folder)  # which refuses a later format
            files.write_marker(folder)
            index = repair.add_manifest(folder, describe(plan))
            missing = repair.find_missing(folder, index, mend=True)
        yield Folder(folder, index), missing


@contextmanager
def _explaining(action: str, folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"cannot {action} {folder}: {error.strerror or error}"
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            message += ". The runs stored so far are safe; make room and run the sweep again"
        raise InputError(message) from None
