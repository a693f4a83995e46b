"""fastrl sweep: run sweep files and presets."""

import math
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import InputError

if TYPE_CHECKING:
    from ..analysis.results import Results
    from ..sweeps.plan import Plan

SOME_RUNS_FAILED = 1
INTERRUPTED = 130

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
    jobs: Annotated[
        int | None, typer.Option(metavar="N", help="Cores to use; by default all that it may.")
    ] = None,
    seeds: Annotated[int | None, typer.Option(metavar="N", help="Run seeds 0 to N - 1.")] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=VALUE",
            help="Change the sweep: steps=1000, defaults.batch=20 or <block's name>.aleph=0.6.",
        ),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only print the runs, time and space to expect.")
    ] = False,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    figures: Annotated[bool, typer.Option(help="Draw figures into <DIR>/figures.")] = True,
) -> None:
    """Run sweeps, or the runs that their folders still lack, and summarise them."""
    with _stopping_cleanly():
        from ..sweeps.plan import Plan
        from ..sweeps.spec import read_spec

        chosen = dict.fromkeys(sweeps) if sweeps else _FIRST_RUN
        plans: dict[Path, Plan] = {}
        for source, own_seeds in chosen.items():
            spec = read_spec(source, own_seeds if seeds is None else seeds, overrides or ())
            folder = out if out and len(chosen) == 1 else (out or Path("results")) / spec.name
            if folder in plans:
                raise InputError(f"two sweeps would share {folder}; rename one of their files")
            plans[folder] = Plan(spec)

        from ..sweeps.folder import require_usable  # after the plans, so that refusals are quick

        for folder in plans:
            require_usable(folder)
        failed = 0
        for folder, plan in plans.items():
            if dry_run:
                _preview(plan, folder, jobs)
            else:
                failed += _present(_execute(plan, folder, jobs, cluster), folder, figures)
        if not sweeps and seeds is None and not dry_run:
            typer.echo(_THE_REST.format(out=f" --out {out / 'linsrs'}" if out else ""))
    if failed:
        raise typer.Exit(SOME_RUNS_FAILED)


def run_with_progress(
    spec: str,
    out: Path,
    jobs: int | None = None,
    *,
    seeds: int | None = None,
    overrides: tuple[str, ...] | list[str] = (),
    cluster: str | None = None,
) -> "Results":
    """Run one sweep as the command does. Ctrl-C and SIGTERM end the program with status 130."""
    with _stopping_cleanly():
        from ..sweeps.plan import Plan
        from ..sweeps.spec import read_spec

        return _execute(Plan(read_spec(spec, seeds, overrides)), out, jobs, cluster)


def _execute(plan: "Plan", folder: Path, jobs: int | None, cluster: str | None) -> "Results":
    from ..analysis.results import Results
    from ..sweeps.execution import execute

    _print_notes(plan)
    return Results(execute(plan, folder, jobs, cluster, progress=True))


def _present(results: "Results", folder: Path, figures: bool) -> int:
    """Print the summary and draw the figures. Return how many runs failed."""
    from ..analysis.terminal import print_summary

    print_summary(results)
    typer.echo(f"Results: {folder}")
    errors = results.runs["error"].dropna()
    if figures and len(errors) < len(results.runs):
        from ..analysis.figures import save_figures

        for path in save_figures(results, folder / "figures"):
            typer.echo(f"Figure: {path}")
    if len(errors):
        first = results.runs.loc[errors.index[:1]].iloc[0]
        typer.echo(
            f"{len(errors):,} of {len(results.runs):,} runs failed, and will be tried again next"
            f" time. The first is {first['agent']} with seed {first['seed']}: {first['error']}",
            err=True,
        )
    return len(errors)


def _preview(plan: "Plan", folder: Path, jobs: int | None) -> None:
    from rich.filesize import decimal

    from ..sweeps.backlog import Backlog
    from ..sweeps.estimate import estimate
    from ..sweeps.execution import count_workers
    from ..sweeps.folder import preview_missing
    from ..sweeps.signals import interruptibly

    workers = count_workers(jobs)
    _print_notes(plan)
    missing = preview_missing(folder, plan)
    total, to_do = math.prod(plan.shape), int(missing.sum())
    sizes = zip(plan.shape, ("environment", "agent setting", "seed"), strict=True)
    factors = " x ".join(_count(*size) for size in sizes)
    typer.echo(f"{plan.spec.name}: {_count(total, 'run')} = {factors}")
    typer.echo(f"  to do: {to_do:,} ({total - to_do:,} already in {folder})")
    if to_do:
        backlog = Backlog(plan, missing)
        cost = interruptibly(lambda: estimate(backlog))
        cores = min(workers, backlog.size)
        seconds = math.ceil(min(cost.core_seconds / cores, timedelta.max.days * 86400))
        typer.echo(f"  time:  about {timedelta(seconds=seconds)} on {_count(cores, 'core')}")
        typer.echo(f"  disk:  up to about {decimal(cost.disk_bytes)}")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _print_notes(plan: "Plan") -> None:
    for note in plan.notes:
        typer.echo(note, err=True)


@contextmanager
def _stopping_cleanly() -> Iterator[None]:
    stops = (signal.SIGINT, signal.SIGTERM)
    handlers = {number: signal.signal(number, signal.default_int_handler) for number in stops}
    try:
        yield
    except KeyboardInterrupt as interruption:
        advice = str(interruption) or "Run the same command again to go on."
        typer.echo(f"\nInterrupted. {advice}", err=True)
        sys.stdout.flush()
        # A worker may be in the compiler, which crashes if the interpreter shuts down around it.
        os._exit(INTERRUPTED)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
