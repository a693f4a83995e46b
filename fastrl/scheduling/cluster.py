"""Simulate on a Dask cluster, through joblib. Workers need fastrl, but none of our files."""

import logging
import pickle
import sys
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
import distributed
from joblib import Parallel, delayed
from joblib._dask import DaskDistributedBackend

from ..errors import InputError
from ..planning.plan import Plan
from ..settings.problems import Problem
from ..simulation import Finished, Simulation
from ..storage.manifest import versions
from .pending import Chunk, PendingRuns
from .pool import WorkerPool, one_blas_thread

_CONNECT_SECONDS = 10
_CLOSE_SECONDS = 0.4
# Chunks wait at the scheduler, so that workers who join later have something to take.
_LEAST_CHUNKS_OUT = 256


class Cluster(WorkerPool):
    def __init__(self, pending: PendingRuns, address: str) -> None:
        connect: Any = distributed.Client  # which has no annotations
        try:
            self.client = connect(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        self._address = address
        threads = sum(self.client.nthreads().values())
        if not threads:
            logging.getLogger("fastrl").warning("The cluster has no workers yet; waiting for them.")
        super().__init__(pending, max(threads, 1))
        self._out: dict[int, Chunk] = {}

    def work(self) -> None:
        chunks_out = max(2 * self.workers, _LEAST_CHUNKS_OUT)
        parallel = Parallel(
            chunks_out,
            backend=_Backend(self),
            batch_size=1,
            pre_dispatch="n_jobs",
            return_as="generator_unordered",
        )
        try:
            for number, results, seconds in parallel(self._tasks()):
                chunk = self._out.pop(number)
                chunk.cost.measure(seconds, len(chunk.seeds))
                self.progress += len(chunk.seeds)
                for finished in results:
                    self.reports.put((chunk, finished))
        except Exception as error:
            self.fail(error)
        else:
            self.reports.put(None)

    def fail(self, error: BaseException) -> None:
        if not self.stopping:
            cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            advice = "Finished runs are kept; run the sweep again to go on."
            self.reports.put(
                InputError(f"the cluster at {self._address} failed: {cause}\n{advice}")
            )

    def stop(self) -> None:
        if self.stopping:
            return
        super().stop()
        # A client that has lost its scheduler logs a traceback as it closes.
        noise = logging.getLogger("distributed.client")
        was_disabled, noise.disabled = noise.disabled, True
        try:
            with suppress(OSError):
                self.client.close(timeout=_CLOSE_SECONDS)  # which cancels its tasks
        finally:
            noise.disabled = was_disabled

    def _tasks(self) -> Iterator[Any]:
        plan = self.pending.plan
        _send_users_code_by_value(plan)
        stage, problem = -1, None
        for number, chunk in enumerate(self.pending.chunks(self.workers)):
            if chunk.stage != stage:
                stage, problem = chunk.stage, self._send(chunk.problem)
            self._out[number] = chunk
            # As bytes, which joblib does not scatter: scattered data die with their worker.
            arguments = cloudpickle.dumps(chunk.arguments(plan))
            yield delayed(_simulate)(number, problem, arguments, versions()["fastrl"])

    def _send(self, problem: Problem) -> Any:
        """Send it once, as a task: the scheduler can repeat that if every worker is lost."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(pickle.loads, cloudpickle.dumps(problem), pure=False)


class _Backend(DaskDistributedBackend):  # type: ignore[misc]
    def __init__(self, cluster: Cluster) -> None:
        super().__init__(client=cluster.client)
        self._fail = cluster.fail

    def effective_n_jobs(self, n_jobs: int) -> int:
        """Not the cluster's present size: joblib would run a one-worker cluster's chunks here."""
        return n_jobs

    def submit(self, func: Any, callback: Any = None) -> Future[Any]:
        """joblib waits for ever on a task that the scheduler gave up, so watch for that."""

        def watch(task: Future[Any]) -> None:
            if error := task.exception():
                self._fail(error)

        task: Future[Any] = super().submit(func, callback)
        task.add_done_callback(watch)
        return task


def _send_users_code_by_value(plan: Plan) -> None:
    agents = (named.settings for named in plan.agents)
    for settings in (*agents, *(stage.environment.settings for stage in plan.stages)):
        functions = (value for value in settings.values().values() if callable(value))
        for code in (type(settings), *functions):
            module = sys.modules.get(getattr(code, "__module__", ""))
            if module and module.__name__.partition(".")[0] != "fastrl":
                cloudpickle.register_pickle_by_value(module)


def _simulate(
    number: int, problem: Problem, arguments: bytes, version: str
) -> tuple[int, list[Finished], float]:
    """Run one chunk on a worker, unless the sweep is stopped meanwhile."""
    if (own := versions()["fastrl"]) != version:
        raise InputError(f"a worker has fastrl {own}, but this is {version}")
    worker = distributed.get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    one_blas_thread()  # for good, since the worker's other threads run chunks too
    began = time.thread_time()
    simulation = Simulation(problem, *pickle.loads(arguments))
    results = []
    while simulation.unfinished:
        if task.state == "cancelled":
            raise distributed.Reschedule  # in case the scheduler asks for it again
        if (finished := simulation.advance()) is not None:
            results.append(finished)
    return number, results, time.thread_time() - began
