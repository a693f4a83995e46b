"""Runs that share a kernel, and what both families do with them."""

import copy
import time
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..kernels.array_types import Floats, Ints
from ..kernels.compiler.entry import Entry
from ..kernels.compiler.handles import Row
from ..kernels.compiler.rows import Layout, Rows, Template
from ..kernels.compiler.state import State
from ..kernels.numerics.tally import PARTS, before_last_tenth
from ..settings import Agent
from ..settings.measures import Measure, undeclared
from ..settings.problems import Horizon, Problem

SLICE_SECONDS = 0.03
Columns = dict[str, Floats]


def seed_words(seeds: Ints) -> NDArray[np.uint64]:
    """Three words for each run's agent, then three for its environment."""
    distinct, positions = np.unique(seeds, return_inverse=True)
    words = [np.random.SeedSequence(seed).generate_state(12) for seed in distinct.tolist()]
    return np.array(words).view(np.uint64)[positions]


class Cohort:
    """``members`` holds each setting's template, and the positions of its runs among ``seeds``."""

    sum_names: tuple[str, ...]  # the driver's running sums, starting with the count to divide by
    built_in_curves: tuple[Measure, ...]

    def __init__(
        self,
        problem: Any,
        agent: Agent,
        members: Sequence[tuple[Template, Ints]],
        seeds: Ints,
        horizon: Horizon,
    ) -> None:
        self.problem, self.agent, self.horizon = problem, agent, horizon
        self.layout = members[0][0].layout
        self.states = [Rows(template, len(positions)) for template, positions in members]
        self.positions = np.concatenate([positions for _, positions in members])
        self.addresses = np.concatenate([rows.addresses for rows in self.states])
        self.words = seed_words(seeds[self.positions])
        turn = before_last_tenth(horizon.length)
        self.marks = np.union1d(horizon.points, [turn] if turn else []).astype(np.int64)
        self.points = np.searchsorted(self.marks, horizon.points)
        self.turn = np.flatnonzero(self.marks == turn)  # nowhere, in a run of one
        self.measures = self.curves(problem, agent)
        self.sums = np.zeros((len(self.positions), len(self.marks) + PARTS, 1 + len(self.measures)))
        self.queue: Ints  # a column for each unfinished run: its address, its number, ...
        self.progress = 0.0  # of the unfinished runs
        self.work = max(2**25 // members[0][0].nbytes, 8)  # steps to a slice, until measured

    @staticmethod
    def assemble(problem: Any, agent: Agent, unit: str) -> State:
        raise NotImplementedError

    @staticmethod
    def kernel(layout: Layout) -> Entry:
        raise NotImplementedError

    @classmethod
    def curves(cls, problem: Problem, agent: Agent) -> tuple[Measure, ...]:
        if twice := set(agent.measures) & set(problem.measures):
            raise InputError(f"the agent and the environment both have a measure {min(twice)!r}")
        return *cls.built_in_curves, *map(undeclared, agent.measures + problem.measures)

    @staticmethod
    def family_totals(problem: Any, agent: Agent) -> tuple[Measure, ...]:
        """The columns of ``runs`` that sum up no curve."""
        raise NotImplementedError

    @property
    def unfinished(self) -> int:
        return int(self.queue.shape[1])

    def advance(self) -> Ints:
        """Work for about a slice. Return the numbers of the runs that finished."""
        kernel = self.kernel(self.layout)
        started = time.perf_counter()
        finished = self._call(kernel)
        speed_up = SLICE_SECONDS / max(time.perf_counter() - started, 1e-6)
        # The cap keeps a slice short even when steps suddenly get dearer.
        self.work = int(min(self.work * min(speed_up, 16) + 1, 2**22))
        return finished

    def _call(self, kernel: Entry) -> Ints:
        raise NotImplementedError

    def agent_of(self, number: int) -> Any:
        """A handle on a run's agent."""
        for rows in self.states:
            if number < len(rows.addresses):
                return Row(rows, number).root.agent
            number -= len(rows.addresses)

    def split(self) -> Self:
        other = copy.copy(self)
        self.queue, other.queue = (half.copy() for half in np.array_split(self.queue, 2, axis=1))
        other.progress = self.progress * other.unfinished / (self.unfinished + other.unfinished)
        self.progress -= other.progress
        return other

    def results(self, numbers: Ints) -> tuple[Columns, Columns]:
        """The totals and curves of finished runs."""
        sums = self.sums[numbers]
        totals: Columns = {}
        curves: Columns = {}
        counts, *part_counts = self._spans(sums[..., 0], is_running=True)
        tallied = [m.name for m in self.measures if m.name not in self.sum_names]
        for measure in self.measures:
            column = sums[..., [*self.sum_names, *tallied].index(measure.name)]
            if measure.accumulates:
                curves[measure.name] = column[:, self.points]
                values = [curves[measure.name][:, -1].copy()]
            else:
                spans, *parts = self._spans(column, is_running=measure.name in self.sum_names)
                with np.errstate(invalid="ignore"):
                    curves[measure.name] = spans / counts
                    values = [part / count for part, count in zip(parts, part_counts, strict=True)]
            totals |= {c.name: v for c, v in zip(measure.columns, values, strict=True)}
        return totals | self._family_totals(numbers), curves

    def _spans(self, column: Floats, is_running: bool) -> tuple[Floats, Floats, Floats]:
        """The sums since each point before, over the whole run, and over its last tenth."""
        spans, turn = column[:, self.points], self.turn
        if is_running:
            whole = spans[:, -1].copy()
            spans[:, 1:] -= spans[:, :-1]
            return spans, whole, whole - column[:, turn].sum(axis=1)
        if len(self.points) < len(self.marks):  # The last tenth begins between two points.
            spans[:, turn] += column[:, turn]
        return spans, column[:, -2] + column[:, -1], column[:, -1]

    def _family_totals(self, numbers: Ints) -> Columns:
        raise NotImplementedError
