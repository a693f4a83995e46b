"""How the command ends."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from ..interrupts import STOP_SIGNALS

SOME_RUNS_FAILED = 1
BAD_INPUT = 2
INTERRUPTED = 130


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    """Ctrl-C and SIGTERM end the program with advice, and no traceback."""
    handlers = {
        number: signal.signal(number, signal.default_int_handler) for number in STOP_SIGNALS
    }
    try:
        yield
    except KeyboardInterrupt as interruption:
        advice = str(interruption) or "Run the same command again to go on."
        typer.echo(f"\nInterrupted. {advice}", err=True)
        sys.stdout.flush()
        # A worker may be in the compiler, which crashes if the interpreter shuts down around it.
        os._exit(INTERRUPTED)
    finally:
        for stop, handler in handlers.items():
            signal.signal(stop, handler)
