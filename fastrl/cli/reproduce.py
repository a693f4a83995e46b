"""fastrl reproduce: both papers at full size, with a verdict on each claim."""

import functools
from pathlib import Path
from typing import Annotated

import typer

from .exits import SOME_RUNS_FAILED, stopping_cleanly
from .options import Jobs


def reproduce(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Holds a folder for each preset, and the claims.")
    ] = Path("results"),
    jobs: Jobs = None,
    seeds: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Only seeds 0 to N - 1, for a quick look."),
    ] = None,
) -> None:
    """Run both papers' experiments, or what is left of them, and test each claim."""
    found, remarks, failed = {}, {}, False
    with stopping_cleanly():
        from .. import api
        from ..papers import reproduce, scorecard

        sweep = functools.partial(api.sweep, jobs=jobs, progress=True)
        tune = functools.partial(api.tune, jobs=jobs, progress=True)
        for preset, results, claims, said in reproduce.reproduce(sweep, tune, out, seeds):
            typer.echo(f"Report: {results.report()}")
            if claims is None:
                errors, failed = results.runs["error"].count(), True
                typer.echo(f"{errors:,} runs of {preset} failed, so it is not judged", err=True)
            else:
                found[preset], remarks[preset] = claims, said

    scorecard.write_claims(found, remarks, out)
    scorecard.print_claims(found, remarks)
    if seeds is not None:
        typer.echo(f"\nThese verdicts rest on --seeds {seeds}, not on the presets' own numbers.")
    typer.echo(f"\nClaims: {out / 'claims.md'}, {out / 'claims.csv'}")
    if failed:
        raise typer.Exit(SOME_RUNS_FAILED)
