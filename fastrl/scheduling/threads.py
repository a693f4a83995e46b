"""Simulate on this machine: a thread per core, over kernels that release the GIL."""

import logging
import threading
import time
from dataclasses import dataclass, replace
from functools import partial

from ..kernels.compiler.faithful.stopping import stop_loops
from ..simulation import Simulation, may_pack, prepare
from ..storage.store import Store
from .pending import Chunk, PendingRuns
from .pool import WorkerPool

CHECKPOINT_SECONDS = 50.0  # which leaves time to write within the minute
_LAST_WORD_SECONDS = 0.2


@dataclass
class _Task:
    chunk: Chunk
    simulation: Simulation  # of all of its runs, or of a share
    due: float  # when to save the next checkpoint


class Threads(WorkerPool):
    """Workers take chunks of the pending runs. After the last, the busy share with the idle."""

    def __init__(self, pending: PendingRuns, store: Store, workers: int) -> None:
        super().__init__(pending, store, min(workers, pending.size))
        if store.checkpoints:
            pending.resume(store.checkpoints.resumable())
        self._chunks = pending.chunks(self.workers)
        self._taking = threading.Lock()
        self._shared: list[_Task] = []
        self._idle = 0
        self._present = self.workers

    def work(self) -> None:
        if self.workers == 1:
            self._work_until_done(compile_ahead=False)
            return
        from .fan import fan_out  # Importing joblib takes longer than a tiny sweep.

        fan_out(self._work_until_done, [number == 0 for number in range(self.workers)])

    def close(self) -> None:
        """A loop that is stopped spoils its row, so that waits until no more can be stored."""
        super().close()
        if self._present:  # Some worker has not ended.
            stop_loops()
            with self.changed:  # so that it can say where it was
                self.changed.wait_for(lambda: not self._present, _LAST_WORD_SECONDS)

    def _work_until_done(self, compile_ahead: bool) -> None:
        try:
            if compile_ahead:
                self._compile_ahead()
            while chunk := self._take():
                began = time.perf_counter()
                self._finish(self._start(chunk), began)
            while share := self._wait_for_share():
                self._finish(share, time.perf_counter())
        except BaseException as error:
            self.endings.put(error)
        with self.changed:
            self._present -= 1
            last = self._present == 0
            self.changed.notify_all()
        if last:
            self.endings.put(None)

    def _compile_ahead(self) -> None:
        """Kernels compile one at a time, so the others may as well run what is ready meanwhile."""
        plan = self.pending.plan
        stage, to_do = plan.stages[0], self.pending.to_do[0].any(axis=1)
        for group in stage.groups if len(stage.groups) > 1 else ():
            if len(agents := group.agents[to_do[group.agents]]) and not self.stopping:
                problem, agent = stage.problem(), plan.agents[agents[0]].settings
                if problem.family == "episodic" or not may_pack(problem, agent):
                    prepare(problem, agent)  # Bandits in packs may never need this kernel.

    def _take(self) -> Chunk | None:
        with self._taking:
            return None if self.stopping else next(self._chunks, None)

    def _start(self, chunk: Chunk) -> _Task:
        plan, checkpoints = self.pending.plan, self.store.checkpoints
        due, simulation = time.monotonic() + CHECKPOINT_SECONDS, chunk.start(plan)
        if chunk.checkpoint and checkpoints:
            restore = partial(simulation.restore, chunk.checkpoint.runs)
            if not checkpoints.load(chunk.checkpoint, restore):
                with self.storing():
                    checkpoints.drop(chunk.checkpoint.runs)
                simulation = chunk.start(plan)
        return _Task(chunk, simulation, due)

    def _wait_for_share(self) -> _Task | None:
        with self.changed:
            self._idle += 1
            self.changed.notify_all()
            self.changed.wait_for(
                lambda: self._shared or self._idle == self.workers or self.stopping
            )
            if not self._shared:  # Even on a stop a share is taken, to be saved.
                return None
            self._idle -= 1
            return self._shared.pop()

    def _finish(self, task: _Task, began: float) -> None:
        chunk, simulation, done = task.chunk, task.simulation, 0.0
        is_stopped = False
        while simulation.unfinished and not is_stopped:
            before = simulation.progress
            finished = simulation.advance()
            advanced = simulation.progress - before
            done += advanced
            if self.stopping and simulation.stuck:
                self._name_stuck(chunk, *simulation.stuck)
            with self.storing():
                if finished is not None:
                    self.keep(chunk, finished)
                if (is_stopped := self.stopping) or time.monotonic() >= task.due:
                    if (finished := simulation.collect()) is not None:
                        self.keep(chunk, finished)
                    self._save(task)
            with self.changed:
                self.progress += advanced
                is_wanted = self._idle > len(self._shared) and not self.stopping
                if is_wanted and (half := simulation.split()):
                    self._shared.append(replace(task, simulation=half))
                    self.changed.notify_all()
        chunk.cost.measure(time.perf_counter() - began, done)

    def _save(self, task: _Task) -> None:
        began, plan, checkpoints = time.monotonic(), self.pending.plan, self.store.checkpoints
        if checkpoints and len(begun := task.simulation.begun()):
            ids, seeds = task.chunk.run_ids(plan), plan.seeds[task.chunk.seeds]
            checkpoints.save(ids[begun], seeds[begun], partial(task.simulation.save, ids))
        # However slow the disk, most of the time goes to the runs.
        task.due = began + max(CHECKPOINT_SECONDS, 4 * (time.monotonic() - began))

    def _name_stuck(self, chunk: Chunk, run: int, where: str) -> None:
        name = self.pending.plan.agents[chunk.agents[run]].name
        logging.getLogger("fastrl").warning("A run of %s was stuck: %s", name, where)
