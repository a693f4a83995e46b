"""``best.toml``: the confirmation as a sweep file, which runs from any folder."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ..planning.axes import Range
from ..planning.blocks import Block
from ..planning.plan import Plan
from ..planning.spec import Spec, block_name
from ..registry import BUILT_IN
from ..settings.declared import Declared, parameters_of
from ..user_code import references
from ..user_code.credit import snapshot_of

_LARGEST_ARRAY = 10_000
_PLACEHOLDER = "<given in Python; name its file or module here>"


class BestFile:
    """Make it in the reading of users' code that made the blocks, to learn that code's names."""

    def __init__(self, spec: Spec, blocks: Sequence[Block[Any]]) -> None:
        """``blocks`` are those of the environments, and then of the agents."""
        self._references: dict[object, str] = {}
        for reference in _code_named(spec, blocks):
            code: Any = references.load(reference, spec.folder)
            for form in code, snapshot_of(code):
                self._references[form] = (spec.folder.resolve() / reference).as_posix()

    def text(self, plan: Plan, heading: str) -> str:
        import tomlkit

        spec = plan.spec
        options = {
            "seeds": len(spec.seeds) if isinstance(spec.seeds, range) else spec.seeds,
            spec.unit: spec.length,
            "record_every": spec.record_every,
            "band": None if spec.band == "interval" else spec.band,
        }
        document = self._written(options) | {
            "environment": [self._environment(block) for block in plan.environment_blocks],
            "agent": list(self._agents(plan)),
        }
        return f"# {heading}\n\n{tomlkit.dumps(document)}"

    def _environment(self, block: Block[Any]) -> dict[str, Any]:
        if block.ready is not None:
            return self._table(block.cls, block.name, _changed(block.ready))
        axes = {
            key: axis[0] if isinstance(axis, list) and len(axis) == 1 else axis
            for key, axis in block.axes.items()
        }
        return self._table(block.cls, block.name, {"samples": block.samples, **axes})

    def _agents(self, plan: Plan) -> Iterator[dict[str, Any]]:
        assert plan.quota is not None
        blocks = list(dict.fromkeys(agent.block for agent in plan.agents))
        for agent, seeds in sorted(
            zip(plan.agents, plan.quota.T, strict=True),
            key=lambda pair: (blocks.index(pair[0].block), pair[1].argmax()),
        ):
            given = agent.settings.given
            keys = (key for b in plan.agent_blocks if b.name == agent.block for key in b.axes)
            values = {key: getattr(given, key) for key in keys if key in parameters_of(type(given))}
            met = [plan.stages[stage].environment.name for stage in np.flatnonzero(seeds)]
            only_in = {"only_in": None if seeds.all() else met}
            yield self._table(type(given), agent.block, only_in | values | _changed(given))

    def _table(self, cls: type[Declared], name: str, values: dict[str, Any]) -> dict[str, Any]:
        table = {"kind": cls.kind if cls in BUILT_IN else self._written(cls)}
        named = {"name": None if name == block_name(table) else name}
        return table | dict(self._written(named | values))

    def _written(self, value: Any) -> Any:
        if isinstance(value, Range):
            kept = {key: item for key, item in asdict(value).items() if item is not False}
            value = kept | {"integer": None}
        if isinstance(value, np.ndarray) and value.size <= _LARGEST_ARRAY:
            value = value.tolist()
        if isinstance(value, Mapping):
            return {str(key): self._written(v) for key, v in value.items() if v is not None}
        if isinstance(value, list | tuple):
            return [self._written(item) for item in value]
        if isinstance(value, Path):
            return str(value.resolve())
        if callable(value):
            return self._references.get(value) or _reference_to(value)
        return value if isinstance(value, int | float | str) else _PLACEHOLDER


def _code_named(spec: Spec, blocks: Sequence[Block[Any]]) -> Iterator[str]:
    """Each ``module:name`` that stands for a class or a function."""
    for table, block in zip(spec.environments + spec.agents, blocks, strict=True):
        written = [table["kind"]]
        for key, axis in block.axes.items():
            if isinstance(axis, list) and any(map(callable, axis)):
                given = table.get(key, spec.defaults.get(key))
                written += given if isinstance(given, list | tuple) else [given]
        yield from filter(references.is_reference, written)


def _changed(given: Declared) -> dict[str, Any]:
    """The values that are not the defaults."""
    values = {}
    for key, parameter in parameters_of(type(given)).items():
        value = getattr(given, key)
        if type(value) is not type(parameter.default) or value != parameter.default:
            values[key] = value
    return values


def _reference_to(code: Any) -> str:
    """For a class that was given as an object. A script cannot be imported without running it."""
    module = sys.modules.get(getattr(code, "__module__", ""))
    file, name = getattr(module, "__file__", None), getattr(code, "__name__", "")
    if not (module and file) or module.__name__ == "__main__" or vars(module).get(name) is not code:
        return _PLACEHOLDER
    root = Path(file).parents[module.__name__.count(".") + (Path(file).stem == "__init__")]
    return f"{root.as_posix()}/{module.__name__}:{name}"
