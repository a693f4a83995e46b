"""fastrl tune: find each agent's best setting, and compare the winners on fresh seeds."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..text import counted, printable
from ..tuning.tuned import BEST_FILE, BUDGET, CONFIRM, SEARCH_FOLDER
from .exits import SOME_RUNS_FAILED, stopping_cleanly
from .options import Cluster, DryRun, Figures, Jobs, Overrides
from .output import present, print_cost, print_failures

if TYPE_CHECKING:
    from ..tuning.tuning import Tuning


def tune(
    sweep: Annotated[
        str, typer.Argument(metavar="SWEEP", help="A TOML file or preset; ranges need no points.")
    ],
    budget: Annotated[
        int,
        typer.Option(metavar="RUNS", help="The search's most runs for an agent in an environment."),
    ] = BUDGET,
    confirm: Annotated[
        int,
        typer.Option("--confirm", "--seeds", metavar="SEEDS", help="Fresh seeds for each winner."),
    ] = CONFIRM,
    measure: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="What to tune by; by default the environment's usual."),
    ] = None,
    better: Annotated[
        str | None, typer.Option(metavar="lower|higher", help="For a measure that does not say.")
    ] = None,
    one_setting: Annotated[
        bool, typer.Option("--one-setting", help="Give each agent one for all the environments.")
    ] = False,
    attempt: Annotated[
        int, typer.Option(metavar="N", help="Each number tunes afresh, on seeds of its own.")
    ] = 0,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The folder, by default results/<name>.")
    ] = None,
    jobs: Jobs = None,
    overrides: Overrides = None,
    dry_run: DryRun = False,
    cluster: Cluster = None,
    figures: Figures = True,
) -> None:
    """Tune each agent on an equal budget, and compare the winners on fresh seeds."""
    with stopping_cleanly():
        from ..planning.spec import read_spec
        from ..tuning.options import Options
        from ..tuning.tuning import Tuning

        direction: Any = better  # which Options checks
        options = Options(budget, confirm, measure, direction, one_setting, attempt)
        tuning = Tuning(read_spec(sweep, None, overrides or ()), options)
        folder = out or Path("results") / tuning.spec.name
        if dry_run:
            return _preview(tuning, folder, jobs)
        results = tuning.run(folder, jobs, cluster, progress=True)
        failed = present(results, folder, figures)
        typer.echo(f"Search: {folder / SEARCH_FOLDER}")
        typer.echo(f"The winners, as a sweep file: {folder / BEST_FILE}")
        failed += print_failures(results.search, "runs of the search")
    if failed:
        raise typer.Exit(SOME_RUNS_FAILED)


def _preview(tuning: "Tuning", folder: Path, jobs: int | None) -> None:
    from ..scheduling.execution import count_workers, print_notes
    from ..scheduling.pending import PendingRuns
    from ..storage.folder import require_usable

    workers = count_workers(jobs)
    require_usable(folder)
    print_notes(tuning.plan)
    total = tuning.search_runs + tuning.confirmation_runs
    typer.echo(
        f"{tuning.spec.name}: {counted(total, 'run')} = {tuning.search_runs:,} to search"
        f" + {tuning.confirmation_runs:,} to confirm, counting any already in {folder}"
    )
    lines = []
    for race in tuning.races:
        steps = [f"{each.settings:,} on {counted(each.seeds, 'seed')}" for each in race.rounds]
        name = printable(tuning.plan.agents[race.settings[0]].block)
        lines.append(f"  {name}: {', then '.join(steps) or 'one setting'}")
    typer.echo("\n".join(dict.fromkeys(lines)))
    plan = tuning.round_plan(0, tuning.races)
    print_cost(PendingRuns(plan, plan.wanted()), total, workers)
