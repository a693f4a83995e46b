"""An ``[[agent]]`` or ``[[environment]]`` block, and the settings that it expands into."""

import itertools
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic

from ..errors import InputError, blaming, suggestion
from ..registry import S, resolve
from ..settings import Agent, Environment
from ..settings.declared import BLOCK_KEYS, Declared, create, parameters_of
from ..settings.parameters import Count, Parameter
from ..user_code.adopted import adopt
from .axes import Range, read_axis, sobol
from .spec import OPTIONS, Spec, block_name

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_SAMPLES = Parameter("samples", Count, None)


@dataclass(frozen=True)
class Block(Generic[S]):
    name: str
    place: str  # what messages call it
    cls: type[Declared]
    axes: dict[str, list[Any] | Range]
    samples: int | None = None
    ready: Declared | None = None  # settings that were given as an object
    only_in: tuple[str, ...] = ()  # the environments that an agent meets; by default all

    @property
    def size(self) -> int:
        """How many settings it has, found without making them."""
        gridded = (axis for key, axis in self.axes.items() if key not in self._sampled)
        return math.prod(map(len, gridded)) * (self.samples or 1)

    @property
    def spacings(self) -> list[tuple[str, bool]]:
        """Each parameter that is a range, and whether that is logarithmic."""
        return [(key, axis.log) for key, axis in self.axes.items() if isinstance(axis, Range)]

    def expand(self) -> Iterator[S]:
        with blaming(self.place):
            yield from map(adopt, self._given() if self.ready is None else [self.ready])

    def _given(self) -> Iterator[Declared]:
        sampled = self._sampled
        grid = {
            key: axis.grid() if isinstance(axis, Range) else axis
            for key, axis in self.axes.items()
            if key not in sampled
        }
        points = sobol(list(sampled.values()), self.samples) if self.samples else [()]
        for *values, point in itertools.product(*grid.values(), points):
            yield create(self.cls, dict(zip([*grid, *sampled], [*values, *point], strict=True)))

    @property
    def _sampled(self) -> dict[str, Range]:
        """Sorted, so that the order of the file's lines does not change the sample."""
        axes = ((key, self.axes[key]) for key in sorted(self.axes) if self.samples)
        return {key: axis for key, axis in axes if isinstance(axis, Range)}


Blocks = tuple[list[Block[Environment]], list[Block[Agent]]]


def read_blocks(spec: Spec, tuned: bool = False) -> Blocks:
    """The ranges of agents that are ``tuned`` need no points."""
    environments = [
        _read_block(table, Environment, f"environment {number}", {}, spec.folder)
        for number, table in enumerate(spec.environments, 1)
    ]
    agents = [
        _read_block(table, Agent, f"agent {number}", spec.defaults, spec.folder)
        for number, table in enumerate(spec.agents, 1)
    ]
    gridded: list[Block[Any]] = [*environments, *([] if tuned else agents)]
    for block in gridded:
        _require_points(block)
    known = {
        key: None for block in agents if block.ready is None for key in parameters_of(block.cls)
    }
    for key in spec.defaults:
        if key not in known:
            raise InputError(f"defaults: no agent here has {key!r}; {_hint(key, known)}")
    return environments, agents


def _read_block(
    table: dict[str, Any], role: type[S], place: str, defaults: Mapping[str, Any], folder: Path
) -> Block[S]:
    name = block_name(table)
    place = f"{place} ({name})" if name else place
    with blaming(place):
        if "kind" not in table:
            raise InputError("it needs a kind; `fastrl list` shows them")
        kind = table["kind"]
        cls = resolve(type(kind) if isinstance(kind, Declared) else kind, role, folder)
        if not (isinstance(name, str) and name.strip() and not _CONTROL.search(name)):
            raise InputError(f"name: must be one line of text, not {name!r}")
        only_in = _read_only_in(table["only_in"], role) if "only_in" in table else ()
        if isinstance(kind, Declared):
            if extra := table.keys() - {"kind", "name", "only_in"}:
                raise InputError(f"{min(extra)}: a settings object cannot be changed")
            return Block(name, place, cls, {}, ready=kind, only_in=only_in)
        parameters = parameters_of(cls)
        axes = {}
        for key, given in table.items():
            if key in BLOCK_KEYS:
                continue
            if key not in parameters:
                hint = _hint(key, dict.fromkeys([*parameters, *BLOCK_KEYS]))
                raise InputError(f"{cls.kind} has no {key!r}; {hint}")
            axes[key] = read_axis(parameters[key], given, folder)
        with blaming("defaults"):
            for key, given in defaults.items():
                if key in parameters and key not in axes:
                    axes[key] = read_axis(parameters[key], given, folder)
        samples = _read_samples(table.get("samples"), axes)
        return Block(name, place, cls, axes, samples, only_in=only_in)


def _read_only_in(given: Any, role: type[S]) -> tuple[str, ...]:
    if role is not Agent:
        raise InputError("only_in belongs in an agent's block")
    names = tuple(given) if isinstance(given, list | tuple) else (given,)
    if not names or not all(isinstance(name, str) for name in names):
        raise InputError(f"only_in: must be a list of environments' names, not {given!r}")
    return names


def _read_samples(given: Any, axes: dict[str, list[Any] | Range]) -> int | None:
    if given is None:
        return None
    if not any(isinstance(axis, Range) for axis in axes.values()):
        raise InputError("samples: there is no range to sample, such as { low = 0.1, high = 1 }")
    return int(_SAMPLES.check(given))


def _require_points(block: Block[Any]) -> None:
    for key, axis in block.axes.items():
        if isinstance(axis, Range) and not (axis.points or block.samples):
            raise InputError(
                f"{block.place}: {key}: a range needs points, unless its block has samples"
                " or is an agent that `fastrl tune` searches"
            )


def _hint(key: str, known: Mapping[str, None]) -> str:
    if key in OPTIONS:
        return "it belongs at the top of the file, above the first [block]"
    return suggestion(key, known)
