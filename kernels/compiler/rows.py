"""A state flattened to one row of memory, and copies of that row."""

import functools
import math
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .state import Alias, ArrayPlan, Fixed, Natural, Size, State

CACHE_LINE = 64


class ArrayForm(NamedTuple):
    """An array's place holds its address, then its sizes."""

    dtype: np.dtype[Any]
    fixed_shape: tuple[int | None, ...]
    is_shared: bool
    has_other_names: bool
    used: tuple[Any, ...] | None = None  # as in its plan; only a pack's layout has these two
    padding: float = 0.0


class Constant(NamedTuple):
    value: int | str


@dataclass(frozen=True, eq=False)
class Layout:
    """All that compiled code needs to know of a state: each attribute's form and 8-byte slot."""

    cls: type[State]
    fields: tuple[tuple[str, Any, int], ...]


# Equal layouts are one object, so that they are quick to compare and to look up.
layout_of: Callable[..., Layout] = functools.cache(Layout)
SCALARS: dict[type, str] = {
    float: "d",
    int: "q",
    Natural: "q",
    Size: "q",
    bool: "q",
    np.uint64: "Q",
}


class Template:
    """A state flattened to a header of scalars, followed by its arrays."""

    def __init__(self, state: State) -> None:
        self.scalars: list[tuple[str, int, str]] = []  # name, slot, format
        self.arrays: list[tuple[str, int, ArrayPlan, int]] = []  # name, slot, array, offset
        self.contents: dict[int, ArrayPlan] = {}  # what each part of the row starts as, by offset
        self.plans: dict[int, ArrayPlan] = {}  # of every array, by slot
        self._words: list[Any] = []
        self._formats: list[str] = []
        self._names: dict[int, str] = {}
        self._placed: dict[int, tuple[Layout, int]] = {}  # each state so far, with its first slot
        self.layout = self._flatten(state, "")
        self.nbytes = _round_up(8 * len(self._words) + 1)
        wholes: dict[int, int] = {}  # the offsets of arrays that have several names
        for slot, array in self.plans.items():
            if array.is_shared:
                self._words[slot] = array.content.ctypes.data
                continue
            if array.within is None:
                offset = self._allot(array)
            else:
                whole, start = array.within
                wholes[id(whole)] = wholes.get(id(whole)) or self._allot(whole)
                offset = wholes[id(whole)] + start
            self._words[slot] = offset
            self.arrays.append((self._names[slot], slot, array, offset))
        self.header = struct.pack("".join(self._formats), *self._words)

    def _allot(self, array: ArrayPlan) -> int:
        offset = self.nbytes
        if type(array.content) is not int or array.content:
            self.contents[offset] = array
        self.nbytes += _round_up(math.prod(array.shape) * array.dtype.itemsize)
        return offset

    def _flatten(self, state: State, prefix: str) -> Layout:
        words, formats, fields = self._words, self._formats, []
        first = len(words)
        for name, value in vars(state).items():
            slot = len(words)
            form: Any = type(value)
            if form in SCALARS:
                self.scalars.append((prefix + name, slot, SCALARS[form]))
                words.append(value)
                formats.append(SCALARS[form])
            elif form is ArrayPlan or form is np.ndarray:
                array = value if form is ArrayPlan else ArrayPlan(value.shape, value.dtype, value)
                self.plans[slot], self._names[slot] = array, prefix + name
                words += (0, *array.shape)
                formats.append("q" * (1 + len(array.shape)))
                sizes = tuple([size if type(size) is Fixed else None for size in array.shape])
                form = ArrayForm(array.dtype, sizes, array.is_shared, array.within is not None)
            elif form is Fixed or form is str:
                form = Constant(value)
            elif form is Alias:
                layout, start = self._placed[id(value.state)]
                [(form, slot)] = [(f, start + s) for n, f, s in layout.fields if n == value.name]
            elif id(value) in self._placed:
                form, slot = self._placed[id(value)]
            else:
                form = self._flatten(value, f"{prefix}{name}.")
            fields.append((name, form, slot - first))
        layout = layout_of(type(state), tuple(fields))
        self._placed[id(state)] = layout, first
        return layout


class Rows:
    """``count`` copies of a state, one to a row."""

    def __init__(self, template: Template, count: int) -> None:
        self.template = template
        unaligned = np.zeros(count * template.nbytes + CACHE_LINE, np.uint8)
        start = unaligned.ctypes.data
        skip = -start % CACHE_LINE
        self.memory = unaligned[skip : skip + count * template.nbytes].reshape(count, -1)
        self.addresses = start + skip + template.nbytes * np.arange(count)
        self.memory[:, : len(template.header)] = np.frombuffer(template.header, np.uint8)
        slots = [slot for _, slot, _, _ in template.arrays]
        self.memory.view(np.int64)[:, slots] += self.addresses[:, None]
        for offset, array in template.contents.items():
            self.view(offset, array.shape, array.dtype)[:] = array.content

    def attributes(self) -> Iterator[tuple[str, NDArray[Any]]]:
        """Each attribute by its dotted name, as a view with a value for each row.

        What a new state would make again is left out: scratch, shortcuts and sizes.
        """
        for name, slot, code in self.template.scalars:
            if _is_kept(self.template.layout, name):
                yield name, self.view(8 * slot, (), np.dtype(code))
        for name, _, array, offset in self.template.arrays:
            if not array.is_scratch and _is_kept(self.template.layout, name):
                yield name, self.view(offset, array.shape, array.dtype)

    def view(self, offset: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
        columns = self.memory[:, offset : offset + math.prod(shape) * dtype.itemsize]
        return columns.view(dtype).reshape(len(self.memory), *shape)


def _is_kept(form: Any, dotted_name: str) -> bool:
    for name in dotted_name.split("."):
        if form.cls._is_scratch:
            return False
        form = next(inner for each, inner, _ in form.fields if each == name)
    return form is not Size


def _round_up(nbytes: int) -> int:
    return nbytes + -nbytes % CACHE_LINE
