"""A sweep's manifest: the description of it that is stored beside its runs."""

import functools
import platform
import sys
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from ..errors import InputError
from ..planning.spec import Band, Unit
from ..registry import S, built_in
from ..settings import Settings
from ..user_code.references import is_reference

if TYPE_CHECKING:
    from ..planning.names import Named
    from ..planning.plan import Plan

TypeName = Literal["bool", "int", "float", "str"]


@dataclass(frozen=True, slots=True)
class StoredSetting:
    """One agent's or environment's settings."""

    name: str
    block: str
    kind: str
    key: int
    identity: str
    columns: dict[str, bool | int | float | str]
    values: dict[str, Any] | None  # None if they hold code or a table
    length: int | None = None  # an environment's horizon


@dataclass(frozen=True)
class Manifest:
    name: str
    text: str
    versions: dict[str, str]
    notes: list[str]
    band: Band
    unit: Unit
    record_every: int | None
    seeds: int | list[int]
    measures: list[str]
    totals: dict[str, TypeName]
    agent_columns: dict[str, TypeName]
    environment_columns: dict[str, TypeName]
    environments: list[StoredSetting]
    agents: list[StoredSetting]


def describe(plan: "Plan") -> Manifest:
    spec = plan.spec
    groups = [group for stage in plan.stages for group in stage.groups]
    totals = [{name: kind.__name__ for name, kind in group.totals.items()} for group in groups]
    return Manifest(
        name=spec.name,
        text=spec.text,
        versions=versions(),
        notes=plan.notes,
        band=spec.band,
        unit=spec.unit,
        record_every=spec.record_every,
        seeds=len(spec.seeds) if isinstance(spec.seeds, range) else spec.seeds,
        measures=list(dict.fromkeys(name for group in groups for name in group.measures)),
        totals=merge_types(totals),
        agent_columns=_column_types([agent.settings for agent in plan.agents]),
        environment_columns=_column_types([stage.environment.settings for stage in plan.stages]),
        environments=[_stored(s.environment, s.key, s.horizon.length) for s in plan.stages],
        agents=[_stored(*pair) for pair in zip(plan.agents, plan.agent_keys.tolist(), strict=True)],
    )


def merge_types(tables: list[dict[str, Any]]) -> dict[str, TypeName]:
    """One type per column: float where numbers differ in type, and otherwise text."""
    merged: dict[str, TypeName] = {}
    for table in tables:
        for name, kind in table.items():
            if merged.setdefault(name, kind) != kind:
                merged[name] = "str" if "str" in (kind, merged[name]) else "float"
    return merged


def revive(setting: StoredSetting, role: type[S]) -> S:
    """Make stored settings again, without importing anything that the folder names."""
    cls = built_in(role).get(setting.kind)
    values = setting.values or {}
    names_code = any(map(is_reference, values.values()))
    if cls is None or setting.values is None or names_code:
        raise InputError(
            f"{setting.name} holds your own code or table, which stored results never load;"
            " use the results that fastrl.sweep returns for the same sweep and folder"
        )
    return cls.create({key: _from_json(value) for key, value in values.items()})


@functools.cache
def versions() -> dict[str, str]:
    libraries = {name: sys.modules.get(name) for name in ("numpy", "numba", "llvmlite")}
    return {
        "fastrl": metadata.version("fastrl"),
        "python": platform.python_version(),
        **{name: module.__version__ for name, module in libraries.items() if module},
        "system": f"{platform.system()} {platform.machine()}",
    }


def _column_types(settings: list[Any]) -> dict[str, TypeName]:
    classes: dict[type[Settings], None] = dict.fromkeys(map(type, settings))
    parameters = [parameter for cls in classes for parameter in cls.parameters().values()]
    return merge_types([{n: kind.__name__ for n, kind in p.columns.items()} for p in parameters])


def _stored(named: "Named[Any]", key: int, length: int | None = None) -> StoredSetting:
    settings = named.settings
    try:
        given = settings.values().items()
        values = {name: _to_json(value) for name, value in given if value is not None}
    except TypeError:
        values = None
    columns = settings.columns()
    return StoredSetting(
        named.name, named.block, settings.kind, key, named.identity, columns, values, length
    )


def _to_json(value: Any) -> Any:
    if value is None or isinstance(value, int | float | str):
        return value
    if isinstance(value, tuple | list):
        return [_to_json(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _to_json(item) for key, item in value.items()}
    if isinstance(value, Path):
        return {"$file": str(value)}
    raise TypeError("JSON cannot hold it")


def _from_json(value: Any) -> Any:
    return Path(value["$file"]) if isinstance(value, dict) and "$file" in value else value
