"""Run a plan. Workers simulate; the calling thread stores results and listens for Ctrl-C."""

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
from ..parameters import Count, Parameter
from .backlog import Backlog
from .crew import Crew, one_blas_thread
from .plan import Plan
from .progress import progress_bar
from .signals import deferred_signals, in_background
from .stored import Memory, Store, Stored
from .threads import Threads

_POLL_SECONDS = 0.05
_GRACE_SECONDS = 0.3  # for workers to end their slices; one that is compiling is left behind
_JOBS = Parameter("jobs", Count, None)
_MOST_JOBS = 1024


class Interrupted(KeyboardInterrupt):
    """The sweep was stopped by Ctrl-C or SIGTERM, after its finished runs were stored."""


def count_workers(jobs: int | None) -> int:
    if jobs is None:
        from joblib import cpu_count

        return int(cpu_count())
    return min(int(_JOBS.check(jobs)), _MOST_JOBS)


def execute(
    plan: Plan,
    out: Path | None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: bool | None = None,
) -> Stored:
    """Simulate the runs that ``out`` lacks."""
    workers = count_workers(jobs)
    if cluster is not None and not find_spec("distributed"):
        raise InputError("a cluster needs Dask: install fastrl with its extra, fastrl[cluster]")
    with _open_store(plan, out) as (store, missing):
        if progress and (reused := missing.size - np.count_nonzero(missing)):
            print(
                f"{plan.spec.name}: {reused:,} of {missing.size:,} runs are stored already",
                file=sys.stderr,
            )
        backlog = Backlog(plan, missing)
        if backlog.size:
            crew = _hire(backlog, workers, cluster)
            with progress_bar(plan.spec.name, backlog.size, progress) as show, one_blas_thread():
                _collect(crew, store, show)
    for stage in plan.stages:
        stage.kept = None
    return Stored(store, plan)


def _open_store(
    plan: Plan, out: Path | None
) -> AbstractContextManager[tuple[Store, NDArray[np.bool_]]]:
    if out is None:
        return nullcontext((Memory(plan), np.ones(plan.shape, dtype=bool)))
    from .folder import open_folder

    return open_folder(out, plan)


def _hire(backlog: Backlog, workers: int, cluster: str | None) -> Crew:
    if cluster is None:
        return Threads(backlog, workers)
    from .cluster import Cluster

    return Cluster(backlog, cluster)


def _collect(crew: Crew, store: Store, show: Callable[[float], None]) -> None:
    def take(seconds: float) -> bool:
        """Store the next report, if one comes in time. Return whether more may follow."""
        try:
            report = crew.reports.get(timeout=seconds)
        except queue.Empty:
            return True
        if isinstance(report, BaseException):
            raise report
        for batch in crew.backlog.batches(*report) if report else ():
            store.add(batch)
        return report is not None

    def watch(error: BaseException | None) -> None:
        if error:
            crew.reports.put(error)

    with deferred_signals() as signals:
        in_background(crew.work).add_done_callback(lambda work: watch(work.exception()))
        try:
            while (running := take(_POLL_SECONDS)) and not signals:
                store.save(only_if_due=True)
                show(crew.progress)
            crew.stop()
            deadline = time.monotonic() + _GRACE_SECONDS
            while running and time.monotonic() < deadline:
                running = take(_POLL_SECONDS)
        finally:
            crew.stop()
            while not crew.reports.empty():  # so that no worker waits for room
                crew.reports.get()
            store.save()
    show(crew.progress)
    if signals:
        raise Interrupted(store.how_to_go_on)
