"""Episodic runs, each of which ends in its own time."""

import time
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from ..kernels.array_types import Floats, Ints
from ..kernels.compiler.entry import BOOL, FLOAT, INT, WORD, Entry, array, entry
from ..kernels.compiler.handles import Row
from ..kernels.compiler.rows import Layout
from ..kernels.episodic import driver, greedy
from ..kernels.episodic.environments import Maze
from ..kernels.episodic.lookahead import LARGE, Lookahead, NoLookahead
from ..settings import Agent
from ..settings.measures import (
    GREEDY_LENGTH,
    LENGTH,
    MONITORED,
    RETURN,
    SHORTEST,
    TRUNCATED,
    Measure,
)
from ..settings.problems import EpisodicProblem
from .cohort import Cohort, Columns
from .greedy_lengths import expected_lengths

BETWEEN_TRIALS = 2**18  # steps


class EpisodicCohort(Cohort):
    ending_names, counted = driver.ENDINGS, LENGTH
    built_in_curves = LENGTH, RETURN
    stepping = staticmethod(driver.advance)

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        numbers = np.arange(len(self.addresses))
        self.queue = np.stack([self.addresses, numbers, np.zeros_like(numbers)])

    def begun(self) -> Ints:
        return np.extract(self.queue[2], self.queue[1])

    def resume_at(self, steps: int) -> bool:
        self.queue[2] = True
        return True

    @staticmethod
    def assemble(problem: EpisodicProblem, agent: Agent, built: Any, unit: str) -> driver.Run:
        walk = greedy.NoModel()
        rows, columns = (*getattr(getattr(built, "weights", None), "shape", ()), 0, 0)[:2]
        if problem.outcomes and rows == problem.states and columns >= problem.actions:
            walk = greedy.GreedyWalk(problem.outcomes, problem.views.ravel())
        monitor = driver.OffPolicyMonitor() if agent.is_monitored else driver.Unwatched()
        environment = problem.state()
        is_maze = isinstance(environment, Maze) and not environment.aliased and not agent.is_own
        lookahead = Lookahead() if is_maze and problem.states > LARGE else NoLookahead()
        parts = built, environment, lookahead, walk, monitor
        return driver.Run(*parts, problem.max_steps, unit == "steps")

    @staticmethod
    def kernel(layout: Layout) -> Entry:
        arrays = array(INT, 2), array(WORD, 2), array(INT), array(FLOAT, 3), array(FLOAT, 2)
        return entry(driver.advance, layout, *arrays, INT, INT, BOOL, INT)

    @staticmethod
    def family_totals(problem: EpisodicProblem, agent: Agent) -> tuple[Measure, ...]:
        return GREEDY_LENGTH, SHORTEST, TRUNCATED, *(MONITORED if agent.is_monitored else ())

    def weights(self, number: int) -> Floats:
        weights: Floats = self.agent_of(number).weights
        return weights[:, : self.problem.actions]

    def _call(self, kernel: Entry) -> Ints:
        finished: list[Ints] = []
        guesses = False
        if min(self.unfinished, self.agent.interleaved) == 1 and not self.packing:
            # Guessing never changes a result, and only a trial shows whether it is faster.
            self.work = min(self.work, BETWEEN_TRIALS)
            trial = self.work // 32 + 1
            guesses = self._time(kernel, True, trial, finished) < self._time(
                kernel, False, trial, finished
            )
        self._time(kernel, guesses, self.work, finished)
        return np.concatenate(finished)

    def _time(self, kernel: Entry, guesses: bool, work: int, finished: list[Ints]) -> float:
        started, arrays = time.perf_counter(), (self.words, self.marks, self.recorded, self.endings)
        # A large table is fetched ahead, and more turns give it more time.
        turns = self.agent.interleaved * (4 if self.problem.states > LARGE else 1)
        _, turns, least = self.packing or (None, turns if self.agent.interleaved > 1 else 1, 1)
        waiting, self.progress = kernel(0, (self.queue, *arrays, turns, least, guesses, work))
        finished.append(self.queue[1, waiting:])
        self.queue = np.ascontiguousarray(self.queue[:, :waiting])
        return time.perf_counter() - started

    def _complete(self, totals: Columns, numbers: Ints) -> None:
        problem = self.problem
        phases, lengths = totals.pop("phase").astype(int), totals[GREEDY_LENGTH.name]
        totals[SHORTEST.name] = np.array([*problem.shortest, np.nan])[phases]  # UNMAPPED is last
        if (outcomes := problem.outcomes) and outcomes.are_random():
            ending = np.flatnonzero(np.isfinite(lengths))
            if len(ending):
                actions = self._greedy_actions(numbers[ending])
                lengths[ending] = expected_lengths(problem, actions, phases[ending])

    def _greedy_actions(self, numbers: Ints) -> Ints:
        """For each of these runs, whose numbers must rise, and each row of its weights."""
        actions = []
        for rows, among in self.by_rows(numbers):
            weights = Row(rows).root.agent.weights[:, : self.problem.actions]  # of the first row
            stride = rows.template.nbytes * np.may_share_memory(weights, rows.memory)
            shape, strides = (len(rows.memory), *weights.shape), (stride, *weights.strides)
            actions.append(as_strided(weights, shape, strides)[among].argmax(axis=2))
        return np.concatenate(actions)
