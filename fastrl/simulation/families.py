"""What can be known of a run before it starts."""

from ..errors import InputError
from ..kernels.compiler.state import Template
from ..settings import Agent
from ..settings.problems import Horizon, Problem
from ..user_code.refusals import explaining_failure
from .bandit import BanditCohort
from .cohort import Cohort
from .episodic import EpisodicCohort

COHORTS: dict[str, type[Cohort]] = {"bandit": BanditCohort, "episodic": EpisodicCohort}


def template(problem: Problem, agent: Agent, unit: str) -> Template:
    return Template(COHORTS[problem.family].assemble(problem, agent, unit))


def measures(problem: Problem, agent: Agent) -> tuple[str, ...]:
    """The columns of ``curves``."""
    if twice := set(agent.measures) & set(problem.measures):
        raise InputError(f"the agent and the environment both have a measure {min(twice)!r}")
    return *COHORTS[problem.family].sum_names[1:], *agent.measures, *problem.measures


def totals(problem: Problem, agent: Agent) -> dict[str, type]:
    """The result columns of ``runs``."""
    columns: dict[str, type] = {"total_steps": int}
    for name in measures(problem, agent):
        names = [name] if name == "regret" else [f"mean_{name}", f"final_{name}"]
        columns |= dict.fromkeys(names, float)
    return columns | COHORTS[problem.family].family_totals(problem, agent)


def footprint(problem: Problem, agent: Agent, horizon: Horizon) -> int:
    """The bytes that a run may take while in flight, its results included."""
    sums = 8 * (len(horizon.points) + 2) * (len(measures(problem, agent)) + 1)
    return template(problem, agent, horizon.unit).nbytes + 5 * sums


def needs_trial(problem: Problem, agent: Agent) -> bool:
    """Whether a user's code is involved, which may not compile."""
    return problem.is_own or agent.is_own


def prepare(problem: Problem, agent: Agent) -> None:
    with explaining_failure(needs_trial(problem, agent)):
        COHORTS[problem.family].kernel(template(problem, agent, "steps").layout)
