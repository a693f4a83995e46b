"""The settings of some sweeps of a folder: from a run's id to its names and parameter columns."""

import functools
import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
import pyarrow as pa

from ..kernels.array_types import Ints
from ..planning import ids
from ..planning.ids import Finder
from ..settings.parameters import word_column
from .catalog import Catalog, Mentions
from .columns import conform, spread, with_nulls
from .manifest import Manifest, StoredSetting, TypeName, find_axes
from .schema import Schema

if TYPE_CHECKING:
    from .finished import FinishedRuns

T = TypeVar("T", bound=StoredSetting)

_ARROW = {"bool": pa.bool_(), "int": pa.int64(), "float": pa.float64(), "str": pa.string()}
_PYTHON = {"bool": bool, "int": int, "float": float, "str": str}
_FIXED = ("run", "seed", "agent", "environment", "agent_kind", "env_kind", "error")


class SettingIndex(Generic[T]):
    """The agents, or the environments, of all the sweeps. Those of the latest come first."""

    def __init__(self, sweeps: list[list[T]], mentions: Mentions) -> None:
        self.settings: list[T] = []
        self.sweeps: list[int] = []  # the last that had each setting
        self.positions: dict[int, int] = {}
        for sweep, settings in reversed(list(enumerate(sweeps))):
            for setting in settings:
                if setting.key not in self.positions:
                    self.positions[setting.key] = len(self.settings)
                    self.settings.append(setting)
                    self.sweeps.append(sweep)
        self.keys = np.array(list(self.positions), dtype=np.int64)
        self._mentions = mentions

    @functools.cached_property
    def names(self) -> list[str]:
        # No name of the latest sweep is numbered, and its settings are all that most calls need.
        if self.sweeps[-1] == self.sweeps[0]:
            return [setting.name for setting in self.settings]
        return [self._mentions.labels[key] for key in self.positions]

    def group_by_history(self) -> tuple[list[frozenset[int]], Ints]:
        """The distinct sets of sweeps that had a setting, and which is each setting's."""
        groups: dict[tuple[int, ...], int] = {}
        histories = self._mentions.histories(self.positions).values()
        members = np.array([groups.setdefault(sweeps, len(groups)) for sweeps in histories])
        return list(map(frozenset, groups)), members

    def column(self, name: str, kind: TypeName) -> pa.Array:
        cells = (setting.columns.get(name) for setting in self.settings)
        return pa.array([None if c is None else _PYTHON[kind](c) for c in cells], _ARROW[kind])


