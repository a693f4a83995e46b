"""fastrl sweep: run sweep files and presets."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import InputError
from ..text import counted
from .exits import SOME_RUNS_FAILED, stopping_cleanly
from .options import Cluster, DryRun, Figures, Jobs, Overrides
from .output import present, print_cost

if TYPE_CHECKING:
    from ..planning.plan import Plan


# With no arguments: each preset, and the number of seeds if not its own.
_FIRST_RUN = {"profit-sharing": None, "linsrs": 10}
_THE_REST = """
That was the first 10 of the 100 seeds of linsrs. To go on, reusing these runs:
  fastrl sweep linsrs{out}
  fastrl reproduce      (both papers in full, with a verdict on each claim)"""


def sweep(
    sweeps: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SWEEP",
            help="TOML files or presets. By default, profit-sharing and 10 seeds of linsrs.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="The sweep's folder, by default results/<name>; with several, their parent.",
        ),
    ] = None,
    jobs: Jobs = None,
    seeds: Annotated[int | None, typer.Option(metavar="N", help="Run seeds 0 to N - 1.")] = None,
    overrides: Overrides = None,
    dry_run: DryRun = False,
    cluster: Cluster = None,
    figures: Figures = True,
) -> None:
    """Run sweeps, or the runs that their folders still lack, and summarise them."""
    with stopping_cleanly():
        from ..api import run_plan
        from ..planning.plan import Plan
        from ..planning.spec import read_spec

        chosen = dict.fromkeys(sweeps) if sweeps else _FIRST_RUN
        plans: dict[Path, Plan] = {}
        for given, own_seeds in chosen.items():
            spec = read_spec(given, own_seeds if seeds is None else seeds, overrides or ())
            folder = out if out and len(chosen) == 1 else (out or Path("results")) / spec.name
            if folder in plans:
                raise InputError(f"two sweeps would share {folder}; rename one of their files")
            plans[folder] = Plan(spec)

        from ..storage.folder import require_usable  # after the plans, so that refusals are quick

        for folder in plans:
            require_usable(folder)
        failed = 0
        for folder, plan in plans.items():
            if dry_run:
                _preview(plan, folder, jobs)
            else:
                results = run_plan(plan, folder, jobs, cluster, progress=True)
                failed += present(results, folder, figures)
        if not sweeps and seeds is None and not dry_run:
            typer.echo(_THE_REST.format(out=f" --out {out / 'linsrs'}" if out else ""))
    if failed:
        raise typer.Exit(SOME_RUNS_FAILED)


def _preview(plan: "Plan", folder: Path, jobs: int | None) -> None:
    from ..scheduling.execution import count_workers, print_notes
    from ..scheduling.pending import PendingRuns
    from ..storage.folder import preview_missing

    workers = count_workers(jobs)
    print_notes(plan)
    wanted = plan.wanted()
    missing = preview_missing(folder, plan) & wanted
    total, to_do = int(wanted.sum()), int(missing.sum())
    sizes = zip(plan.shape, ("environment", "agent setting", "seed"), strict=True)
    factors = " x ".join(counted(*size) for size in sizes)
    relation = "=" if wanted.all() else "of"
    typer.echo(f"{plan.spec.name}: {counted(total, 'run')} {relation} {factors}")
    typer.echo(f"  to do: {to_do:,} ({total - to_do:,} already in {folder})")
    if to_do:
        pending = PendingRuns(plan, missing)
        print_cost(pending, pending.size, workers)
