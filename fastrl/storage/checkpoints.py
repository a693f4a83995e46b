"""The saved state of a folder's unfinished runs.

A list says which file holds each run. It is written after a new file, and before an old one is
deleted, so a kill at any moment leaves each run its last whole checkpoint.
"""

import hashlib
import logging
import os
import re
import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..kernels.array_types import Ints
from ..text import counted
from . import files
from .index import RunIndex

log = logging.getLogger("fastrl")

_OURS = re.compile(r"[0-9a-f]{16}\.checkpoint")


class _Listed(NamedTuple):
    checksum: str
    seeds: dict[int, int]  # by id, of the runs for which this file is the latest


class Resumable(NamedTuple):
    """The latest sweep's runs in one file. They share an environment."""

    name: str
    runs: Ints
    stage: int
    agents: Ints  # positions in the plan, as are the seeds
    seeds: Ints


class Checkpoints:
    """Those of a folder that is locked. Any thread may call."""

    def __init__(self, root: Path, index: RunIndex) -> None:
        self._index = index
        self._folder = root / "checkpoints"
        self._list = self._folder / "list.json"
        self._lock = threading.Lock()
        self._has_warned = False
        listed = files.read_record(self._list, dict[str, _Listed])
        if listed is None and self._list.exists():
            log.warning("%s is damaged, so unfinished runs start again.", self._list)
        self._listed = {
            name: held for name, held in (listed or {}).items() if _OURS.fullmatch(name)
        }
        if self._folder.is_dir():
            found = filter(_OURS.fullmatch, files.names_in(self._folder))
            self._commit(self._listed, [name for name in found if name not in self._listed])

    def resumable(self) -> Iterator[Resumable]:
        for name, held in self._listed.items():
            runs, seeds = (np.array(list(c), np.int64) for c in (held.seeds, held.seeds.values()))
            places = self._index.locate(pa.table({"run": runs, "seed": seeds}))
            if (is_ours := self._index.in_latest(places)).any():
                stages, agents, seeds = (place[is_ours] for place in places)
                yield Resumable(name, runs[is_ours], int(stages[0]), agents, seeds)

    def count_runs(self) -> int:
        return sum(len(held.runs) for held in self.resumable())

    def keep_only(self, to_do: NDArray[np.bool_]) -> None:
        """Drop those of the latest sweep's other runs. Earlier sweeps keep theirs."""
        for held in self.resumable():
            self.drop(held.runs[~to_do[held.stage, held.agents, held.seeds]])

    def save(self, runs: Ints, seeds: Ints, write: Callable[[BinaryIO], None]) -> None:
        """A sweep can do without, so a failure is only logged."""
        path = self._folder / f"{secrets.token_hex(8)}.checkpoint"
        try:
            with self._lock:  # The folder is removed whenever it is empty.
                self._folder.mkdir(exist_ok=True)
                path.touch()
            with path.open("wb") as file, pa.CompressedOutputStream(file, "zstd") as stream:
                write(stream)
            with path.open("r+b") as written:
                checksum = hashlib.file_digest(written, "sha256").hexdigest()
                os.fsync(written.fileno())
            held = _Listed(checksum, dict(zip(runs.tolist(), seeds.tolist(), strict=True)))
            self._replace(set(held.seeds), {path.name: held})
        except OSError as error:
            if path.name not in self._listed:
                with suppress(OSError), self._lock:
                    self._commit(self._listed, [path.name])
            if not self._has_warned:
                self._has_warned = True
                log.warning("Cannot save a checkpoint in %s: %s", self._folder, error)

    def load(self, held: Resumable, read: Callable[[BinaryIO], None]) -> bool:
        """Whether ``read`` got the file's content and raised no ValueError."""
        path, finding = self._folder / held.name, "is missing or damaged"
        with suppress(OSError, ValueError), path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() == self._listed[held.name].checksum:
                file.seek(0)
                finding = "was saved by other code"
                read(pa.CompressedInputStream(file, "zstd"))
                return True
        log.warning("%s %s; starting its %s again.", path, finding, counted(len(held.runs), "run"))
        return False

    def drop(self, runs: Ints) -> None:
        if self._listed:
            with suppress(OSError):  # The next sweep tries again.
                self._replace(set(runs.tolist()), {})

    def _replace(self, runs: set[int], new: dict[str, _Listed]) -> None:
        with self._lock:
            listed = self._listed | {
                name: held._replace(seeds={r: s for r, s in held.seeds.items() if r not in runs})
                for name, held in self._listed.items()
                if not runs.isdisjoint(held.seeds)
            }
            emptied = [name for name, held in listed.items() if not held.seeds]
            listed = {name: held for name, held in listed.items() if held.seeds} | new
            if listed != self._listed:
                self._commit(listed, emptied)

    def _commit(self, listed: dict[str, _Listed], unlisted: list[str]) -> None:
        if not listed:
            self._list.unlink(missing_ok=True)
        elif listed is not self._listed:
            files.write_record(self._list, dict[str, _Listed], listed)
        self._listed = listed  # never changed in place, so that it can be read without the lock
        for name in unlisted:
            (self._folder / name).unlink(missing_ok=True)
        with suppress(OSError):
            self._folder.rmdir()