class RunIndex:
    def __init__(self, sweeps: Mapping[int, Manifest], catalog: Catalog | None = None) -> None:
        """``sweeps`` are by number, the latest last. ``catalog`` may hold others besides."""
        self.numbers, self.manifests = list(sweeps), list(sweeps.values())
        self.catalog = catalog = catalog or Catalog().extended(sweeps)
        self.is_whole = len(sweeps) == len(catalog.sweeps)
        manifests, columns = self.manifests, catalog.columns
        self.latest = manifests[-1]
        self.environments = SettingIndex([m.environments for m in manifests], catalog.environments)
        self.agents = SettingIndex([manifest.agents for manifest in manifests], catalog.agents)
        self.totals, self.curves = columns.totals, columns.curves
        self._environment_types, self._agent_types = columns.environments, columns.agents

        pairs = np.unique(np.concatenate([self._pairs(manifest) for manifest in manifests]))
        self._pair_environments, self._pair_agents = np.divmod(pairs, len(self.agents.keys))
        environment_keys = self.environments.keys[self._pair_environments]
        self._settings = Finder(
            ids.setting_keys(environment_keys, self.agents.keys[self._pair_agents])
        )
        seeds = self.latest.seeds
        self._seeds = None if isinstance(seeds, int) else Finder(np.array(seeds, dtype=np.int64))
        seed_count = seeds if isinstance(seeds, int) else len(seeds)
        self.shape = len(self.latest.environments), len(self.latest.agents), seed_count
        self._quota = None if self.latest.quota is None else np.array(self.latest.quota)
        self.planned = math.prod(self.shape) if self._quota is None else int(self._quota.sum())
        self.seed_range = (0, seeds - 1) if isinstance(seeds, int) else (min(seeds), max(seeds))

    @functools.cached_property
    def schema(self) -> Schema:
        agents, environments, axes = self.agents, self.environments, self.latest.axes
        if len(self.manifests) > 1:  # A parameter may also vary from one sweep to the next.
            declared = [axis for manifest in self.manifests for axis in manifest.axes]
            axes = find_axes(environments.settings, agents.settings, declared)
        of_agents, of_environments = self._agent_columns, self._environment_columns
        return Schema(
            curves=self.curves,
            totals=self.totals,
            parameters=[*of_agents.values(), *of_environments.values()],
            environment_parameters=list(of_environments.values()),
            word_columns={
                column: columns[word_column(name)]
                for columns in (of_agents, of_environments)
                for name, column in columns.items()
                if word_column(name) in columns
            },
            axes=[
                replace(axis, parameter=columns[axis.parameter])
                for axis in axes
                for columns in [of_environments if axis.block is None else of_agents]
            ],
            environments=dict(zip(environments.names, environments.settings, strict=True)),
            agents=dict(zip(agents.names, agents.settings, strict=True)),
        )

    def locate(self, runs: pa.Table) -> tuple[Ints, Ints, Ints]:
        """Each run's environment and agent in their indexes, and its seed in the latest sweep.

        A position is -1 where there is none.
        """
        seeds = runs["seed"].to_numpy()
        pair = self._settings(ids.settings_of(runs["run"].to_numpy(), seeds))
        return (
            np.where(pair < 0, -1, self._pair_environments[pair]),
            np.where(pair < 0, -1, self._pair_agents[pair]),
            self._seeds(seeds) if self._seeds else np.where(seeds < self.shape[2], seeds, -1),
        )

    def first_sweeps(self, runs: pa.Table | None = None) -> tuple[int, ...]:
        """The sweeps that first had the settings of ``runs``, or of the latest sweep's runs.

        There are none if some run is unknown.
        """
        if runs is None:
            is_latest = (self._pair_environments < self.shape[0]) & (
                self._pair_agents < self.shape[1]
            )
            pair = np.flatnonzero(is_latest)
        else:
            pair = self._settings(ids.settings_of(runs["run"].to_numpy(), runs["seed"].to_numpy()))
        return () if (pair < 0).any() else tuple(np.unique(self._pair_sweeps[pair]).tolist())

    def in_latest(self, places: tuple[Ints, Ints, Ints]) -> Any:
        inside = [
            (place >= 0) & (place < size) for place, size in zip(places, self.shape, strict=True)
        ]
        is_inside = np.logical_and.reduce(inside)
        if self._quota is not None:
            environments, agents, seeds = (place[is_inside] for place in places)
            is_inside[is_inside.nonzero()] = seeds < self._quota[environments, agents]
        return is_inside

    def results(self, runs: pa.Table) -> pa.Table:
        """Only the ids, seeds, totals and errors, with nulls for a total that ``runs`` lacks."""
        totals = {name: _ARROW["int" if m.is_count else "float"] for name, m in self.totals.items()}
        return conform(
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
        types = dict.fromkeys(self.curves if measures is None else measures, pa.float64())
        return conform(curves, {"run": pa.int64(), "t": pa.int64(), **types})

    def runs_table(self, finished: "FinishedRuns") -> pa.Table:
        totals = {name: with_nulls(values) for name, values in finished.totals.items()}
        columns = {"run": finished.runs, "seed": finished.seeds, **totals}
        if finished.has_errors:
            columns["error"] = pa.array(finished.errors, pa.string())
        return self.results(pa.table(columns))

    def curves_table(self, finished: "FinishedRuns") -> pa.Table:
        if finished.has_errors:
            finished = finished.select(np.flatnonzero([error is None for error in finished.errors]))
        shape = len(finished.runs), len(finished.points)
        columns = {
            "run": spread(finished.runs[:, None], shape),
            "t": spread(finished.points, shape),
            **{name: with_nulls(values.ravel()) for name, values in finished.curves.items()},
        }
        return self.conform_curves(pa.table(columns))

    @functools.cached_property
    def _pair_sweeps(self) -> Ints:
        """The first sweep of the folder that had each pair of an environment and an agent."""
        of_environments, rows = self.environments.group_by_history()
        of_agents, columns = self.agents.group_by_history()
        kinds = rows[self._pair_environments] * len(of_agents) + columns[self._pair_agents]
        kinds, members = np.unique(kinds, return_inverse=True)
        places = (divmod(kind, len(of_agents)) for kind in kinds.tolist())
        return np.array([min(of_environments[e] & of_agents[a]) for e, a in places])[members]

    def _pairs(self, manifest: Manifest) -> Ints:
        environments = [
            self.environments.positions[setting.key] for setting in manifest.environments
        ]
        agents = [self.agents.positions[setting.key] for setting in manifest.agents]
        return np.ravel(np.add.outer(np.array(environments) * len(self.agents.keys), agents))

    @functools.cached_property
    def _labels(self) -> dict[str, tuple[bool, pa.Array]]:
        """Each column's cells by setting, and whether those are the agents' settings."""
        agents, environments = self.agents, self.environments
        labels = {
            "agent": (True, pa.array(agents.names)),
            "environment": (False, pa.array(environments.names)),
            "agent_kind": (True, pa.array([setting.kind for setting in agents.settings])),
            "env_kind": (False, pa.array([setting.kind for setting in environments.settings])),
        }
        for name, column in self._agent_columns.items():
            labels[column] = True, agents.column(name, self._agent_types[name])
        for name, column in self._environment_columns.items():
            labels[column] = False, environments.column(name, self._environment_types[name])
        return labels

    @property
    def _environment_columns(self) -> dict[str, str]:
        """Each parameter's column in ``runs``."""
        return {name: f"env_{name}" for name in self._environment_types}

    @property
    def _agent_columns(self) -> dict[str, str]:
        taken = {*_FIXED, *self.totals, *self._environment_columns.values()}
        return {name: f"agent_{name}" if name in taken else name for name in self._agent_types}
