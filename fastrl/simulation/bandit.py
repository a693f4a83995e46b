"""Bandit runs, which move in step and finish together."""

from typing import Any

import numpy as np

from ..kernels.bandit import driver
from ..kernels.core.entry import FLOAT, INT, WORD, Entry, array, entry
from ..kernels.core.state import Ints, Layout
from ..problems import BanditProblem
from ..settings import LANES, Agent
from .cohort import Cohort, Columns

FASTEST_CACHE = 32 * 1024  # bytes; runs that take turns should fit in it together


class BanditCohort(Cohort):
    sum_names = driver.SUMS

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        order = np.argsort(self.words[:, 3], kind="stable")  # so that twins are neighbours
        self.queue = np.stack([self.addresses[order], order])
        fitting = FASTEST_CACHE // self.blocks[0].template.nbytes
        self.lanes = max(min(LANES, fitting), 1)
        self.steps = 0

    @staticmethod
    def assemble(problem: BanditProblem, agent: Any, unit: str) -> driver.Run:
        return driver.Run(agent.build(problem), problem.build(), problem.arms)

    @staticmethod
    def kernel(layout: Layout) -> Entry:
        arrays = array(INT, 2), array(WORD, 2), array(INT), array(FLOAT, 3)
        return entry(driver.advance, layout, *arrays, INT, INT, INT)

    @staticmethod
    def own_totals(problem: BanditProblem, agent: Agent) -> dict[str, type]:
        return {"rows_used": int} if problem.is_replay else {}

    def _call(self, kernel: Entry) -> Ints:
        queue, begin = self.queue, self.steps
        end = min(begin + -(-self.work // self.unfinished), self.horizon.length)
        kernel(0, (queue, self.words, self.marks, self.sums, self.lanes, begin, end))
        self.steps = end
        if end == self.horizon.length:
            self.queue = queue[:, :0]
        self.progress = self.unfinished * end / self.horizon.length
        return queue[1, self.unfinished :]

    def _own_totals(self, numbers: Ints) -> Columns:
        steps = np.full(len(numbers), float(self.horizon.length))
        return {"total_steps": steps, "rows_used": self.sums[numbers, -1, 0]}
