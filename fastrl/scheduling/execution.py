"""Run a plan. Workers simulate and store; the calling thread listens for Ctrl-C."""

import queue
import sys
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

_POLL_SECONDS = 0.1
_GRACE_SECONDS = 0.8  # for workers to end their slices; one that is compiling is left behind
_JOBS = Parameter("jobs", Count, None)
_MOST_JOBS = 1024


class Interrupted(KeyboardInterrupt):
    """The sweep was stopped by Ctrl-C or SIGTERM, after its work was saved."""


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
    workers = count_workers(jobs)
    if cluster is not None and not find_spec("distributed"):
        raise InputError("a cluster needs Dask: install fastrl with its extra, fastrl[cluster]")
    with _open_store(plan, out) as (store, missing):
        missing, planned = missing & (wanted := plan.wanted()), np.count_nonzero(wanted)
        if progress and (reused := planned - np.count_nonzero(missing)) > plan.carried:
            print(
                f"{plan.spec.name}: {reused:,} of {planned:,} runs are stored already",
                file=sys.stderr,
            )
        pending = PendingRuns(plan, missing)
        if store.checkpoints:
            store.checkpoints.keep_only(pending.to_do)
        if pending.size:
            pool = _start_pool(pending, store, workers, cluster)
            with progress_bar(plan.spec.name, pending.size, progress) as show, one_blas_thread():
                _watch_over(pool, store, show)
            if store.checkpoints:  # A run that only a copy lacked was stored under another id.
                store.checkpoints.keep_only(np.broadcast_to(False, plan.shape))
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


def _start_pool(
    pending: PendingRuns, store: Store, workers: int, cluster: str | None
) -> WorkerPool:
    if cluster is None:
        return Threads(pending, store, workers)
    from .cluster import Cluster

    return Cluster(pending, store, cluster)


def _watch_over(pool: WorkerPool, store: Store, show: Callable[[float], None]) -> None:
    def has_ended(seconds: float) -> bool:
        try:
            error = pool.endings.get(timeout=seconds)
        except queue.Empty:
            return False
        if error:
            raise error
        return True

    def watch(error: BaseException | None) -> None:
        if error:
            pool.endings.put(error)

    with deferred_signals() as signals:
        in_background(pool.work).add_done_callback(lambda work: watch(work.exception()))
        try:
            while not (is_over := has_ended(_POLL_SECONDS)) and not signals:
                store.save(only_if_due=True)
                show(pool.progress)
            pool.stop()
            if not is_over:
                has_ended(_GRACE_SECONDS)
        finally:
            pool.close()
            store.save()
    show(pool.progress)
    if signals:
        raise Interrupted(store.how_to_go_on)
