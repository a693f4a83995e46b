"""Bring a folder up to date with a new sweep, and mend what a crash, a disk or a person left."""

import logging
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..kernels.array_types import Ints
from ..text import counted
from . import files
from .catalog import Catalog
from .files import DamagedFile
from .history import History
from .index import RunIndex
from .ledger import Ledger, digest, finished_ids, id_sum, make_entry
from .manifest import Manifest
from .reading import describe_orphans

log = logging.getLogger("fastrl")

Mask = NDArray[np.bool_]


class _Part(NamedTuple):
    name: str
    runs: pa.Table
    is_sealed: bool
    loss: DamagedFile | None
    curves: files.OpenPart | None  # None unless they are all there


class Repair:
    """Holds what a sweep of ``manifest`` finds in ``folder``, which must be locked to mend it."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder, self.manifest = folder, manifest
        self.history, self.ledger = History(folder), Ledger(folder)
        self.redoes_curves = False

    def preview(self) -> Mask:
        """Which of the sweep's runs are still to do. Nothing is written."""
        latest = {max(self.history.numbers, default=0) + 1: self.manifest}
        index = RunIndex(latest, self.history.catalog().extended(latest))
        missing = np.ones(index.shape, dtype=bool)
        listed = self.ledger.bearing_on(index) if self.history.is_tidy else self.ledger.entries
        for name in [*listed, *self._strays()]:
            with suppress(DamagedFile):
                self._tick_off(self._inspect(name, index), index, missing)
        return missing

    def begin(self) -> tuple[RunIndex, Mask]:
        """Make the sweep the folder's latest. Return its index, and the runs still to do."""
        history = self.history
        history.mend(history.numbers[-1:] if history.is_tidy else history.numbers)
        earlier = catalog = history.catalog()
        if list((latest := history.latest()).values()) != [self.manifest]:
            latest = {history.add(self.manifest): self.manifest}
            catalog = earlier.extended(latest)
        index, missing = RunIndex(latest, catalog), None
        if history.is_tidy and self._is_tidy():
            with suppress(DamagedFile):
                missing = self._update_affected(index, earlier)
        if missing is None:
            history.mend(history.numbers)
            missing = self.mend_all(retry=True)
            index = RunIndex(latest, Catalog().extended(history.read_all()))
        with suppress(PermissionError):  # A reader on Windows. The next sweep then checks it all.
            self.ledger.save()
            history.save(index.catalog)
        return index, missing

    def mend_all(self, retry: bool) -> Mask:
        """Check every part, and leave each run once. ``retry`` drops the sweep's failed runs."""
        index = RunIndex(self.history.read_all())
        self._restore_names()
        names = [*self.ledger.entries, *self._strays()]
        repeats = self._find_repeats(names, index)
        missing = np.ones(index.shape, dtype=bool)
        self._clear_lone_curves(names)
        for name in names:
            try:
                part = self._inspect(name, index)
            except DamagedFile as damage:
                self._give_up(name, damage)
                continue
            self._tick_off(part, index, missing)
            self._update(part, index, repeats[name], retry)
        return missing

    def _is_tidy(self) -> bool:
        """Whether the files are those that the ledger lists."""
        entries = self.ledger.entries
        with_curves = {name for name, entry in entries.items() if entry.curves_seal}
        runs, curves = (files.names_in(self.folder / table) for table in ("runs", "curves"))
        differing = (runs ^ entries.keys()) | (curves ^ with_curves)
        return not any(map(files.PART_OR_COPY.fullmatch, differing))

    def _update_affected(self, latest: RunIndex, earlier: Catalog) -> Mask:
        """Read only the parts that the sweep reuses or renames. Raises at any sign of trouble."""
        entries, changed = self.ledger.entries, latest.catalog.changed_since(earlier)
        names = {name for name, entry in entries.items() if not changed.isdisjoint(entry.sweeps)}
        names.update(self.ledger.bearing_on(latest))
        missing = np.ones(latest.shape, dtype=bool)
        numbers = {number for name in names for number in entries[name].sweeps}
        index = latest
        if not numbers.issubset(latest.numbers):
            read = {n: self.history.read(n) for n in sorted(numbers.union(latest.numbers))}
            index = RunIndex({n: m for n, m in read.items() if m}, latest.catalog)
        for name in sorted(names):
            part = self._inspect(name, index)
            if part.loss or not part.curves or not index.first_sweeps(part.runs):
                raise self.ledger.loss(name)
            self._tick_off(part, index, missing)
            self._update(part, index, np.zeros(len(part.runs), dtype=bool), retry=True)
        return missing

    def _strays(self) -> list[str]:
        """Unlisted parts, with those named like copies last."""
        names = filter(files.PART_OR_COPY.fullmatch, self.ledger.unlisted("runs"))
        return sorted(names, key=lambda name: (not files.PART.fullmatch(name), name))

    def _inspect(self, name: str, index: RunIndex) -> _Part:
        runs, is_sealed, loss = self.ledger.read_runs(name, index)
        finished = finished_ids(runs)
        try:
            curves = files.open_part(self.folder / "curves" / name)
            if not self._is_as_listed(name, curves, finished):
                held = self.ledger.read_curves(name, curves, index, ["run"])["run"].unique()
                if not np.isin(finished, held.to_numpy()).all():
                    raise DamagedFile(self.folder / "curves" / name)
        except DamagedFile:
            return _Part(name, runs, is_sealed, loss, None)
        return _Part(name, runs, is_sealed, loss, curves)

    def _is_as_listed(self, name: str, curves: files.OpenPart, finished: Ints) -> bool:
        entry = self.ledger.entries.get(name)
        is_same = entry and (entry.id_sum, entry.curves_seal) == (id_sum(finished), curves.seal)
        return bool(is_same and curves.seal)

    def _tick_off(self, part: _Part, index: RunIndex, missing: Mask) -> None:
        places = index.locate(part.runs)
        done = index.in_latest(places) & part.runs["error"].is_null().to_numpy()
        if part.curves:
            missing[tuple(place[done] for place in places)] = False
        else:  # Their rows stay until they have been redone.
            self.redoes_curves |= bool(done.any())

    def _find_repeats(self, names: list[str], index: RunIndex) -> dict[str, Mask]:
        """Each part's rows that another holds too, or better: finished, and with curves."""
        ids, flaws = {}, []
        for name in names:
            with suppress(DamagedFile):
                part = self._inspect(name, index)
                ids[name] = part.runs["run"].to_numpy()
                failed = part.runs["error"].is_valid().to_numpy().astype(np.uint8)
                flaws.append(4 * failed + 2 * (part.curves is None) + (part.loss is not None))
        if not ids:
            return {}
        runs = np.concatenate(list(ids.values()))
        order = np.lexsort((np.concatenate(flaws), runs))
        repeats = np.zeros(len(runs), dtype=bool)
        repeats[order[1:]] = np.diff(runs[order]) == 0
        ends = np.cumsum([len(held) for held in ids.values()])
        return dict(zip(ids, np.split(repeats, ends[:-1]), strict=True))

    def _update(self, part: _Part, index: RunIndex, repeats: Mask, retry: bool) -> None:
        """Rewrite what differs, in an order that leaves every run its curves after a crash."""
        path, entry = self.folder / "runs" / part.name, self.ledger.entries.get(part.name)
        failed = part.runs["error"].is_valid().to_numpy()
        is_retried = index.in_latest(index.locate(part.runs)) & failed & retry
        runs = part.runs.filter(~(repeats | is_retried))
        finished, is_described = finished_ids(runs), bool(index.first_sweeps(runs))
        self._report(part, int(repeats.sum()), len(finished))
        if not is_described and len(runs):
            log.warning("They were kept, but %s.", describe_orphans(path, len(runs)))
        if entry and (entry.finished > len(finished) or part.loss or not len(runs)):
            del self.ledger.entries[part.name]  # first, or a crash would make it seem damaged
            self.ledger.save()
        if not len(runs):
            for file in path, files.curves_file(path):
                if repeats.any() and not (entry and not part.loss):
                    files.move_aside(file)
                file.unlink(missing_ok=True)
            return
        # Without a manifest the rows are all that says what their runs were.
        runs = index.label(runs) if is_described else runs
        if not part.is_sealed:
            shutil.copy(path, files.place_aside(path))
        if not part.is_sealed or not runs.equals(part.runs):
            files.write_part(path, runs, len(runs))
        updated = make_entry(runs, index, *self._update_curves(part, finished, index, is_described))
        self.ledger.entries[self._numbered(part.name)] = updated

    def _update_curves(
        self, part: _Part, finished: Ints, index: RunIndex, is_described: bool
    ) -> tuple[int, str]:
        """Return their digest and seal."""
        path, curves = self.folder / "curves" / part.name, part.curves
        if curves is None:
            files.move_aside(path)
            return 0, ""
        fits = not is_described or curves.parquet.schema_arrow.names[2:] == list(index.curves)
        if fits and self._is_as_listed(part.name, curves, finished):
            return self.ledger.entries[part.name].curves_digest, curves.seal
        whole, seal = curves.parquet.read(use_threads=False), curves.seal
        table = whole.filter(np.isin(whole["run"].to_numpy(), finished))
        if not seal:
            log.warning("%s was saved by another program, and has been written again.", path)
            shutil.copy(path, files.place_aside(path))
        if not (seal and fits and len(table) == len(whole)):
            table = index.conform_curves(table) if is_described else table
            seal = files.write_part(path, table, len(finished))
        return digest(table, "t", table.column_names[2:]), seal

    def _report(self, part: _Part, repeats: int, finished: int) -> None:
        path, entry = self.folder / "runs" / part.name, self.ledger.entries.get(part.name)
        if part.loss:
            log.warning("%s: other runs have taken their place.", part.loss.finding)
        elif repeats and not entry:
            log.warning("%s repeats %s, now counted once.", path, counted(repeats, "run"))
        if not part.is_sealed:
            log.warning("%s was saved by another program, and has been written again.", path)
        if finished and not part.curves and (not entry or entry.curves_seal):
            lost = DamagedFile(files.curves_file(path), f"the curves of {counted(finished, 'run')}")
            log.warning("%s. Their results are kept, and their sweep redoes them.", lost.finding)

    def _give_up(self, name: str, damage: DamagedFile) -> None:
        aside = self.folder / "damaged"
        log.warning("%s. What is left of it is in %s; its sweep redoes it.", damage.finding, aside)
        for table in "runs", "curves":
            files.move_aside(self.folder / table / name)
        self.ledger.entries.pop(name, None)

    def _clear_lone_curves(self, names: list[str]) -> None:
        numbered = filter(files.PART.fullmatch, names)
        uncommitted = self.ledger.next_name(*numbered) if self.ledger.exists else None
        lone = files.names_in(self.folder / "curves").difference(names)
        for name in sorted(filter(files.PART_OR_COPY.fullmatch, lone)):
            path = self.folder / "curves" / name
            if name == uncommitted:  # A crash came before its runs.
                path.unlink()
            elif files.PART.fullmatch(name) and not self.ledger.exists:
                self._give_up(name, self.ledger.loss(name))
            else:
                log.warning("%s has no runs; it was moved to %s.", path, self.folder / "damaged")
                files.move_aside(path)

    def _restore_names(self) -> None:
        """A copy takes the place of an original that is gone."""
        for table in "runs", "curves":
            for name in sorted(self.ledger.unlisted(table)):
                if match := files.PART_OR_COPY.fullmatch(name):
                    original = self.folder / table / files.part_name(int(match[1]))
                    if original.name in self.ledger.entries and not original.exists():
                        original.with_name(name).replace(original)

    def _numbered(self, name: str) -> str:
        """Give a number to a copy that holds runs of its own, as after a sync conflict."""
        if files.PART.fullmatch(name):
            return name
        taken = self.ledger.unlisted("runs") | self.ledger.unlisted("curves")
        numbered = self.ledger.next_name(*filter(files.PART.fullmatch, taken))
        for table in "runs", "curves":
            with suppress(FileNotFoundError):
                (self.folder / table / name).replace(self.folder / table / numbered)
        return numbered
