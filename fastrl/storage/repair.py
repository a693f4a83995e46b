"""Bring a folder up to date with a new sweep, and mend what a crash or a bad disk left."""

import itertools
import logging
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from . import files
from .files import DamagedFile
from .index import RunIndex
from .manifest import Manifest

log = logging.getLogger("fastrl")


def add_manifest(folder: Path, manifest: Manifest) -> RunIndex:
    """Make ``manifest`` the folder's latest sweep."""
    manifests = []
    for path in files.manifest_files(folder):
        try:
            manifests.append(files.read_manifest(path))
        except DamagedFile:
            log.warning("%s is damaged; it was moved to %s.", path, _copy_aside(path))
            path.unlink()
    if manifests[-1:] != [manifest]:
        path = files.next_file(folder / "sweeps", files.manifest_files(folder), ".json")
        files.write_manifest(path, manifest)
        manifests.append(manifest)
    return RunIndex(manifests)


def find_missing(folder: Path, index: RunIndex, mend: bool) -> NDArray[np.bool_]:
    """Which of the latest sweep's runs are still to do. Nothing is written unless ``mend``."""
    missing = np.ones(index.shape, dtype=bool)
    committed = files.part_files(folder, "runs")
    for path in committed:
        try:
            runs = files.open_part(path).read(use_threads=False)
            curves = files.open_part(files.curves_file(path))
        except DamagedFile as damage:
            if mend:
                _set_aside(path, damage)
            continue
        places = index.locate(runs)
        planned = index.in_latest(places)
        failed = runs["error"].is_valid().to_numpy()
        missing[tuple(place[planned & ~failed] for place in places)] = False
        if mend:
            unknown = places[0] < 0
            if unknown.any():
                _copy_aside(files.curves_file(path))
                log.warning("No sweep describes some runs in %s; see %s.", path, _copy_aside(path))
            kept = index.label(runs.filter(~(unknown | (planned & failed))))
            _update(path, runs, kept, curves, index)
    if mend:
        names = {path.name for path in files.part_files(folder, "runs")}
        for path in files.part_files(folder, "curves"):
            if path.name not in names:
                path.unlink()
    return missing


def _update(
    path: Path, runs: pa.Table, kept: pa.Table, curves: pq.ParquetFile, index: RunIndex
) -> None:
    """Rewrite what differs, runs first, so that the curves always cover the runs."""
    if not len(kept):
        path.unlink()
        return
    if not kept.equals(runs):
        files.write_part(path, kept, len(kept))
    finished = kept["error"].null_count
    if files.count_runs(curves) != finished or curves.schema_arrow.names[2:] != list(index.curves):
        table = curves.read(use_threads=False)
        table = table.filter(np.isin(table["run"].to_numpy(), kept["run"].to_numpy()))
        files.write_part(files.curves_file(path), index.conform_curves(table), finished)


def _set_aside(runs_file: Path, damage: DamagedFile) -> None:
    state = "damaged" if damage.path.exists() else "missing"
    for path in (runs_file, files.curves_file(runs_file)):
        if path.exists():
            path.replace(_place_aside(path))
    aside = runs_file.parents[1] / "damaged"
    log.warning(
        "%s is %s. Its part was moved to %s; its runs will be redone.", damage.path, state, aside
    )


def _copy_aside(path: Path) -> Path:
    return Path(shutil.copy(path, _place_aside(path)))


def _place_aside(path: Path) -> Path:
    aside = path.parents[1] / "damaged"
    aside.mkdir(exist_ok=True)
    # Another ending, so that a search for Parquet files passes them by.
    places = (aside / f"{path.parent.name}-{path.name}.{number}" for number in itertools.count(1))
    return next(place for place in places if not place.exists())
