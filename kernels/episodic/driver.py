"""The loop that runs any episodic agent in any episodic environment."""

import math

import numpy as np

from ..core.binding import add_measures, attach
from ..core.jit import kernel
from ..core.state import Floats, Ints, State, filled, fixed, natural
from .environments import World
from .greedy import NoModel
from .profit_sharing import ProfitSharing
from .selection import Learner

# A step waits on the one before it, so the processor is given several runs' steps in turn.
LANES = 8
# What `record` writes, before any measures of the agent's or environment's own.
SUMS = ("episodes", "length", "episode_return")
ENDINGS = (
    "total_steps",
    "truncated_episodes",
    "greedy_length",
    "phase",
    "on_policy_violations",
    "off_policy_violations",
    "best_greedy_length",
)


class Unwatched(State):
    def review(self, run: "Run") -> None:
        pass

    def report(self, agent: ProfitSharing, out: Floats) -> None:
        pass


class OffPolicyMonitor(Unwatched):
    """Tries the greedy policy after each rewarded episode."""

    def __init__(self) -> None:
        self.rewards = self.failures = 0
        self.shortest = math.nan

    def review(self, run: "Run") -> None:
        if run.agent.rewards > self.rewards:
            self.rewards = run.agent.rewards
            steps = run.walk.fewest_steps(run.agent, run.world.phase())
            self.failures += math.isnan(steps)
            self.shortest = np.fmin(self.shortest, steps)

    def report(self, agent: ProfitSharing, out: Floats) -> None:
        out[0], out[1], out[2] = agent.monitor.violations, self.failures, self.shortest


class Run(State):
    agent: ProfitSharing

    def __init__(
        self,
        agent: Learner,
        world: World,
        walk: NoModel,
        monitor: Unwatched,
        max_steps: int,
        counts_steps: bool,
    ) -> None:
        self.state = self.length = natural()
        self.episode_return = 0.0
        self.pause = self.max_steps = max_steps  # `pause`: the length at which to look up
        self.world, self.agent = world, agent  # type: ignore[assignment]
        self.episodes = self.steps = self.truncated = 0  # of the episodes that have ended
        self.returns = 0.0
        self.mark, self.counts_steps = natural(), counts_steps
        self.own_sums = filled(fixed(len(agent.measures + world.measures)))
        self.walk, self.monitor = walk, monitor

    def start(self, seed: np.ndarray, marks: Ints) -> None:
        self.agent.rng.seed(seed[:3])
        self.world.rng.seed(seed[3:])
        self.agent.begin_run()
        self.world.begin_run()
        self.state = self.world.reset()
        if self.counts_steps:
            self.pause = min(self.max_steps, marks[0])

    def step(self) -> bool:
        """Take one step. Return whether the run may have reached a point to record."""
        state = self.state
        action = self.agent.select(state)
        after, reward, terminated = self.world.step(action)
        self.state, self.length = after, self.length + 1
        self.episode_return += reward
        if not terminated and self.length < self.pause:
            self.agent.update(state, action, reward, after, False, False)
            return False
        truncated = not terminated and self.length >= self.max_steps
        self.agent.update(state, action, reward, after, terminated, truncated)
        if terminated or truncated:
            self.end_episode(truncated)
        return True

    def end_episode(self, truncated: bool) -> None:
        self.episodes += 1
        self.truncated += truncated
        self.steps += self.length
        self.returns += self.episode_return
        add_measures(self.world, self.own_sums, add_measures(self.agent, self.own_sums, 0))
        self.monitor.review(self)
        self.length, self.episode_return = 0, 0.0
        self.state = self.world.reset()

    def time(self) -> int:
        return self.steps + self.length if self.counts_steps else self.episodes

    def record(self, marks: Ints, sums: Floats) -> bool:
        """Write the running sums if the next mark is reached. Return whether it was the last."""
        if self.time() == marks[self.mark]:
            row = sums[self.mark]
            row[0], row[1], row[2] = self.episodes, self.steps, self.returns
            for i in range(len(self.own_sums)):
                row[len(SUMS) + i] = self.own_sums[i]
            self.mark += 1
            if self.mark == len(marks):
                return True
        if self.counts_steps:
            self.pause = min(self.max_steps, marks[self.mark] - self.steps)
        return False

    def finish(self, out: Floats) -> None:
        phase = self.world.phase()
        out[0], out[1] = self.steps + self.length, self.truncated
        out[2], out[3] = self.walk.fewest_steps(self.agent, phase), phase
        self.monitor.report(self.agent, out[4:])


def advance(
    like: Run, queue: Ints, seeds: np.ndarray, marks: Ints, sums: Floats, ends: Floats, work: int
) -> tuple[int, float]:
    """Take about ``work`` steps. Return how many runs are unfinished, and their progress.

    A row of ``queue`` is a run's address, its row in the other arrays, and whether it has begun.
    Finished runs are moved to the back.
    """
    waiting = len(queue)
    while work > 0 and waiting:
        lanes = min(waiting, LANES)
        for i in range(lanes):
            if not queue[i, 2]:
                attach(like, queue[i, 0]).start(seeds[queue[i, 1]], marks)
                queue[i, 2] = True
        finished, work = interleave(like, queue, lanes, marks, sums, work)
        if finished >= 0:
            attach(like, queue[finished, 0]).finish(ends[queue[finished, 1]])
            waiting -= 1
            for j in range(3):
                queue[finished, j], queue[waiting, j] = queue[waiting, j], queue[finished, j]
    time = 0
    for i in range(min(waiting, LANES)):
        time += attach(like, queue[i, 0]).time()
    return waiting, time / marks[-1]


@kernel
def interleave(
    like: Run, queue: Ints, lanes: int, marks: Ints, sums: Floats, work: int
) -> tuple[int, int]:
    """Step the first runs in turn until one finishes. Return which, or -1, and the work left."""
    addresses = queue.ravel()
    while work > 0:
        work -= lanes
        for i in range(lanes):
            run = attach(like, addresses[3 * i])
            if run.step() and run.record(marks, sums[queue[i, 1]]):
                return i, work
    return -1, work
