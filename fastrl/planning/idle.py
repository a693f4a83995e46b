"""Settings that differ only in parameters that do nothing, as epsilon does under roulette."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Generic

from ..registry import S
from ..settings.identity import identify
from ..text import as_text
from .axes import Range
from .blocks import Block


class IdleParameters(Generic[S]):
    def __init__(self, blocks: Sequence[Block[S]]) -> None:
        self.notes: dict[str, tuple[str, ...]] = {}  # by the block's name
        self._blocks = Counter(block.name for block in blocks)
        self._settings: dict[tuple[str, type, str], S] = {}
        self._values: dict[tuple[str, str], Any] = {}

    def first_alike(self, block: Block[S], settings: S) -> S:
        """The first setting of this name that must give the same numbers, or else this one."""
        if not any(self._may_vary(block, name) for name in settings.idle):
            return settings
        values = settings.parameter_values()
        for name, cause in settings.idle.items():
            if self._values.setdefault((block.name, name), values[name]) != values[name]:
                self._note(block, f"{name} has no effect with {cause} = {as_text(values[cause])}")
        heeded = {name: value for name, value in values.items() if name not in settings.idle}
        key = block.name, type(settings.given), identify(settings.kind, heeded)
        return self._settings.setdefault(key, settings)

    def _may_vary(self, block: Block[S], name: str) -> bool:
        axis = block.axes.get(name, [])
        return self._blocks[block.name] > 1 or isinstance(axis, Range) or len(axis) > 1

    def _note(self, block: Block[S], fact: str) -> None:
        note = f"{block.name}: {fact}, so settings that differ only in it count once"
        if note not in (known := self.notes.get(block.name, ())):
            self.notes[block.name] = *known, note
