"""The loop that runs any bandit agent in any bandit environment."""

import math

import numpy as np

from ..core.binding import add_measures, attach
from ..core.checks import valid_choice
from ..core.jit import kernel
from ..core.state import Floats, Ints, State, filled, fixed
from .agent import Player
from .environments import Bandit

AHEAD = 256  # the most steps that an environment is asked to prepare
# What `record` writes, before any measures of the agent's or environment's own.
SUMS = ("answered", "regret", "reward", "optimal_share")


class Run(State):
    def __init__(self, agent: Player, bandit: Bandit, arms: int) -> None:
        self.regret = self.reward = 0.0
        self.optimal = self.unanswered = 0
        self.arms = arms
        self.bandit, self.agent = bandit, agent
        self.own_sums = filled(fixed(len(agent.measures + bandit.measures)))

    def start(self, seed: np.ndarray) -> None:
        self.agent.rng.seed(seed[:3])
        self.bandit.rng.seed(seed[3:])
        self.agent.begin_run()
        self.bandit.begin_run()

    def step(self) -> None:
        x = self.bandit.reset()
        self.agent.consult(self.bandit)
        arm = valid_choice(self.agent.select(x), self.arms)
        if not self.bandit.can_answer(arm):
            self.unanswered += 1
            return
        reward, regret = self.bandit.step(arm)
        self.regret += regret
        self.reward += reward
        self.optimal += regret <= 0
        self.agent.feed_back(x, arm, reward)
        add_measures(self.bandit, self.own_sums, add_measures(self.agent, self.own_sums, 0))

    def record(self, steps: int, row: Floats) -> None:
        row[0], row[1], row[2] = steps - self.unanswered, self.regret, self.reward
        row[3] = math.nan if math.isnan(self.regret) else self.optimal
        for i in range(len(self.own_sums)):
            row[len(SUMS) + i] = self.own_sums[i]


def advance(
    like: Run,
    queue: Ints,
    seeds: np.ndarray,
    marks: Ints,
    sums: Floats,
    lanes: int,
    begin: int,
    end: int,
) -> None:
    """Take every run from step ``begin`` to step ``end``, ``lanes`` of them in turn.

    A row of ``queue`` is a run's address and its row in the other arrays. ``marks`` are the steps
    after which to write ``sums[run, mark]``.
    """
    next_mark = 0
    for first_step in range(begin, end, AHEAD):
        last_step = min(first_step + AHEAD, end)
        while marks[next_mark] <= first_step:
            next_mark += 1
        for first in range(0, len(queue), lanes):
            last = min(first + lanes, len(queue))
            for i in range(first, last):
                run, before = attach(like, queue[i, 0]), max(i - 1, 0)
                if first_step == 0:
                    run.start(seeds[queue[i, 1]])
                has_twin = i > 0 and seeds[queue[i, 1], 3] == seeds[queue[before, 1], 3]
                twin = attach(like, queue[before, 0]).bandit
                run.bandit.draw_ahead(last_step - first_step, twin, has_twin)
            interleave(like, queue[first:last], marks, next_mark, sums, first_step, last_step)


@kernel
def interleave(
    like: Run, queue: Ints, marks: Ints, mark: int, sums: Floats, steps: int, end: int
) -> None:
    addresses = queue.ravel()
    while steps < end:
        stop = min(end, marks[mark])
        for _ in range(stop - steps):
            for i in range(len(queue)):
                attach(like, addresses[2 * i]).step()
        steps = stop
        if steps == marks[mark]:
            for i in range(len(queue)):
                attach(like, queue[i, 0]).record(steps, sums[queue[i, 1], mark])
            mark += 1
