"""Run a plan. Workers simulate; the calling thread stores results and listens for Ctrl-C."""

import logging
import queue
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..interrupts import deferred_signals, in_background
from ..planning.plan import Plan
from ..settings.parameters import Count, Parameter
from ..storage.store import Memory, Store
from ..storage.stored import Stored
from .pending import PendingRuns
from .pool import WorkerPool, one_blas_thread
from .progress import progress_bar
from .threads import Threads

_POLL_SECONDS = 0.05
_GRACE_SECONDS = 0.3  # for workers to end their slices; one that is compiling is left behind
_JOBS = Parameter("jobs", Count, None)
_MOST_JOBS = 1024
_FAILED = "A run failed, and the others go on; the column `error` has each cause. The first: %s"


class Interrupted(KeyboardInterrupt):
    """The sweep was stopped by Ctrl-C or SIGTERM, after its finished runs were stored."""


def count_workers(jobs: int | None) -> int:
    if jobs is None:
        from joblib import cpu_count

        return int(cpu_count())
    return min(int(_JOBS.check(jobs)), _MOST_JOBS)


def print_notes(plan: Plan) -> None:
    for note in plan.notes:
        print(note, file=sys.stderr)


def execute(
    plan: Plan,
    out: Path | Memory | None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: bool | None = None,
) -> Stored:
    """Simulate the runs that ``out`` lacks."""
    if progress:
        print_notes(plan)
    workers = count_workers(jobs)
    if cluster is not None and not find_spec("distributed"):
        raise InputError("a cluster needs Dask: install fastrl with its extra, fastrl[cluster]")
    with _open_store(plan, out) as (store, missing):
        missing, planned = missing & (wanted := plan.wanted()), np.count_nonzero(wanted)
        if progress and store.folder and (reused := planned - np.count_nonzero(missing)):
            print(
                f"{plan.spec.name}: {reused:,} of {planned:,} runs are stored already",
                file=sys.stderr,
            )
        pending = PendingRuns(plan, missing)
        if pending.size:
            pool = _start_pool(pending, workers, cluster)
            with progress_bar(plan.spec.name, pending.size, progress) as show, one_blas_thread():
                _collect(pool, store, show)
    for stage in plan.stages:
        stage.kept = None
    return Stored(store, plan)


def _open_store(
    plan: Plan, out: Path | Memory | None
) -> AbstractContextManager[tuple[Store, NDArray[np.bool_]]]:
    if not isinstance(out, Path):
        memory = out or Memory(plan)
        return nullcontext((memory, memory.missing))
    from ..storage.folder import open_folder

    return open_folder(out, plan)


def _start_pool(pending: PendingRuns, workers: int, cluster: str | None) -> WorkerPool:
    if cluster is None:
        return Threads(pending, workers)
    from .cluster import Cluster

    return Cluster(pending, cluster)


def _collect(pool: WorkerPool, store: Store, show: Callable[[float], None]) -> None:
    errors: list[str] = []

    def take(seconds: float) -> bool:
        """Store the next report, if one comes in time. Return whether more may follow."""
        try:
            report = pool.reports.get(timeout=seconds)
        except queue.Empty:
            return True
        if isinstance(report, BaseException):
            raise report
        for finished_runs in pool.pending.to_store(*report) if report else ():
            store.add(finished_runs)
            if not errors:
                errors.extend(filter(None, finished_runs.errors))
                if errors:
                    logging.getLogger("fastrl").warning(_FAILED, errors[0])
        return report is not None

    def watch(error: BaseException | None) -> None:
        if error:
            pool.reports.put(error)

    with deferred_signals() as signals:
        in_background(pool.work).add_done_callback(lambda work: watch(work.exception()))
        try:
            while (running := take(_POLL_SECONDS)) and not signals:
                store.save(only_if_due=True)
                show(pool.progress)
            pool.stop()
            deadline = time.monotonic() + _GRACE_SECONDS
            while running and time.monotonic() < deadline:
                running = take(_POLL_SECONDS)
        finally:
            pool.stop()
            while not pool.reports.empty():  # so that no worker waits for room
                pool.reports.get()
            store.save()
    show(pool.progress)
    if signals:
        raise Interrupted(store.how_to_go_on)
