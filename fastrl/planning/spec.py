"""Read a sweep file, a preset or a dict, and apply overrides to it."""

import json
import os
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from .. import presets
from ..errors import BACKSLASHES, InputError, blaming, suggestion
from ..inputs.files import reading
from ..settings.declared import Declared, values_of
from ..settings.parameters import Count, Parameter
from ..text import as_text
from . import limits

SpecLike = str | os.PathLike[str] | Mapping[str, Any]
Seeds = int | Sequence[int] | np.ndarray[Any, Any]
Unit = Literal["steps", "episodes"]
Band = Literal["interval", "range"]

DEFAULT_SEEDS = 10
_UNITS: tuple[Unit, ...] = ("steps", "episodes")
_ROLES = ("environment", "agent")
OPTIONS = {name: Parameter(name, Count, None) for name in ("seeds", "record_every", *_UNITS)}
OPTIONS["band"] = Parameter("band", Band, None)


@dataclass(frozen=True)
class Spec:
    """A sweep as it was written, with its top-level keys checked."""

    name: str
    origin: str  # what messages call it
    text: str
    folder: Path  # where its relative paths start
    seeds: range | list[int]
    unit: Unit
    length: int | None
    record_every: int | None
    band: Band
    defaults: dict[str, Any]
    environments: list[dict[str, Any]]
    agents: list[dict[str, Any]]


def read_spec(given: SpecLike, seeds: Seeds | None = None, overrides: Iterable[str] = ()) -> Spec:
    if isinstance(given, Mapping):
        name, origin, folder = "sweep", "sweep", Path.cwd()
        text = json.dumps(_plain(given), indent=2, ensure_ascii=False)
    else:
        path = _find(given)
        name, origin, folder = path.stem, os.fspath(given), path.absolute().parent
        text = _read(path)
    with blaming(origin):
        document = dict(given) if isinstance(given, Mapping) else _parse(text)
        _refuse_unknown_keys(document)
        for role in _ROLES:
            document[role] = _tables(role, document.get(role))
        if not isinstance(defaults := document.get("defaults", {}), Mapping):
            raise InputError("defaults must be one table, written [defaults]")
        document["defaults"] = dict(defaults)
        for override in [overrides] if isinstance(overrides, str) else overrides:
            with blaming(f"--set {override}"):
                _override(document, override)
            text += f"\n# --set {override}"
        if seeds is not None:
            document["seeds"] = seeds
            text += f"\n# --seeds {_plain(seeds)}"
        return _checked(document, name, origin, text, folder)


def block_name(table: Mapping[str, Any]) -> Any:
    """A block's ``name``, by default its kind."""
    kind = table.get("kind")
    default = kind.rpartition(":")[2] if isinstance(kind, str) else getattr(kind, "kind", None)
    return table.get("name", default)


def unwrapped(given: Any) -> Any:
    """A pandas Series or Index as an array, and an array of no dimensions as its number."""
    if getattr(given, "ndim", None) in (0, 1):
        array = np.asarray(given)
        return array if array.ndim else array.item()
    return given


def _find(given: object) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"a sweep is a path, a preset or a dict, not {type(given).__name__}")
    path, known = Path(given).expanduser(), presets.files()
    with suppress(OSError):
        if path.is_file():
            return path
    if str(given) in known:
        return known[str(given)]
    nearby = [*known, *map(str, path.parent.glob("*.toml"))]
    raise InputError(f"there is no sweep file or preset {str(given)!r}; {suggestion(path, nearby)}")


def _read(path: Path) -> str:
    with reading(path):
        advice = "is this a sweep file?"
        limits.require(path.stat().st_size, limits.SWEEP_FILE_BYTES, f"bytes in {path}", advice)
        return path.read_text(encoding="utf-8-sig")


