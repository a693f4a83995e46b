"""Results in a folder: reading them, and adding to them."""

import errno
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..errors import InputError
from ..text import counted
from . import files, reading
from .checkpoints import Checkpoints
from .history import MARKER, History, holds_results, write_marker
from .index import RunIndex
from .ledger import Ledger
from .manifest import describe
from .repair import Repair
from .writing import Writer

if TYPE_CHECKING:
    from ..planning.plan import Plan
    from .finished import FinishedRuns

# What systems leave in any folder, besides hidden files.
_LITTER = {"desktop.ini", "thumbs.db", "ehthumbs.db", "icon\r", "lost+found", "@eadir"}


class Folder:
    def __init__(
        self, folder: Path, index: RunIndex, everything: bool = False, described_to: str = ""
    ) -> None:
        self.folder = folder
        self.index = index
        self.shows_everything = everything
        self.writer: Writer | None = None  # these two only while a sweep holds the folder
        self.checkpoints: Checkpoints | None = None
        self._root = folder.absolute()
        self._described_to = described_to

    @property
    def how_to_go_on(self) -> str:
        saved = self.checkpoints.count_runs() if self.checkpoints else 0
        others = f", with checkpoints of {counted(saved, 'unfinished run')}" if saved else ""
        return f"Finished runs are in {self.folder}{others}. Run the same sweep again to go on."

    def run_tables(self) -> Iterator[pa.Table]:
        with _explaining("read", self.folder):
            if not holds_results(self._root):
                raise InputError(f"{self.folder} no longer holds the results")
            yield from reading.run_tables(
                self._root, self.index, self.shows_everything, self._described_to
            )

    def curve_tables(self, measures: Sequence[str]) -> Iterator[pa.Table]:
        with _explaining("read", self.folder):
            yield from reading.curve_tables(self._root, self.index, self.shows_everything, measures)

    def add(self, finished: "FinishedRuns") -> None:
        assert self.writer is not None
        with _explaining("write to", self.folder):
            self.writer.add(finished)

    def save(self, only_if_due: bool = False) -> None:
        assert self.writer is not None
        with _explaining("write to", self.folder):
            self.writer.save(only_if_due)


def read_folder(folder: Path, everything: bool = False) -> Folder:
    with _explaining("read", folder):
        if not folder.is_dir():
            raise InputError(f"there is no folder {folder}")
        if not holds_results(folder):
            inside = sorted(str(path.parent) for path in folder.glob(f"*/{MARKER}"))
            hint = f"; did you mean {' or '.join(inside[:5])}?" if inside else ""
            raise InputError(f"{folder} holds no fastrl results{hint}")
        # Listed first, so that the manifests of these parts are among those that are read.
        newest = max(filter(files.PART.fullmatch, files.names_in(folder / "runs")), default="")
        history = History(folder)
        history.name_missing()
        if not (latest := history.latest()):
            if newest:
                count = sum(map(Ledger(folder).count_finished, files.names_in(folder / "runs")))
                raise InputError(reading.describe_orphans(folder / "runs" / newest, count))
            raise InputError(f"{folder} holds no sweep yet; run the sweep again")
        if everything or not history.is_tidy:
            return Folder(folder, RunIndex(history.read_all()), everything, newest)
        return Folder(folder, RunIndex(latest, history.catalog()))


def require_usable(folder: Path) -> None:
    """Refuse a folder that holds anything but results."""
    with _explaining("use", folder):
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file; results need a folder")
        # Listed first: a sweep that is starting there writes its marker before anything else.
        names = (name.lower() for name in files.names_in(folder) if not name.startswith("."))
        if not _LITTER.issuperset(names) and not holds_results(folder):
            raise InputError(f"{folder} holds other files; choose a new or empty folder")


def claim(folder: Path) -> None:
    """Mark a folder as one of results, before anything else is put in it."""
    require_usable(folder)
    with _explaining("write to", folder):
        folder.mkdir(parents=True, exist_ok=True)
        write_marker(folder)


def write_beside(folder: Path, name: str, text: str) -> None:
    with _explaining("write to", folder):
        files.replace(folder / name, text.encode(), folder)


def preview_missing(folder: Path, plan: "Plan") -> NDArray[np.bool_]:
    """The runs that a sweep into ``folder`` would do. Nothing is written."""
    require_usable(folder)
    with _explaining("read", folder):
        return Repair(folder, describe(plan)).preview()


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
            holds_results(folder)  # which refuses a later format
            files.clear_drafts(folder)
            write_marker(folder)
            repair = Repair(folder.absolute(), describe(plan))
            index, missing = repair.begin()
            store = Folder(folder, index)
            store.checkpoints = Checkpoints(folder.absolute(), index)
        store.writer = Writer(repair.ledger, index, store.checkpoints.drop)
        try:
            yield store, missing
        finally:
            store.writer = store.checkpoints = None
            if repair.redoes_curves:  # The rows that had lost them can go now.
                with _explaining("write to", folder):
                    repair.mend_all(retry=False)
                    repair.ledger.save()


@contextmanager
def _explaining(action: str, folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"cannot {action} {folder}: {error.strerror or error}"
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            message += ". The runs stored so far are safe; make room and run the sweep again"
        raise InputError(message) from None
