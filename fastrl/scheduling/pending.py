"""Cut the missing runs into chunks, as they are asked for."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from .. import simulation
from ..kernels.array_types import Ints
from ..kernels.compiler.packs.layout import MOST_GATHERED
from ..planning import ids
from ..planning.plan import Group, Plan
from ..settings import Agent
from ..settings.problems import Horizon, Problem
from ..simulation import Finished, Simulation
from ..storage.finished import FinishedRuns

if TYPE_CHECKING:
    from ..storage.checkpoints import Resumable

# Long enough to hide the cost of setting a chunk up, and short enough to lose little in a crash.
CHUNK_SECONDS = 1.0
_CHUNK_BYTES = 256 * 2**20
_CHUNK_POINTS = 2**20
_SHARING_AGENTS = 32  # that draw one seed's contexts together
_TILE_RUNS = 2**16


@dataclass
class RunCost:
    """The latest cost of a group's runs, by the wall clock: Windows counts CPU time in 16 ms."""

    seconds_per_run: float = float("inf")

    def measure(self, seconds: float, runs: float) -> None:
        if seconds > 0 and runs > 0:
            self.seconds_per_run = seconds / runs


@dataclass(frozen=True)
class Chunk:
    """Runs for one Simulation. Run i is the plan's agent ``agents[i]`` with seed ``seeds[i]``."""

    stage: int
    agents: Ints
    seeds: Ints  # positions in the plan's seeds
    problem: Problem
    cost: RunCost
    checkpoint: "Resumable | None" = None  # that holds all of its runs

    def arguments(self, plan: Plan) -> tuple[list[Agent], Ints, Ints, Horizon]:
        """What a Simulation takes after the problem."""
        distinct, which = np.unique(self.agents, return_inverse=True)
        agents = [plan.agents[position].settings for position in distinct.tolist()]
        return agents, which, plan.seeds[self.seeds], plan.stages[self.stage].horizon

    def run_ids(self, plan: Plan) -> Ints:
        keys = ids.setting_keys(plan.stages[self.stage].key, plan.agent_keys[self.agents])
        return ids.run_ids(keys, plan.seeds[self.seeds])

    def start(self, plan: Plan) -> Simulation:
        return Simulation(self.problem, *self.arguments(plan))


class PendingRuns:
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
        self._resumed: dict[int, list[Resumable]] = {}  # by stage

    def resume(self, checkpoints: Iterable["Resumable"]) -> None:
        """Give the runs of each checkpoint a chunk of their own, ahead of the others."""
        for held in checkpoints:
            places = held.stage, held.agents, held.seeds
            if self.to_do[places].all():
                self.to_do = self.to_do if self._resumed else self.to_do.copy()
                self.to_do[places] = False
                self._resumed.setdefault(held.stage, []).append(held)

    def chunks(self, workers: int) -> Iterator[Chunk]:
        fair_share = -(-self.size // workers)
        for index, stage in enumerate(self.plan.stages):
            if index in self._resumed or self.to_do[index].any():
                problem = stage.problem()
                for held in self._resumed.get(index, ()):
                    yield Chunk(index, held.agents, held.seeds, problem, RunCost(), held)
                for group in stage.groups:
                    yield from self.group_chunks(index, problem, group, fair_share)

    def group_chunks(
        self, stage: int, problem: Problem, group: Group, most: int
    ) -> Iterator[Chunk]:
        cost = RunCost()
        horizon = self.plan.stages[stage].horizon
        for agents, seeds, least in self._tiles(stage, group, problem.shares_draws):
            if len(agents) and simulation.may_pack(problem, self.plan.agents[agents[0]].settings):
                least = max(least, MOST_GATHERED)
            while len(agents):
                wanted = min(
                    CHUNK_SECONDS / cost.seconds_per_run, _CHUNK_POINTS / len(horizon.points)
                )
                size = min(max(int(wanted) // least, 1) * least, most, len(agents))
                ends = (self.plan.agents[end].settings for end in {agents[0], agents[size - 1]})
                footprint = max(simulation.footprint(problem, agent, horizon) for agent in ends)
                size = min(size, max(_CHUNK_BYTES // footprint, 1))
                yield Chunk(stage, agents[:size], seeds[:size], problem, cost)
                agents, seeds = agents[size:], seeds[size:]

    def to_store(self, chunk: Chunk, finished: Finished) -> Iterator[FinishedRuns]:
        """The finished runs, under the id of every copy that lacks them."""
        plan = self.plan
        agents, seeds = chunk.agents[finished.index], chunk.seeds[finished.index]
        points = plan.stages[chunk.stage].horizon.points
        whole = FinishedRuns(
            seeds, plan.seeds[seeds], points, finished.errors, finished.totals, finished.curves
        )
        rows = np.arange(len(agents))
        if self._agent_copies:
            copies = self._agent_copies
            pairs = [(row, a) for row in rows for a in (agents[row], *copies.get(agents[row], ()))]
            rows, agents = np.array(pairs).T
        for stage in (chunk.stage, *self._stage_copies.get(chunk.stage, ())):
            lacking = self._missing[stage, agents, seeds[rows]]
            chosen = rows[lacking]
            kept = whole if np.array_equal(chosen, np.arange(len(seeds))) else whole.select(chosen)
            keys = ids.setting_keys(plan.stages[stage].key, plan.agent_keys[agents[lacking]])
            if len(keys):
                yield replace(kept, runs=ids.run_ids(keys, kept.seeds))

    def _tiles(self, stage: int, group: Group, by_seed: bool) -> Iterator[tuple[Ints, Ints, int]]:
        """Bounded lists of runs, well ordered, each with the least size of an efficient chunk."""
        seed_count = len(self.plan.seeds)
        width = _SHARING_AGENTS if by_seed else max(_TILE_RUNS // seed_count, 1)
        for first_agent in range(0, len(group.agents), width):
            agents = group.agents[first_agent : first_agent + width]
            depth = _TILE_RUNS // len(agents)
            for first_seed in range(0, seed_count, depth):
                tile = self.to_do[stage, agents, first_seed : first_seed + depth]
                rows, seeds = np.nonzero(tile.T)[::-1] if by_seed else np.nonzero(tile)
                sharing = int(tile.any(axis=1).sum()) if by_seed else 1
                yield agents[rows], first_seed + seeds, group.interleaved * sharing


def _copies(identities: list[str]) -> dict[int, list[int]]:
    """The first position of each repeated identity, mapped to its later positions."""
    first: dict[str, int] = {}
    copies: dict[int, list[int]] = {}
    for position, identity in enumerate(identities):
        if (original := first.setdefault(identity, position)) != position:
            copies.setdefault(original, []).append(position)
    return copies
