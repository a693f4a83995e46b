"""The settings of every sweep in a folder: from a run's id to its names and parameter columns."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from . import ids
from .ids import Finder, Integers
from .record import Entry, Record, TypeName, merge_types

if TYPE_CHECKING:
    from .backlog import Batch

_ARROW = {"bool": pa.bool_(), "int": pa.int64(), "float": pa.float64(), "str": pa.string()}
_PYTHON = {"bool": bool, "int": int, "float": float, "str": str}
_FIXED = ("run", "seed", "agent", "environment", "agent_kind", "env_kind", "error")


class Roster:
    """The agents, or the environments, of all the sweeps. Those of the latest come first."""

    def __init__(self, sweeps: list[list[Entry]]) -> None:
        self.entries: list[Entry] = []
        self.sweeps: list[int] = []  # the last that had each entry
        self.positions: dict[int, int] = {}
        names: dict[str, None] = {}
        for sweep, entries in reversed(list(enumerate(sweeps))):
            for entry in entries:
                if entry.key not in self.positions:
                    name = entry.name
                    while name in names:
                        name = f"{name} (sweep {sweep + 1})"
                    names[name] = None
                    self.positions[entry.key] = len(self.entries)
                    self.entries.append(entry)
                    self.sweeps.append(sweep)
        self.names = list(names)
        self.keys = np.array(list(self.positions), dtype=np.int64)

    def column(self, name: str, kind: TypeName) -> pa.Array:
        cells = (entry.columns.get(name) for entry in self.entries)
        return pa.array([None if c is None else _PYTHON[kind](c) for c in cells], _ARROW[kind])


class Catalogue:
    def __init__(self, records: list[Record]) -> None:
        """``records`` are in the order they were made."""
        self.records = records
        self.latest = records[-1]
        self.environments = Roster([record.environments for record in records])
        self.agents = Roster([record.agents for record in records])
        self.totals = merge_types([record.totals for record in records])
        self.measures = list(dict.fromkeys(name for r in records for name in r.measures))

        pairs = np.unique(np.concatenate([self._pairs(record) for record in records]))
        self._pair_environments, self._pair_agents = np.divmod(pairs, len(self.agents.keys))
        environment_keys = self.environments.keys[self._pair_environments]
        self._settings = Finder(
            ids.setting_keys(environment_keys, self.agents.keys[self._pair_agents])
        )
        seeds = self.latest.seeds
        self._seeds = None if isinstance(seeds, int) else Finder(np.array(seeds, dtype=np.int64))
        seed_count = seeds if isinstance(seeds, int) else len(seeds)
        self.shape = len(self.latest.environments), len(self.latest.agents), seed_count
        self._labels = self._label_columns()

    def locate(self, runs: pa.Table) -> tuple[Integers, Integers, Integers]:
        """Each run's environment and agent in the rosters, and its seed in the latest sweep.

        A position is -1 where there is none.
        """
        seeds = runs["seed"].to_numpy()
        pair = self._settings(ids.settings_of(runs["run"].to_numpy(), seeds))
        return (
            np.where(pair < 0, -1, self._pair_environments[pair]),
            np.where(pair < 0, -1, self._pair_agents[pair]),
            self._seeds(seeds) if self._seeds else np.where(seeds < self.shape[2], seeds, -1),
        )

    def in_latest(self, places: tuple[Integers, Integers, Integers]) -> Any:
        inside = [
            (place >= 0) & (place < size) for place, size in zip(places, self.shape, strict=True)
        ]
        return np.logical_and.reduce(inside)

    def results(self, runs: pa.Table) -> pa.Table:
        """Only the ids, seeds, totals and errors, with nulls for a total that ``runs`` lacks."""
        totals = {name: _ARROW[kind] for name, kind in self.totals.items()}
        return _conform(
            runs, {"run": pa.int64(), "seed": pa.int64(), **totals, "error": pa.string()}
        )

    def label(self, runs: pa.Table) -> pa.Table:
        """Known runs with every column of the folder, named as the latest sweep names them."""
        environments, agents, _ = self.locate(runs)
        table = self.results(runs)
        for position, (name, (of_agent, cells)) in enumerate(self._labels.items(), 2):
            table = table.add_column(
                position, name, cells.take(agents if of_agent else environments)
            )
        return table

    def conform_curves(self, curves: pa.Table, measures: Iterable[str] | None = None) -> pa.Table:
        types = dict.fromkeys(self.measures if measures is None else measures, pa.float64())
        return _conform(curves, {"run": pa.int64(), "t": pa.int64(), **types})

    def runs_table(self, batch: "Batch") -> pa.Table:
        totals = {name: _with_nulls(values) for name, values in batch.totals.items()}
        errors = pa.array(batch.errors, pa.string())
        return self.results(
            pa.table({"run": batch.runs, "seed": batch.seeds, **totals, "error": errors})
        )

    def curves_table(self, batch: "Batch") -> pa.Table:
        if any(error is not None for error in batch.errors):
            batch = batch.select(np.flatnonzero([error is None for error in batch.errors]))
        columns = {
            "run": np.repeat(batch.runs, len(batch.points)),
            "t": np.tile(batch.points, len(batch.runs)),
            **{name: _with_nulls(values.ravel()) for name, values in batch.curves.items()},
        }
        return self.conform_curves(pa.table(columns))

    def _pairs(self, record: Record) -> Integers:
        environments = [self.environments.positions[entry.key] for entry in record.environments]
        agents = [self.agents.positions[entry.key] for entry in record.agents]
        return np.ravel(np.add.outer(np.array(environments) * len(self.agents.keys), agents))

    def _label_columns(self) -> dict[str, tuple[bool, pa.Array]]:
        """Each column's cells by roster position, and whether that roster is the agents'."""
        agents, environments = self.agents, self.environments
        labels = {
            "agent": (True, pa.array(agents.names)),
            "environment": (False, pa.array(environments.names)),
            "agent_kind": (True, pa.array([entry.kind for entry in agents.entries])),
            "env_kind": (False, pa.array([entry.kind for entry in environments.entries])),
        }
        of_environments = merge_types([record.environment_columns for record in self.records])
        taken = {*_FIXED, *self.totals, *(f"env_{name}" for name in of_environments)}
        for name, kind in merge_types([record.agent_columns for record in self.records]).items():
            labels[f"agent_{name}" if name in taken else name] = True, agents.column(name, kind)
        for name, kind in of_environments.items():
            labels[f"env_{name}"] = False, environments.column(name, kind)
        return labels


def _with_nulls(values: Any) -> pa.Array:
    return pa.array(values, from_pandas=True)


def _conform(table: pa.Table, types: dict[str, pa.DataType]) -> pa.Table:
    present = set(table.column_names)
    return pa.table(
        {
            name: table[name].cast(kind, safe=False)
            if name in present
            else pa.nulls(len(table), kind)
            for name, kind in types.items()
        }
    )
