"""``fastrl.sweep``, ``fastrl.run`` and ``fastrl.load``."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .planning.spec import DEFAULT_SEEDS, Seeds, SpecLike, read_spec
from .results import Results
from .settings.declared import Declared
from .settings.declared import DeclaredAgent as Agent
from .settings.declared import DeclaredEnvironment as Environment
from .storage.stored import Stored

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
    from .scheduling.execution import execute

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


def load(out: Folder, all: bool = False) -> Results:
    """Read the results in a folder. This runs none of the sweep's code.

    Args:
        out: The folder that a sweep wrote to.
        all: Whether to read every sweep run there, and not only the latest.
    """
    from .storage.folder import read_folder

    return Results(Stored(read_folder(Path(out).expanduser(), everything=all)))


def _blocks(given: Declared | Iterable[Declared] | Mapping[str, Declared]) -> list[Any]:
    if isinstance(given, Mapping) and "kind" not in given:
        return [
            {**(block if isinstance(block, Mapping) else {"kind": block}), "name": str(name)}
            for name, block in given.items()
        ]
    several = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
    return list(given) if several else [given]  # type: ignore[arg-type]
