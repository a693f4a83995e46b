"""``fastrl.sweep``, ``run``, ``tune`` and ``load``."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .planning.spec import DEFAULT_SEEDS, Seeds, SpecLike, read_spec
from .results import Results
from .settings.declared import Declared
from .settings.declared import DeclaredAgent as Agent
from .settings.declared import DeclaredEnvironment as Environment
from .settings.measures import Direction
from .tuning import tuned
from .tuning.tuned import BUDGET, CONFIRM, TunedResults

if TYPE_CHECKING:
    from .planning.plan import Plan

Folder = str | os.PathLike[str]


def sweep(
    spec: SpecLike,
    out: Folder | None = None,
    jobs: int | None = None,
    *,
    seeds: Seeds | None = None,
    overrides: Iterable[str] = (),
    cluster: str | None = None,
    progress: bool | None = None,
) -> Results:
    """Run a sweep, or the part of it that ``out`` does not hold yet.

    Args:
        spec: A sweep file, the name of a preset, or a dict shaped like a sweep file.
        out: The folder for the results. With None, nothing is written.
        jobs: How many cores to use; by default all that this process may.
        seeds: A number of seeds, or a list of them, in place of the sweep's own.
        overrides: Changes such as ``"steps=1000"`` or ``"lin-srs.aleph=[0.5, 0.6]"``.
        cluster: The address of a Dask scheduler to run on.
        progress: Whether to show a progress bar; by default only in a terminal.

    Raises:
        InputError: If the sweep has a mistake. All of it is checked before any run starts.
    """
    from .planning.plan import Plan

    plan = Plan(read_spec(spec, seeds, overrides), in_memory=out is None)
    return run_plan(plan, None if out is None else Path(out).expanduser(), jobs, cluster, progress)


def run_plan(
    plan: "Plan", out: Path | None, jobs: int | None, cluster: str | None, progress: bool | None
) -> Results:
    """The second half of `sweep`, for a caller that checks several sweeps before running any."""
    from .scheduling.execution import execute, print_notes

    if progress:
        print_notes(plan)
    return Results(execute(plan, out, jobs, cluster, progress))


def run(
    environment: Environment | Sequence[Environment] | Mapping[str, Environment],
    agents: Agent | Sequence[Agent] | Mapping[str, Agent],
    *,
    steps: int | None = None,
    episodes: int | None = None,
    seeds: Seeds = DEFAULT_SEEDS,
    record_every: int | None = None,
    out: Folder | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: bool | None = None,
) -> Results:
    """Run every agent in every environment, with every seed.

    ``out``, ``jobs``, ``cluster`` and ``progress`` are as in ``sweep``.

    Args:
        environment: One from ``fastrl.envs`` or of your own, a list, or a dict that names them.
        agents: One from ``fastrl.agents`` or of your own, a list, or a dict that names them.
        steps: The length of a run in steps, which bandits take. Data that is gone through once
            needs no length.
        episodes: The length of a run in episodes, in place of ``steps``.
        seeds: A number N for seeds 0 to N - 1, or a list of seeds; by default 10.
        record_every: The steps or episodes between recorded points; by default there are about
            200 points.
    """
    spec = {
        "seeds": seeds,
        "steps": steps,
        "episodes": episodes,
        "record_every": record_every,
        "environment": _blocks(environment),
        "agent": _blocks(agents),
    }
    return sweep(spec, out, jobs, cluster=cluster, progress=progress)


def tune(
    spec: SpecLike,
    out: Folder | None = None,
    jobs: int | None = None,
    budget: int = BUDGET,
    confirm: int = CONFIRM,
    measure: str | None = None,
    *,
    better: Direction | None = None,
    one_setting: bool = False,
    attempt: int = 0,
    overrides: Iterable[str] = (),
    cluster: str | None = None,
    progress: bool | None = None,
) -> TunedResults:
    """Search each agent block's ranges and lists, and run its winner on fresh seeds.

    ``spec``, ``out``, ``jobs``, ``overrides``, ``cluster`` and ``progress`` are as in ``sweep``.
    The winners are also written to ``best.toml`` in ``out``.

    Args:
        budget: The most runs of the search, for each agent block in each environment.
        confirm: How many seeds each winner then runs. The sweep's own ``seeds`` are not used.
        measure: The result column or curve to tune by; by default each environment's usual one.
        better: "lower" or "higher", for a measure that does not say.
        one_setting: Whether each agent gets one setting for all the environments.
        attempt: Each number gives an independent tuning, on seeds of its own.

    Raises:
        InputError: If the sweep has a mistake. All of it is checked before any run starts.
    """
    from .tuning.options import Options
    from .tuning.tuning import Tuning

    options = Options(budget, confirm, measure, better, one_setting, attempt)
    tuning = Tuning(read_spec(spec, None, overrides), options, in_memory=out is None)
    results = tuning.run(None if out is None else Path(out).expanduser(), jobs, cluster, progress)
    for notice in results.edges:
        logging.getLogger("fastrl").warning("%s", notice)
    return results


def load(out: Folder, all: bool = False) -> Results:
    """Read the results in a folder. This runs none of the sweep's code.

    A folder that ``tune`` last wrote to gives ``TunedResults``.

    Args:
        out: The folder that a sweep wrote to.
        all: Whether to read every sweep run there, and not only the latest.
    """
    return tuned.load(Path(out).expanduser(), everything=all)


def _blocks(given: Declared | Iterable[Declared] | Mapping[str, Declared]) -> list[Any]:
    if isinstance(given, Mapping) and "kind" not in given:
        return [
            {**(block if isinstance(block, Mapping) else {"kind": block}), "name": str(name)}
            for name, block in given.items()
        ]
    several = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
    return list(given) if several else [given]  # type: ignore[arg-type]
