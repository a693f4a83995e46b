"""fastrl reproduce: both papers at full size, with a verdict on each claim."""

import functools
from pathlib import Path
from typing import Annotated

import typer

from .sweep import SOME_RUNS_FAILED, run_with_progress

# The papers' sweeps stop short of 0.7, so one claim needs a few more runs.
_WITH_OPTIMUM = ["lin-srs.aleph=[0.6, 0.7]"]
_OPTIMUM_SEEDS = 20


def reproduce(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Holds a folder for each preset, and the claims.")
    ] = Path("results"),
    jobs: Annotated[
        int | None, typer.Option(metavar="N", help="Cores to use; by default all that it may.")
    ] = None,
    seeds: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Only seeds 0 to N - 1, for a quick look."),
    ] = None,
) -> None:
    """Run both papers' experiments, or what is left of them, and test each claim."""
    from ..analysis import claims, scorecard

    found: scorecard.Claims = {}
    failed = 0
    for preset in "profit-sharing", "profit-sharing-40x", "linsrs", "linsrs-noise-free":
        run = functools.partial(run_with_progress, preset, out / preset, jobs)
        # This goes first, to leave the preset as its folder's latest sweep.
        few = min(seeds or _OPTIMUM_SEEDS, _OPTIMUM_SEEDS)
        more = run(seeds=few, overrides=_WITH_OPTIMUM).runs if "linsrs" in preset else None
        results = run(seeds=seeds)
        typer.echo(f"Report: {results.report()}")
        if errors := results.runs["error"].count():
            typer.echo(f"{errors:,} runs of {preset} failed, so it is not judged", err=True)
            failed += errors
        elif more is not None:
            found[preset] = claims.linsrs(results, more)
        else:
            found[preset] = (claims.large_maze if "40x" in preset else claims.profit_sharing)(
                results
            )

    scorecard.write_claims(found, out)
    scorecard.print_claims(found)
    if seeds is not None:
        typer.echo(f"\nThese verdicts rest on --seeds {seeds}, not on the presets' own numbers.")
    typer.echo(f"\nClaims: {out / 'claims.md'}, {out / 'claims.csv'}")
    if failed:
        raise typer.Exit(SOME_RUNS_FAILED)
