"""What a sweep says while it runs. All of it goes to standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_LINE_SECONDS = 30


@contextmanager
def progress_bar(name: str, total: int, shown: bool | None) -> Iterator[Callable[[float], None]]:
    """Yield a function to call with the runs done. By default only a terminal gets a bar."""
    if not (sys.stderr.isatty() if shown is None else shown):
        yield lambda done: None
        return
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=24),
        progress.TextColumn("{task.completed:,.0f}/{task.total:,} runs"),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left"),
        console=console,
        auto_refresh=False,
        redirect_stdout=False,
    )
    task = bar.add_task(name, total=total)
    redraws = console.is_terminal or console.is_jupyter
    interval = 0.2 if redraws else _LINE_SECONDS  # a log file gets a line now and then
    due = time.monotonic() + interval

    def show(done: float) -> None:
        nonlocal due
        bar.update(task, completed=min(round(done, 6), total))
        if time.monotonic() >= due:
            due = time.monotonic() + interval
            if redraws:
                bar.refresh()
            else:
                console.print(bar.get_renderable())

    with bar:
        yield show
