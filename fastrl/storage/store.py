"""What a sweep writes its finished runs to, and the store that keeps them in memory."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Protocol

import numpy as np

from .manifest import describe

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from pathlib import Path

    import pyarrow as pa

    from ..planning.plan import Plan
    from .checkpoints import Checkpoints
    from .finished import FinishedRuns
    from .index import RunIndex


class Store(Protocol):
    shows_everything: bool  # and not only the latest sweep

    @property
    def how_to_go_on(self) -> str: ...

    @property
    def folder(self) -> Path | None: ...

    @property
    def index(self) -> RunIndex: ...

    @property
    def checkpoints(self) -> Checkpoints | None: ...

    def add(self, finished: FinishedRuns) -> None:
        """Any thread may call this, and may be kept for a write."""

    def save(self, only_if_due: bool = False) -> None: ...

    def run_tables(self) -> Iterator[pa.Table]: ...

    def curve_tables(self, measures: Sequence[str]) -> Iterator[pa.Table]: ...


class Memory:
    """Keeps the kernels' arrays, and makes no table until one is asked for."""

    folder = checkpoints = None
    shows_everything = False
    how_to_go_on = "Nothing was stored; give a folder as `out` to keep finished runs."

    def __init__(self, plan: Plan, earlier: Memory | None = None) -> None:
        """``earlier`` has finished a plan that differs only in its quota."""
        self._plan = plan
        self._finished: list[FinishedRuns] = [*earlier._finished] if earlier else []
        self.missing = np.ones(plan.shape, dtype=bool)
        if earlier:
            self.missing = earlier.missing & ~earlier._plan.wanted()

    @functools.cached_property
    def index(self) -> RunIndex:
        from .index import RunIndex

        return RunIndex({1: describe(self._plan)})

    def add(self, finished: FinishedRuns) -> None:
        self._finished.append(finished)

    def save(self, only_if_due: bool = False) -> None:
        """There is nowhere to save them."""

    def run_tables(self) -> Iterator[pa.Table]:
        return map(self.index.runs_table, self._finished)

    def curve_tables(self, measures: Sequence[str]) -> Iterator[pa.Table]:
        return map(self.index.curves_table, self._finished)
