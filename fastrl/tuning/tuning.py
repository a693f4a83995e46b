"""Race each agent's settings on shared seeds, then confirm the winners on fresh ones."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..errors import InputError, blaming
from ..kernels.array_types import Floats, Ints
from ..planning import limits
from ..planning.blocks import read_blocks
from ..planning.plan import Plan
from ..planning.spec import Spec
from ..results import Results
from ..scheduling.execution import count_workers, execute, print_notes
from ..storage.folder import claim, write_beside
from ..storage.store import Memory
from ..storage.stored import Stored
from ..text import printable
from ..user_code.scope import reading
from . import edges
from .best import BestFile
from .candidates import candidates
from .halving import Race, count_runs, schedule
from .options import Options
from .plans import Cut, judge_by, of_winners
from .tuned import BEST_FILE, COMMAND, SEARCH_FOLDER, WINNERS, TunedResults

# A round keeps a few bytes for each environment, setting and seed, whether or not it is run.
_MOST_CELLS = 500_000_000
_FLATTERED = (
    "This is a search. Its settings ran different numbers of seeds, and luck flatters its leaders,"
    " so quote the confirmation."
)


class Tuning:
    """Making one checks everything, and runs nothing."""

    def __init__(self, spec: Spec, options: Options, in_memory: bool = False) -> None:
        self.options = options
        self.spec = replace(spec, text=f"{spec.text.rstrip()}\n{COMMAND}{printable(options)}")
        with reading():
            with blaming(spec.origin):
                environments, agents = read_blocks(spec, tuned=True)
                self._best = BestFile(spec, [*environments, *agents])
                tried = candidates(agents, options.budget, options.attempt)
            self.plan = Plan(replace(spec, seeds=range(1)), in_memory, (environments, tried))
        # The ranges' spacings are for figures, and the candidates' own names are for the search.
        self.plan.agent_blocks = agents
        with blaming(spec.origin):
            if options.measure is not None:
                with blaming("measure"):
                    judge_by(self.plan, options.measure, options.better)
            self.races = list(self._races())
            self._rounds = max(len(race.rounds) for race in self.races)
            if not self._rounds:
                idle = [note for agent in self.plan.agents for note in agent.notes]
                advice = "give an agent a list, or a range such as { low = 0.01, high = 1 }"
                raise InputError(f"there is nothing to tune; {idle[0] if idle else advice}")
            seeds = max(race.rounds[-1].seeds for race in self.races if race.rounds)
            self._require_room(seeds)
        self._search_spec = replace(self.spec, seeds=options.search_seeds(seeds))

    @property
    def search_runs(self) -> int:
        return sum(len(race.stages) * count_runs(race.rounds) for race in self.races)

    @property
    def confirmation_runs(self) -> int:
        return sum(len(race.stages) for race in self.races) * self.options.confirm

    def round_plan(self, number: int, races: list[Race]) -> Plan:
        """What those still in the races must have run by the end of this round, from 0."""
        quota = np.zeros(self.plan.shape[:2], np.int64)
        for race in races:
            if number < len(race.rounds):
                quota[race.cells] = race.rounds[number].seeds
        name = f"{self.spec.name}, round {number + 1} of {self._rounds}"
        return Cut(self.plan, replace(self._search_spec, name=name), quota)

    def run(
        self, out: Path | None, jobs: int | None, cluster: str | None, progress: bool | None
    ) -> TunedResults:
        count_workers(jobs)  # which refuses a bad number before anything is written
        if progress:
            print_notes(self.plan)
        if out is not None:
            claim(out)
        memory = None

        def search_with(plan: Plan) -> Stored:
            nonlocal memory
            place = out / SEARCH_FOLDER if out else (memory := Memory(plan, memory))
            return execute(plan, place, jobs, cluster, progress)

        search, won = self._search(search_with)
        spec = replace(self.spec, seeds=self.options.confirmation_seeds)
        plan = of_winners(self.plan, spec, won, self._notes(won))
        if out is not None:
            heading = printable(f"The winners of: fastrl tune {self.spec.origin} {self.options}")
            write_beside(out, BEST_FILE, self._best.text(plan, heading))
        return TunedResults(execute(plan, out, jobs, cluster, progress), search)

    def _search(self, run: Callable[[Plan], Stored]) -> tuple[Results, Ints]:
        """All its runs, and a table of stages by settings with a 1 for each winner.

        The same runs give the same choices, so a search resumes by being made again.
        """
        races = [replace(race) for race in self.races]
        spent = np.zeros(self.plan.shape[:2], np.int64)
        for number in range(self._rounds):
            plan = self.round_plan(number, races)
            assert plan.quota is not None
            plan.carried = int(np.minimum(spent, plan.quota).sum())
            spent = np.maximum(spent, plan.quota)
            ranks = self._ranks(Results(run(plan)))
            for race in races:
                if number < len(race.rounds):
                    race.cut(_mean_places(ranks[race.cells]))
        won = np.zeros_like(spent)
        for race in races:
            won[race.cells] = 1
        spec = replace(self._search_spec, name=f"{self.spec.name}, search")
        whole = Cut(self.plan, spec, spent, [_FLATTERED])
        whole.carried = int(spent.sum())
        return Results(run(whole)), won

    def _ranks(self, results: Results) -> Floats:
        """By stage and setting. What is not ranked is last."""
        table = results.summary().set_index(["environment", "agent"])["rank"]
        environments = [stage.environment.name for stage in self.plan.stages]
        agents = [agent.name for agent in self.plan.agents]
        ranks = table.unstack().reindex(index=environments, columns=agents)
        return ranks.to_numpy(float, na_value=np.inf)

    def _races(self) -> Iterator[Race]:
        plan, options = self.plan, self.options
        meets = plan.wanted()[:, :, 0]
        blocks = np.array([agent.block for agent in plan.agents])
        if options.one_setting and not meets.all():
            raise InputError("one setting for all environments leaves no place for only_in")
        everywhere = np.arange(len(plan.stages))
        for block in dict.fromkeys(blocks.tolist()):
            for stages in [everywhere] if options.one_setting else everywhere[:, None]:
                if len(settings := np.flatnonzero((blocks == block) & meets[stages[0]])):
                    rounds = schedule(len(settings), options.budget)
                    if (runs := count_runs(rounds)) > options.budget:
                        raise InputError(
                            f"budget: the {len(settings):,} settings of {block} need {runs:,} runs"
                        )
                    yield Race(stages, settings, rounds)

    def _require_room(self, seeds: int) -> None:
        runs, advice = self.search_runs + self.confirmation_runs, "lower the budget"
        limits.require(runs, limits.RUNS, "runs", f"{advice} or confirm")
        cells = math.prod(self.plan.shape) * seeds
        limits.require(cells, _MOST_CELLS, "environments x settings x seeds", advice)
        points = runs * max(len(stage.horizon.points) for stage in self.plan.stages)
        self.plan.limit_points(points)

    def _notes(self, won: Ints) -> list[str]:
        plan, winners, lines = self.plan, [], []
        for stage, row in zip(plan.stages, won, strict=True):
            agents = [plan.agents[position] for position in np.flatnonzero(row)]
            winners += [(stage.environment.name, each.block, each.settings) for each in agents]
            names = "; ".join(each.name for each in agents if each.name != each.block)
            where = "" if (won == row).all() else f" in {stage.environment.name}"
            lines += [printable(f"{WINNERS}{where}: {names}")] if names else []
        method = (
            f"Each agent was tuned with up to {self.options.budget:,} runs in each environment."
            " These results are the winners', on seeds that the search never used."
        )
        return [method, *edges.notices(plan.agent_blocks, winners, len(won)), *dict.fromkeys(lines)]


def _mean_places(ranks: Floats) -> Floats:
    """Each column's mean place in the rows, among these columns alone."""
    import pandas as pd

    return pd.DataFrame(ranks).rank(axis="columns").mean().to_numpy()
