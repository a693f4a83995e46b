"""fastrl report: the summary, figures and report.html from stored results."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from .output import print_results


def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder of a sweep's results.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where to write; by default, the same folder."),
    ] = None,
) -> None:
    """Summarise stored results, and write report.html with its figures and tables."""
    from ..api import load

    results = load(folder)
    print_results(results)
    try:
        page = results.report(out)
    except OSError as error:
        raise InputError(f"cannot write the report ({error}); choose a folder with --out") from None
    typer.echo(f"\nReport: {page}")
    names = "summary.csv", "comparison.csv", "aggregate.csv", "summary.tex"
    tables = [str(path) for path in map(page.with_name, names) if path.exists()]
    typer.echo(f"Tables: {', '.join(tables)}")
