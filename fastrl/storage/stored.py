"""A sweep's results as tables, whether they are kept in memory or in a folder."""

from __future__ import annotations

import functools
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np

from ..errors import InputError, suggestion
from ..planning.horizons import make_horizon
from ..planning.ids import Finder
from ..settings import Agent, Environment
from ..text import counted
from .manifest import revive

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from pathlib import Path

    import pandas as pd
    import pyarrow as pa

    from ..planning.plan import Plan
    from ..settings.problems import Horizon
    from .index import RunIndex
    from .schema import Schema
    from .store import Store

_CHUNK_POINTS = 2**19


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


class Stored:
    """A store's latest sweep, or all its runs: what analysis reads."""

    def __init__(self, store: Store, plan: Plan | None = None) -> None:
        self._store = store
        self._plan = plan
        self._everything = store.shows_everything

    @property
    def folder(self) -> Path | None:
        return self._store.folder

    @functools.cached_property
    def info(self) -> SweepInfo:
        index = self._store.index
        latest, planned = index.latest, index.planned
        return SweepInfo(
            latest.name,
            latest.text,
            latest.versions,
            latest.unit,
            planned,
            latest.notes,
            latest.band,
        )

    @property
    def schema(self) -> Schema:
        return self._shown.schema

    @functools.cached_property
    def runs(self) -> pd.DataFrame:
        """A row per finished or failed run, in plan order: environment, agent, seed.

        ``run`` is unique. ``agent`` and ``environment`` are categoricals in plan order.
        """
        import pandas as pd
        import pyarrow as pa

        index = self._shown
        table = index.label(self._results).drop_columns(["agent", "environment"])
        frame: pd.DataFrame = table.to_pandas(types_mapper={pa.bool_(): pd.BooleanDtype()}.get)
        environments, agents, _ = index.locate(self._results)
        for name, settings, codes in (
            ("environment", index.environments, environments),
            ("agent", index.agents, agents),
        ):
            positions, distinct = pd.Index(settings.names).factorize()
            names = pd.Categorical.from_codes(positions[codes], pd.Index(distinct))
            frame.insert(2, name, pd.Series(names.remove_unused_categories()))
        return frame

    def curves(self, measures: Sequence[str] | None = None) -> Iterator[pd.DataFrame]:
        """Chunks of bounded size that hold whole runs, in no set order: run, t and measures."""
        import pyarrow as pa
        import pyarrow.compute as pc

        from .files import DamagedFile

        index = self._store.index
        known = list(self.schema.curves)
        measures = known if measures is None else measures
        for measure in measures:
            if measure not in known:
                raise InputError(f"the curves have no {measure!r}; {suggestion(measure, known)}")
        # A run that had failed when the runs were read may have been redone since.
        finished = self._results.filter(self._results["error"].is_null())["run"].to_numpy()
        find = Finder(np.append(finished, -1))
        is_due = np.append(np.ones(len(finished), dtype=bool), False)  # The last is for -1.
        chunk: list[pa.Table] = []
        points = 0
        try:
            for table in self._store.curve_tables(measures):
                runs = pc.unique(table["run"]).to_numpy()
                places = find(runs)
                if len(unwanted := runs[~is_due[places]]):
                    table = table.filter(~np.isin(table["run"].to_numpy(), unwanted))
                is_due[places] = False
                chunk.append(index.conform_curves(table, measures))
                if (points := points + len(table)) >= _CHUNK_POINTS:
                    yield pa.concat_tables(chunk).to_pandas()
                    chunk, points = [], 0
        except DamagedFile as damage:
            if lacking := int(is_due.sum()):
                raise DamagedFile(damage.path, f"the curves of {counted(lacking, 'run')}") from None
        if is_due.any():
            raise InputError(f"{self.folder} has changed since its runs were read; load it again")
        if points:
            yield pa.concat_tables(chunk).to_pandas()

    def settings(self, run: int) -> tuple[Environment, Agent, int, Horizon]:
        """What repeats a run: environment, agent, seed and horizon. It must do so exactly."""
        index = self._store.index
        row = self._results.filter(self._results["run"].to_numpy() == run)
        if not len(row):
            raise InputError(f"there is no run {run}; the ids are in the column `run` of runs")
        stage, position, _ = (int(place[0]) for place in index.locate(row))
        settings = index.environments.settings[stage], index.agents.settings[position]
        if self._plan is not None:
            environment = self._plan.stages[stage].environment.settings
            agent = self._plan.agents[position].settings
        else:
            environment, agent = revive(settings[0], Environment), revive(settings[1], Agent)
        environment.require_identity(settings[0].identity)
        agent.require_identity(settings[1].identity)
        manifest = index.manifests[index.environments.sweeps[stage]]
        horizon = make_horizon(manifest.unit, settings[0].length, manifest.record_every)
        return environment, agent, row["seed"][0].as_py(), horizon

    @functools.cached_property
    def _shown(self) -> RunIndex:
        """The index without the names and columns of any sweep that is not shown."""
        index = self._store.index
        is_all = self._everything or len(index.catalog.sweeps) == 1
        return index if is_all else type(index)({1: index.latest})

    @functools.cached_property
    def _results(self) -> pa.Table:
        """Read once, so that runs and curves agree while a sweep is still adding to the folder."""
        import pyarrow as pa

        from .files import DamagedFile

        index = self._store.index
        tables, damage = [index.results(pa.table({}))], None
        try:
            tables.extend(self._store.run_tables())
        except DamagedFile as error:
            damage = error
        table = pa.concat_tables(tables)
        places = environments, agents, seeds = index.locate(table)
        shown = np.flatnonzero(agents >= 0 if self._everything else index.in_latest(places))
        seeds = table["seed"].to_numpy() if self._everything else seeds
        # A run that a copied part repeats is taken once, and finished if it ever was.
        failed = table["error"].is_valid().to_numpy()
        shown = shown[np.lexsort([key[shown] for key in (failed, seeds, agents, environments)])]
        shown = shown[np.diff(table["run"].to_numpy()[shown], prepend=-1) != 0]
        if damage and (self._everything or len(shown) < self.info.planned):
            raise damage
        return table.take(shown)
