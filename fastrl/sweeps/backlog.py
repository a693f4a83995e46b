"""Cut the missing runs into jobs, as they are asked for."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from .. import simulation
from ..problems import Horizon, Problem
from ..settings import Agent
from ..simulation import Finished, Simulation
from . import ids
from .ids import Integers
from .plan import Group, Plan

# Long enough to hide the cost of setting a job up, and short enough to lose little in a crash.
JOB_SECONDS = 0.25
_JOB_BYTES = 256 * 2**20
_JOB_POINTS = 2**16
_SHARING_AGENTS = 32  # that draw one seed's contexts together
_TILE_RUNS = 2**16


@dataclass
class Pace:
    """The latest measured cost of a group's runs."""

    seconds_per_run: float = float("inf")

    def measure(self, seconds: float, runs: float) -> None:
        if seconds > 0 and runs > 0:
            self.seconds_per_run = seconds / runs


@dataclass(frozen=True)
class Job:
    """Runs for one Simulation. Run i is the plan's agent ``agents[i]`` with seed ``seeds[i]``."""

    stage: int
    agents: Integers
    seeds: Integers  # positions in the plan's seeds
    problem: Problem
    pace: Pace

    def arguments(self, plan: Plan) -> tuple[list[Agent], Integers, Integers, Horizon]:
        """What a Simulation takes after the problem."""
        distinct, which = np.unique(self.agents, return_inverse=True)
        agents = [plan.agents[position].settings for position in distinct]
        return agents, which, plan.seeds[self.seeds], plan.stages[self.stage].horizon

    def start(self, plan: Plan) -> Simulation:
        return Simulation(self.problem, *self.arguments(plan))


@dataclass(frozen=True)
class Batch:
    """Finished runs of one environment, ready to store."""

    runs: Integers
    seeds: Integers
    points: Integers
    errors: list[str | None]
    totals: dict[str, NDArray[np.float64]]
    curves: dict[str, NDArray[np.float64]]

    def select(self, rows: Integers) -> "Batch":
        return Batch(
            self.runs[rows],
            self.seeds[rows],
            self.points,
            [self.errors[row] for row in rows],
            {name: values[rows] for name, values in self.totals.items()},
            {name: values[rows] for name, values in self.curves.items()},
        )


class Backlog:
    """The runs that a plan still lacks. Copies of the same settings are simulated once."""

    def __init__(self, plan: Plan, missing: NDArray[np.bool_]) -> None:
        """``missing`` is indexed by stage, agent and seed."""
        self.plan = plan
        self._missing = missing
        self._stage_copies = _copies([stage.environment.identity for stage in plan.stages])
        self._agent_copies = _copies([agent.identity for agent in plan.agents])
        self.to_do = missing.copy() if self._stage_copies or self._agent_copies else missing
        for view, copies in (
            (self.to_do, self._stage_copies),
            (self.to_do.swapaxes(0, 1), self._agent_copies),
        ):
            for original, others in copies.items():
                view[original] |= view[others].any(axis=0)
                view[others] = False
        self.size = int(np.count_nonzero(self.to_do))

    def jobs(self, workers: int) -> Iterator[Job]:
        fair_share = -(-self.size // workers)
        for index, stage in enumerate(self.plan.stages):
            if self.to_do[index].any():
                problem = stage.problem()
                for group in stage.groups:
                    yield from self.group_jobs(index, problem, group, fair_share)

    def group_jobs(self, stage: int, problem: Problem, group: Group, most: int) -> Iterator[Job]:
        pace = Pace()
        horizon = self.plan.stages[stage].horizon
        for agents, seeds, least in self._tiles(stage, group, problem.shares_draws):
            while len(agents):
                wanted = min(JOB_SECONDS / pace.seconds_per_run, _JOB_POINTS / len(horizon.points))
                size = min(max(int(wanted) // least, 1) * least, most, len(agents))
                ends = (self.plan.agents[end].settings for end in {agents[0], agents[size - 1]})
                footprint = max(simulation.footprint(problem, agent, horizon) for agent in ends)
                size = min(size, max(_JOB_BYTES // footprint, 1))
                yield Job(stage, agents[:size], seeds[:size], problem, pace)
                agents, seeds = agents[size:], seeds[size:]

    def batches(self, job: Job, finished: Finished) -> Iterator[Batch]:
        """The finished runs, under the id of every copy that lacks them."""
        plan = self.plan
        agents, seeds = job.agents[finished.index], job.seeds[finished.index]
        points = plan.stages[job.stage].horizon.points
        whole = Batch(
            seeds, plan.seeds[seeds], points, finished.errors, finished.totals, finished.curves
        )
        rows = np.arange(len(agents))
        if self._agent_copies:
            copies = self._agent_copies
            pairs = [(row, a) for row in rows for a in (agents[row], *copies.get(agents[row], ()))]
            rows, agents = np.array(pairs).T
        for stage in (job.stage, *self._stage_copies.get(job.stage, ())):
            lacking = self._missing[stage, agents, seeds[rows]]
            chosen = rows[lacking]
            batch = whole if np.array_equal(chosen, np.arange(len(seeds))) else whole.select(chosen)
            keys = ids.setting_keys(plan.stages[stage].key, plan.agent_keys[agents[lacking]])
            if len(keys):
                yield replace(batch, runs=ids.run_ids(keys, batch.seeds))

    def _tiles(
        self, stage: int, group: Group, by_seed: bool
    ) -> Iterator[tuple[Integers, Integers, int]]:
        """Bounded lists of runs in a good order, each with the fewest runs for an efficient job."""
        seed_count = len(self.plan.seeds)
        width = _SHARING_AGENTS if by_seed else max(_TILE_RUNS // seed_count, 1)
        for first_agent in range(0, len(group.agents), width):
            agents = group.agents[first_agent : first_agent + width]
            depth = _TILE_RUNS // len(agents)
            for first_seed in range(0, seed_count, depth):
                tile = self.to_do[stage, agents, first_seed : first_seed + depth]
                rows, seeds = np.nonzero(tile.T)[::-1] if by_seed else np.nonzero(tile)
                sharing = int(tile.any(axis=1).sum()) if by_seed else 1
                yield agents[rows], first_seed + seeds, group.lanes * sharing


def _copies(identities: list[str]) -> dict[int, list[int]]:
    """The first position of each repeated identity, mapped to its later positions."""
    first: dict[str, int] = {}
    copies: dict[int, list[int]] = {}
    for position, identity in enumerate(identities):
        if (original := first.setdefault(identity, position)) != position:
            copies.setdefault(original, []).append(position)
    return copies
