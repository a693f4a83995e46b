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
from ..kernels.compiler.state import Layout, Rows, State, Template
from ..settings import Agent
from ..settings.measures import CURVES, Measure, undeclared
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

    sum_names: tuple[str, ...]  # what the driver sums: the count to divide by, then curves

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
        self.last_tenth = -(-horizon.length // 10)
        marks = np.union1d(horizon.points, [horizon.length - self.last_tenth])
        self.marks = marks[marks > 0].astype(np.int64)
        self.measures = self.curves(problem, agent)
        self.sums = np.zeros((len(self.positions), len(self.marks), 1 + len(self.measures)))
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
        built_in = (CURVES[name] for name in cls.sum_names[1:])
        return *built_in, *map(undeclared, agent.measures + problem.measures)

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

    def split(self) -> Self:
        other = copy.copy(self)
        self.queue, other.queue = (half.copy() for half in np.array_split(self.queue, 2, axis=1))
        other.progress = self.progress * other.unfinished / (self.unfinished + other.unfinished)
        self.progress -= other.progress
        return other

    def results(self, numbers: Ints) -> tuple[Columns, Columns]:
        """The totals and curves of finished runs. Means come from running sums, by difference."""
        sums = self.sums[numbers]
        points = np.searchsorted(self.marks, self.horizon.points)
        tenth = self.marks == self.horizon.length - self.last_tenth  # nowhere, in a run of one
        whole = sums[:, -1]
        final = whole - sums[:, tenth].sum(axis=1)
        totals: Columns = {}
        curves: Columns = {}
        counts = np.diff(sums[:, points, 0], prepend=0)
        with np.errstate(invalid="ignore"):
            for column, measure in enumerate(self.measures, 1):
                recorded = np.ascontiguousarray(sums[:, points, column])
                if measure.accumulates:
                    values = [whole[:, column].copy()]
                else:
                    values = [part[:, column] / part[:, 0] for part in (whole, final)]
                    recorded[:, 1:] -= recorded[:, :-1]
                    recorded /= counts
                curves[measure.name] = recorded
                totals |= {c.name: v for c, v in zip(measure.columns, values, strict=True)}
        return totals | self._family_totals(numbers), curves

    def _family_totals(self, numbers: Ints) -> Columns:
        raise NotImplementedError
