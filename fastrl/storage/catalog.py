"""The names and columns of all the sweeps in a folder, so that a call need not read each one."""

import functools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress

from ..settings.measures import Measure
from .manifest import Manifest, StoredSetting, TypeName, merge_types


@dataclass(frozen=True)
class Mentions:
    """Each time that a sweep named an agent, or an environment, in order."""

    sweeps: list[int] = field(default_factory=list)
    keys: list[int] = field(default_factory=list)
    names: list[str] = field(default_factory=list)

    def extended(self, sweeps: Mapping[int, Sequence[StoredSetting]]) -> "Mentions":
        return Mentions(
            self.sweeps + [number for number, settings in sweeps.items() for _ in settings],
            self.keys + [setting.key for settings in sweeps.values() for setting in settings],
            self.names + [setting.name for settings in sweeps.values() for setting in settings],
        )

    @functools.cached_property
    def labels(self) -> dict[int, str]:
        """Each setting's last name, with its sweep's number if a later sweep took the name."""
        labels: dict[int, str] = {}
        taken: dict[str, int] = {}  # by which sweep, whose own settings may share a name
        for sweep, key, name in zip(
            self.sweeps[::-1], self.keys[::-1], self.names[::-1], strict=True
        ):
            if key not in labels:
                while taken.setdefault(name, sweep) != sweep:
                    name = f"{name} (sweep {sweep})"
                labels[key] = name
        return labels

    def sweeps_with(self, keys: Collection[int]) -> set[int]:
        return set(compress(self.sweeps, map(keys.__contains__, self.keys)))

    def histories(self, keys: Collection[int]) -> dict[int, tuple[int, ...]]:
        """The sweeps that had each of these settings, in order."""
        sweeps: dict[int, tuple[int, ...]] = dict.fromkeys(keys, ())
        mentions = zip(self.keys, self.sweeps, strict=True)
        for key, sweep in compress(mentions, map(sweeps.__contains__, self.keys)):
            sweeps[key] += (sweep,)
        return sweeps

    def relabelled_since(self, earlier: "Mentions") -> set[int]:
        labels = self.labels
        return self.sweeps_with({key for key, old in earlier.labels.items() if labels[key] != old})


@dataclass(frozen=True)
class Columns:
    """What the tables hold besides ids and names."""

    totals: dict[str, Measure] = field(default_factory=dict)
    curves: dict[str, Measure] = field(default_factory=dict)
    environments: dict[str, TypeName] = field(default_factory=dict)
    agents: dict[str, TypeName] = field(default_factory=dict)

    def extended(self, manifests: Collection[Manifest]) -> "Columns":
        return Columns(
            self.totals | {total.name: total for m in manifests for total in m.totals},
            self.curves | {curve.name: curve for m in manifests for curve in m.curves},
            merge_types([self.environments, *(m.environment_columns for m in manifests)]),
            merge_types([self.agents, *(m.agent_columns for m in manifests)]),
        )


@dataclass(frozen=True)
class Catalog:
    sweeps: list[int] = field(default_factory=list)
    environments: Mentions = field(default_factory=Mentions)
    agents: Mentions = field(default_factory=Mentions)
    columns: Columns = field(default_factory=Columns)

    def extended(self, manifests: Mapping[int, Manifest]) -> "Catalog":
        return Catalog(
            [*self.sweeps, *manifests],
            self.environments.extended({n: m.environments for n, m in manifests.items()}),
            self.agents.extended({n: m.agents for n, m in manifests.items()}),
            self.columns.extended(manifests.values()),
        )

    def changed_since(self, earlier: "Catalog") -> set[int]:
        """The sweeps whose stored rows now need other names or columns."""
        if self.columns != earlier.columns:
            return set(self.sweeps)
        environments = self.environments.relabelled_since(earlier.environments)
        return environments | self.agents.relabelled_since(earlier.agents)
