"""The fastrl command."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from ..errors import InputError
from .check import check
from .exits import BAD_INPUT
from .listing import list_all
from .report import report
from .reproduce import reproduce
from .sweep import sweep
from .tune import tune

app = typer.Typer(
    help="Fast parameter sweeps of reinforcement learners and bandits.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from .. import __version__

        typer.echo(f"fastrl {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


app.command()(sweep)
app.command()(tune)
app.command("list")(list_all)
app.command()(report)
app.command()(reproduce)
app.command()(check)


def main(arguments: Sequence[str] | None = None) -> None:
    # Starting BLAS's threads takes longer than a small sweep, which would not use them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # names may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    # Collecting garbage among the libraries' objects, as they load and at exit, finds none.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        app(arguments, prog_name="fastrl")
    except InputError as error:
        typer.echo(f"error: {error}", err=True)
        sys.exit(BAD_INPUT)
