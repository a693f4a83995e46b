"""Read the parts of a folder as they are, without writing. A run may come twice, from a copy.

Damage is raised last, so that a caller who has all it needs can pass it by.
"""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from ..errors import InputError
from ..text import counted
from . import files
from .files import DamagedFile
from .index import RunIndex
from .ledger import Ledger

log = logging.getLogger("fastrl")


def run_tables(
    folder: Path, index: RunIndex, everything: bool, described_to: str
) -> Iterator[pa.Table]:
    """Parts after ``described_to`` may come from sweeps that began after ``index`` was made."""
    ledger = Ledger(folder)
    names = _needed(ledger, index, everything)
    losses = _lost_without_ledger(ledger, names)
    undescribed = {}
    for name in names:
        try:
            table, _, loss = ledger.read_runs(name, index, ["run", "seed", *index.totals, "error"])
        except DamagedFile as damage:
            loss = damage
        else:
            yield (table := index.results(table))
            if name <= described_to and (unknown := np.sum(index.locate(table)[0] < 0)):
                undescribed[name] = int(unknown)
        if loss and _is_still_lost(ledger, name):
            losses.append(name)
    if losses:
        count, more = sum(map(ledger.count_finished, losses)), len(losses) - 1
        lost = counted(count, "run") + (f", counting {counted(more, 'more file')}" if more else "")
        raise DamagedFile(folder / "runs" / losses[0], lost if count else "")
    if undescribed:
        message = describe_orphans(folder / "runs" / min(undescribed), sum(undescribed.values()))
        if everything:
            raise InputError(message)
        log.warning("%s.", message)


def curve_tables(
    folder: Path, index: RunIndex, everything: bool, measures: Sequence[str]
) -> Iterator[pa.Table]:
    ledger = Ledger(folder)
    suspects = []
    for name in _needed(ledger, index, everything):
        path = folder / "curves" / name
        try:
            part = files.open_part(path)
            table = ledger.read_curves(name, part, index, ["run", "t", *measures])
        except DamagedFile:
            suspects.append(path)
            continue
        yield table
        if part.seal and name in ledger.entries and part.seal != ledger.entries[name].curves_seal:
            suspects.append(path)
    if suspects:
        raise DamagedFile(suspects[0])


def describe_orphans(path: Path, count: int) -> str:
    return (
        f"the manifest of {counted(count, 'run')}, as in {path}, is missing or damaged;"
        f" put it back in {path.parents[1] / 'sweeps'}, or run that sweep again, which reuses them"
    )


def _needed(ledger: Ledger, index: RunIndex, everything: bool) -> list[str]:
    listed = list(ledger.entries) if everything else ledger.bearing_on(index)
    return listed + sorted(filter(files.PART.fullmatch, ledger.unlisted("runs")))


def _is_still_lost(ledger: Ledger, name: str) -> bool:
    """A sweep under way may have removed the part. It strikes it from the ledger first."""
    if name in ledger.entries:
        return name in Ledger(ledger.folder).entries and ledger.entries[name].finished > 0
    return (ledger.folder / "runs" / name).exists()


def _lost_without_ledger(ledger: Ledger, names: list[str]) -> list[str]:
    """Curves without runs show a loss, though a crash leaves the same in the newest part."""
    if ledger.exists:
        return []
    alone = sorted(filter(files.PART.fullmatch, ledger.unlisted("curves") - set(names)))
    alone = [name for name in alone if ledger.count_finished(name)]
    if alone and alone[-1] > max(names, default=""):
        log.warning("%s, unless it was never written.", ledger.loss(alone.pop()).finding)
    return alone
