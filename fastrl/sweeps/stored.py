"""A sweep's results as tables, whether they are kept in memory or in a folder."""

from __future__ import annotations

import functools
import math
from typing import TYPE_CHECKING, Protocol

import numpy as np

from ..errors import InputError, suggestion
from ..settings import Agent, Environment
from .horizons import make_horizon
from .ids import Finder
from .record import describe, require_unchanged, revive
from .source import SweepInfo

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from pathlib import Path

    import pandas as pd
    import pyarrow as pa

    from ..problems import Horizon
    from .backlog import Batch
    from .catalogue import Catalogue
    from .plan import Plan

_CHUNK_POINTS = 2**19


class Store(Protocol):
    how_to_go_on: str

    @property
    def folder(self) -> Path | None: ...

    @property
    def catalogue(self) -> Catalogue: ...

    def add(self, batch: Batch) -> None: ...

    def save(self, only_if_due: bool = False) -> None: ...

    def run_tables(self) -> Iterator[pa.Table]: ...

    def curve_tables(self, measures: Sequence[str]) -> Iterator[pa.Table]: ...


class Memory:
    """Keeps the kernels' arrays, and makes no table until one is asked for."""

    folder = None
    how_to_go_on = "Nothing was stored; give a folder as `out` to keep finished runs."

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._batches: list[Batch] = []

    @functools.cached_property
    def catalogue(self) -> Catalogue:
        from .catalogue import Catalogue

        return Catalogue([describe(self._plan)])

    def add(self, batch: Batch) -> None:
        self._batches.append(batch)

    def save(self, only_if_due: bool = False) -> None:
        """There is nowhere to save them."""

    def run_tables(self) -> Iterator[pa.Table]:
        return map(self.catalogue.runs_table, self._batches)

    def curve_tables(self, measures: Sequence[str]) -> Iterator[pa.Table]:
        return map(self.catalogue.curves_table, self._batches)


class Stored:
    """The ``Source`` of a store's latest sweep, or of all its runs."""

    def __init__(self, store: Store, plan: Plan | None = None, everything: bool = False) -> None:
        self._store = store
        self._plan = plan
        self._everything = everything

    @property
    def folder(self) -> Path | None:
        return self._store.folder

    @functools.cached_property
    def info(self) -> SweepInfo:
        catalogue = self._store.catalogue
        latest, planned = catalogue.latest, math.prod(catalogue.shape)
        return SweepInfo(
            latest.name,
            latest.text,
            latest.versions,
            latest.unit,
            planned,
            latest.notes,
            latest.band,
        )

    def runs(self) -> pd.DataFrame:
        import pandas as pd
        import pyarrow as pa

        catalogue = self._store.catalogue
        if not self._everything and len(catalogue.records) > 1:
            catalogue = type(catalogue)([catalogue.latest])  # without the others' columns
        table = catalogue.label(self._results).drop_columns(["agent", "environment"])
        frame: pd.DataFrame = table.to_pandas(types_mapper={pa.bool_(): pd.BooleanDtype()}.get)
        environments, agents, _ = catalogue.locate(self._results)
        for name, roster, codes in (
            ("environment", catalogue.environments, environments),
            ("agent", catalogue.agents, agents),
        ):
            names = pd.Categorical.from_codes(codes, pd.Index(roster.names))
            frame.insert(2, name, pd.Series(names.remove_unused_categories()))
        return frame

    def curves(self, measures: Sequence[str] | None = None) -> Iterator[pd.DataFrame]:
        import pyarrow as pa
        import pyarrow.compute as pc

        catalogue = self._store.catalogue
        known = catalogue.measures if self._everything else catalogue.latest.measures
        measures = known if measures is None else measures
        for measure in measures:
            if measure not in known:
                raise InputError(f"the curves have no {measure!r}; {suggestion(measure, known)}")
        # A run that had failed when the runs were read may have been redone since.
        finished = self._results.filter(self._results["error"].is_null())["run"].to_numpy()
        find = Finder(np.append(finished, -1))
        chunk: list[pa.Table] = []
        points, lacking = 0, len(finished)
        for table in self._store.curve_tables(measures):
            runs = pc.unique(table["run"]).to_numpy()
            unwanted = runs[find(runs) < 0]
            lacking -= len(runs) - len(unwanted)
            if len(unwanted):
                table = table.filter(~np.isin(table["run"].to_numpy(), unwanted))
            chunk.append(catalogue.conform_curves(table, measures))
            if (points := points + len(table)) >= _CHUNK_POINTS:
                yield pa.concat_tables(chunk).to_pandas()
                chunk, points = [], 0
        if lacking:
            raise InputError(f"{self.folder} has changed since its runs were read; load it again")
        if points:
            yield pa.concat_tables(chunk).to_pandas()

    def blocks(self) -> dict[str, str]:
        catalogue = self._store.catalogue
        entries = catalogue.agents.entries if self._everything else catalogue.latest.agents
        return dict(zip(catalogue.agents.names, (entry.block for entry in entries), strict=False))

    def settings(self, run: int) -> tuple[Environment, Agent, int, Horizon]:
        catalogue = self._store.catalogue
        row = self._results.filter(self._results["run"].to_numpy() == run)
        if not len(row):
            raise InputError(f"there is no run {run}; the ids are in the column `run` of runs")
        stage, position, _ = (int(place[0]) for place in catalogue.locate(row))
        entries = catalogue.environments.entries[stage], catalogue.agents.entries[position]
        if self._plan is not None:
            environment = self._plan.stages[stage].environment.settings
            agent = self._plan.agents[position].settings
        else:
            environment, agent = revive(entries[0], Environment), revive(entries[1], Agent)
        require_unchanged(environment, entries[0].identity)
        require_unchanged(agent, entries[1].identity)
        record = catalogue.records[catalogue.environments.sweeps[stage]]
        horizon = make_horizon(record.unit, entries[0].length, record.record_every)
        return environment, agent, row["seed"][0].as_py(), horizon

    @functools.cached_property
    def _results(self) -> pa.Table:
        """Read once, so that runs and curves agree while a sweep is still adding to the folder."""
        import pyarrow as pa

        catalogue = self._store.catalogue
        table = pa.concat_tables([catalogue.results(pa.table({})), *self._store.run_tables()])
        places = environments, agents, seeds = catalogue.locate(table)
        shown = np.flatnonzero(agents >= 0 if self._everything else catalogue.in_latest(places))
        seeds = table["seed"].to_numpy() if self._everything else seeds
        return table.take(shown[np.lexsort((seeds[shown], agents[shown], environments[shown]))])
