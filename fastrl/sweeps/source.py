"""What analysis needs of a sweep's results, wherever they are kept."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, Protocol

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from pathlib import Path

    from pandas import DataFrame

    from ..problems import Horizon
    from ..settings import Agent, Environment


@dataclass(frozen=True)
class SweepInfo:
    """What was asked for, and which software ran it."""

    name: str
    text: str  # the sweep file, with any overrides as comments at its end
    versions: dict[str, str]
    unit: Literal["steps", "episodes"]
    planned: int  # rows that `runs` has once the sweep is finished
    notes: list[str] = field(default_factory=list)
    band: Literal["interval", "range"] = "interval"


class Source(Protocol):
    @property
    def folder(self) -> Path | None: ...

    @property
    def info(self) -> SweepInfo: ...

    def runs(self) -> DataFrame:
        """A row per finished or failed run, in plan order: environment, agent, seed.

        ``run`` is unique. ``agent`` and ``environment`` are categoricals in plan order.
        It never reads the curves.
        """
        ...

    def curves(self, measures: Sequence[str] | None = None) -> Iterator[DataFrame]:
        """Chunks of bounded size that hold whole runs, in no set order: run, t and measures."""
        ...

    def blocks(self) -> dict[str, str]:
        """Each agent's name, mapped to its block's name."""
        ...

    def settings(self, run: int) -> tuple[Environment, Agent, int, Horizon]:
        """What repeats a run: environment, agent, seed and horizon.

        Raises ``InputError`` if that cannot be done exactly.
        """
        ...