def _parse(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        is_escape = str(error).startswith(("Invalid hex value", "Unescaped '\\'"))
        raise InputError(f"not valid TOML: {error}" + f"; {BACKSLASHES}" * is_escape) from None


def _refuse_unknown_keys(keys: Iterable[str]) -> None:
    known = [*OPTIONS, "defaults", *_ROLES]
    for key in keys:
        if key not in known:
            raise InputError(f"a sweep has no key {key!r}; {suggestion(key, known)}")


def _tables(role: str, given: Any) -> list[dict[str, Any]]:
    """One table per block. A bare kind or settings object is the ``kind`` of a table."""
    tables: list[dict[str, Any]] = []
    for item in given if isinstance(given, list | tuple) else [] if given is None else [given]:
        if not isinstance(item, Mapping | Declared | str | type):
            raise InputError(f"each {role} must be a table, written [[{role}]], not {item!r}")
        table = dict(item) if isinstance(item, Mapping) else {"kind": item}
        kinds = table.get("kind")
        if isinstance(kinds, list | tuple) and kinds:
            tables += [table | {"kind": kind} for kind in kinds]
        else:
            tables.append(table)
    if not tables:
        raise InputError(f"there is no {role}; add a block [[{role}]] with a kind")
    return tables


def _override(document: dict[str, Any], override: str) -> None:
    path, equals, text = (part.strip() for part in override.partition("="))
    if not equals:
        raise InputError("write it as KEY=VALUE, such as steps=1000 or defaults.batch=20")
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except ValueError:
        if text.startswith(("[", "{")):
            raise InputError(
                'the value is not valid TOML; write it as [0.5, "oracle"] or'
                " {low = 0, high = 1, points = 5}, inside single quotes in a shell"
            ) from None
        value = text  # a shell strips the quotes from a word
    target, _, key = path.rpartition(".")
    if not target:
        if key not in OPTIONS:
            raise InputError(
                f"a sweep has no key {key!r}; {suggestion(key, OPTIONS)}"
                f" (a parameter is set as defaults.{key} or <block's name>.{key})"
            )
        for unit in _UNITS if key in _UNITS else ():
            document.pop(unit, None)
        document[key] = value
        return
    named: dict[str, list[dict[str, Any]]] = {}
    for table in document["environment"] + document["agent"]:
        for name in _aliases(table):
            named.setdefault(name, []).append(table)
    named = {role: document[role] for role in _ROLES} | named | {"defaults": [document["defaults"]]}
    if target not in named:
        raise InputError(f"there is no block named {target!r}; {suggestion(target, named)}")
    for table in named[target]:
        table[key] = value


def _aliases(table: Mapping[str, Any]) -> list[str]:
    """A block's name, and for an unnamed ``my_module:MyAgent`` the kind as it was written."""
    name, written = str(block_name(table)), table.get("name", table.get("kind"))
    return [name, written] if isinstance(written, str) and written != name else [name]


def _checked(document: dict[str, Any], name: str, origin: str, text: str, folder: Path) -> Spec:
    options = {
        key: parameter.check(document[key])
        for key, parameter in OPTIONS.items()
        if key != "seeds" and document.get(key) is not None
    }
    if all(unit in options for unit in _UNITS):
        raise InputError("give steps or episodes, not both")
    unit: Unit = "episodes" if "episodes" in options else "steps"
    return Spec(
        name=name,
        origin=origin,
        text=text,
        folder=folder,
        seeds=read_seeds(document.get("seeds", DEFAULT_SEEDS)),
        unit=unit,
        length=options.get(unit),
        record_every=options.get("record_every"),
        band=options.get("band", "interval"),
        defaults=document["defaults"],
        environments=document["environment"],
        agents=document["agent"],
    )


def read_seeds(given: Any) -> range | list[int]:
    given = unwrapped(given)
    if not isinstance(given, list | tuple | range | np.ndarray):
        return range(OPTIONS["seeds"].check(given))
    limits.require(len(given), limits.RUNS, "seeds", "use fewer")
    seeds: dict[int, None] = {}
    for seed in given:
        if (
            isinstance(seed, bool)
            or not isinstance(seed, int | np.integer)
            or not 0 <= seed < 2**63
        ):
            raise InputError(f"seeds: {seed!r} is not a whole number from 0 to 2^63 - 1")
        if seed in seeds:
            raise InputError(f"seeds: {seed} is listed twice")
        seeds[int(seed)] = None
    if not seeds:
        raise InputError("seeds: the list is empty")
    return list(seeds)


def _plain(value: Any) -> Any:
    """``value`` as JSON can show it."""
    if isinstance(value, Declared):
        value = {"kind": value.kind, **values_of(value)}
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items() if item is not None}
    if isinstance(value := unwrapped(value), np.ndarray) and value.size <= 1000:
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value if isinstance(value, int | float | str) else as_text(value)
