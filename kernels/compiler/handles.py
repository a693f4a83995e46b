"""A state in a row, seen from Python."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import typeof

from .entry import entry
from .rows import SCALARS, ArrayForm, Constant, Layout, Rows

# Gives what is to stand for a part: its handle, or another object.
Adapt = Callable[["Handle", Layout], Any]


class Row:
    """Hands out one handle for each state in a row."""

    def __init__(self, rows: Rows, row: int = 0, adapt: Adapt = lambda handle, _: handle) -> None:
        self._rows, self._row, self._adapt = rows, row, adapt
        self._states: dict[tuple[Layout, int], Any] = {}

    @property
    def root(self) -> Any:
        return self.state(self._rows.template.layout, 0)

    def state(self, layout: Layout, slot: int) -> Any:
        if (layout, slot) not in self._states:
            self._states[layout, slot] = self._adapt(Handle(self, layout, slot), layout)
        return self._states[layout, slot]

    def scalar(self, form: type, slot: int) -> Any:
        return self._view(8 * slot, (), np.dtype(SCALARS[form]))

    def array(self, slot: int) -> Any:
        plan = self._rows.template.plans[slot]
        if plan.is_shared:
            view = plan.content.view()
            view.flags.writeable = False
            return view
        [offset] = [offset for _, at, _, offset in self._rows.template.arrays if at == slot]
        return self._view(offset, plan.shape, plan.dtype)

    def compiled(self, function: Any, layout: Layout, slot: int) -> Callable[..., Any]:
        address = int(self._rows.addresses[self._row]) + 8 * slot
        entries: dict[tuple[object, ...], Any] = {}

        def call(*given: Any) -> Any:
            arguments = tuple(map(_plain, given))
            key = tuple(map(_form, arguments))
            if key not in entries:
                entries[key] = entry(function, layout, *map(typeof, arguments))
            return entries[key](address, arguments)

        return call

    def _view(self, offset: int, shape: tuple[int, ...], dtype: Any) -> Any:
        return self._rows.view(offset, shape, dtype)[self._row, ...]


class Handle:
    """Its attributes are those in the row. Its methods are compiled, unless they run in Python."""

    def __init__(self, row: Row, layout: Layout, first: int) -> None:
        fields = {name: (form, first + slot) for name, form, slot in layout.fields}
        cells = {name: row.scalar(*at) for name, at in fields.items() if at[0] in SCALARS}
        vars(self)["__place__"] = row, layout, first, fields, cells

    def __getattr__(self, name: str) -> Any:
        row, layout, first, fields, cells = self.__place__
        form, slot = fields.get(name, (None, None))
        if name in cells:
            return bool(cells[name]) if form is bool else cells[name].item()
        if isinstance(form, Constant):
            found: Any = form.value if isinstance(form.value, str) else int(form.value)
        elif isinstance(form, ArrayForm):
            found = row.array(slot)
        elif isinstance(form, Layout):
            found = row.state(form, slot)
        elif isinstance(found := inspect.getattr_static(layout.cls, name), property):
            return found.__get__(self)
        elif inspect.isfunction(found) and layout.cls.runs_in_python:
            found = functools.partial(found, self)
        elif inspect.isfunction(found):
            found = row.compiled(found, layout, first)
        vars(self)[name] = found
        return found

    def __setattr__(self, name: str, value: Any) -> None:
        cells = self.__place__[-1]
        (cells[name] if name in cells else getattr(self, name))[...] = value


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _form(value: Any) -> object:
    """What decides its type, found far sooner than by `typeof`."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.num
    return type(value)
