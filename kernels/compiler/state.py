"""A run's state: written as an ordinary class, kept as one flat row of memory.

``__init__`` runs in Python and sets numbers, arrays and other states as attributes. Every other
method is compiled when a kernel first calls it, and sees ``self`` as the address of the row. So
the class picks each method at compile time, and nothing is boxed or reference-counted.
"""

import functools
import math
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

T = TypeVar("T", bound=int)

CACHE_LINE = 64


class State:
    measures: ClassVar[tuple[str, ...]] = ()  # attributes to record like the built-in measures
    checks_bounds: ClassVar[bool] = False


class Fixed(int):
    """A compile-time constant."""


class Natural(int):
    """Never negative, which spares an index the test for counting from the end."""


class ArrayPlan(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    content: Any
    is_shared: bool = False
    is_scratch: bool = False


def fixed(value: T) -> T:
    """Compile ``value`` into the kernel, so that loops over it unroll and tests of it vanish."""
    return cast(T, Fixed(value))


def natural(value: int = 0) -> int:
    return Natural(value)


def filled(
    shape: int | tuple[int, ...], content: Any = 0, dtype: DTypeLike = float
) -> NDArray[Any]:
    """Each run's own array. Sizes may be ``fixed``, and zeros take no memory until written."""
    shape = shape if isinstance(shape, tuple) else (shape,)
    return cast("NDArray[Any]", ArrayPlan(shape, np.dtype(dtype), content))


def scratch(array: NDArray[Any]) -> NDArray[Any]:
    """Mark a `filled` array as one that carries nothing from step to step, so it is not saved."""
    return cast("NDArray[Any]", cast(ArrayPlan, array)._replace(is_scratch=True))


def shared(array: NDArray[Any], columns: int | None = None) -> NDArray[Any]:
    """One array that all runs read. ``columns`` may give its last size as ``fixed``."""
    shape = array.shape if columns is None else (*array.shape[:-1], columns)
    return cast("NDArray[Any]", ArrayPlan(shape, array.dtype, np.ascontiguousarray(array), True))


class ArrayForm(NamedTuple):
    """An array's place holds its address, then its sizes."""

    dtype: np.dtype[Any]
    fixed_shape: tuple[int | None, ...]
    is_shared: bool


class Constant(NamedTuple):
    value: int | str


@dataclass(frozen=True, eq=False)
class Layout:
    """All that compiled code needs to know of a state: each attribute's form and 8-byte slot."""

    cls: type[State]
    fields: tuple[tuple[str, Any, int], ...]


# Equal layouts are one object, so that they are quick to compare and to look up.
_layout: Callable[..., Layout] = functools.cache(Layout)
SCALARS: dict[type, str] = {float: "d", int: "q", Natural: "q", bool: "q", np.uint64: "Q"}


class Template:
    """A state flattened to a header of scalars, followed by its arrays."""

    def __init__(self, state: State) -> None:
        self.scalars: list[tuple[str, int, str]] = []  # name, slot, format
        self.arrays: list[tuple[str, int, ArrayPlan, int]] = []  # name, slot, array, offset
        self._words: list[Any] = []
        self._formats: list[str] = []
        self._arrays: list[tuple[str, int, ArrayPlan]] = []
        self.layout = self._flatten(state, "")
        self.nbytes = _round_up(8 * len(self._words) + 1)
        for name, slot, array in self._arrays:
            self._words[slot] = array.content.ctypes.data if array.is_shared else self.nbytes
            if not array.is_shared:
                self.arrays.append((name, slot, array, self.nbytes))
                self.nbytes += _round_up(math.prod(array.shape) * array.dtype.itemsize)
        self.header = struct.pack("".join(self._formats), *self._words)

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
                self._arrays.append((prefix + name, slot, array))
                words += (0, *array.shape)
                formats.append("q" * (1 + len(array.shape)))
                sizes = tuple([size if type(size) is Fixed else None for size in array.shape])
                form = ArrayForm(array.dtype, sizes, array.is_shared)
            elif form is Fixed or form is str:
                form = Constant(value)
            else:
                form = self._flatten(value, f"{prefix}{name}.")
            fields.append((name, form, slot - first))
        return _layout(type(state), tuple(fields))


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
        for _, _, array, offset in template.arrays:
            if type(array.content) is not int or array.content:
                self._view(offset, array.shape, array.dtype)[:] = array.content

    def attributes(self) -> Iterator[tuple[str, NDArray[Any]]]:
        """Each attribute by its dotted name, bar scratch, as a view with a value for each row."""
        for name, slot, code in self.template.scalars:
            yield name, self._view(8 * slot, (), np.dtype(code))
        for name, _, array, offset in self.template.arrays:
            if not array.is_scratch:
                yield name, self._view(offset, array.shape, array.dtype)

    def _view(self, offset: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
        columns = self.memory[:, offset : offset + math.prod(shape) * dtype.itemsize]
        return columns.view(dtype).reshape(len(self.memory), *shape)


def _round_up(nbytes: int) -> int:
    return nbytes + -nbytes % CACHE_LINE
