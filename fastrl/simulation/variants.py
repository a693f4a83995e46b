"""Settings whose rows differ only in their numbers share one template, which is dear to make."""

import struct
from collections.abc import Hashable
from operator import attrgetter
from typing import Any

import numpy as np

from ..kernels.array_types import Ints
from ..kernels.compiler.rows import SCALARS, Rows, Template
from ..kernels.compiler.state import ArrayPlan, Size, State

_AGENT = "agent."  # what a run's names for its agent's attributes start with


def outline(agent: State) -> Hashable:
    """Equal for agents that fill a row alike, but for their scalars and own arrays' contents."""
    states = [agent]
    places, forms = {id(agent): 0}, list[object]()
    for state in states:  # which grows
        attributes = vars(state)
        forms += type(state), *attributes
        for value in attributes.values():
            if (form := type(value)) in SCALARS:
                forms.append(value if form is Size else form)
            elif form is ArrayPlan and value.within is None:
                forms += value.shape, value.dtype, value.is_shared and id(value.content)
            elif form is np.ndarray:
                forms += value.shape, value.dtype, form
            elif isinstance(value, State):
                forms.append(place := places.setdefault(id(value), len(states)))
                if place == len(states):
                    states.append(value)
            else:  # a constant, or another name for something, which is not looked into
                forms += form, value if isinstance(value, int | str) else object()
    return tuple(forms)


class Variants:
    """Runs in one environment, of agents with the same outline as the one in ``template``."""

    def __init__(self, template: Template, agent: State, positions: list[int]) -> None:
        self.template = template
        self._positions, self._counts = list(positions), [len(positions)]
        self._first = agent  # kept, so that no other array can take the id of one that it shares
        self._scalars = [each for each in template.scalars if each[0].startswith(_AGENT)]
        self._arrays = [each for each in template.arrays if each[0].startswith(_AGENT)]
        self._pack = struct.Struct("".join(code for *_, code in self._scalars)).pack
        self._headers: list[bytes] = []
        self._contents: list[tuple[int, slice, Any]] = []  # which array, in which rows

    @property
    def positions(self) -> Ints:
        return np.array(self._positions)

    def add(self, agent: State, positions: list[int]) -> None:
        if not self._headers:
            dotted = [each[0] for each in self._scalars] + [each[0] for each in self._arrays]
            names = (name.removeprefix(_AGENT) for name in dotted)
            self._read = attrgetter(*names, "__class__", "__class__")  # so that it gives a tuple
        values, count = self._read(agent), len(self._scalars)
        self._headers.append(self._pack(*values[:count]))
        for index, (_, _, plan, _) in enumerate(self._arrays):
            array = values[count + index]
            content = array.content if type(array) is ArrayPlan else array
            if not _is_same(content, plan.content):
                first = len(self._positions)
                self._contents.append((index, slice(first, first + len(positions)), content))
        self._positions += positions
        self._counts.append(len(positions))

    def rows(self) -> Rows:
        rows = Rows(self.template, len(self._positions))
        if self._headers:
            first, *others = self._counts
            words = np.frombuffer(b"".join(self._headers), np.uint64).reshape(len(others), -1)
            slots = [slot for _, slot, _ in self._scalars]
            rows.memory.view(np.uint64)[first:, slots] = words.repeat(others, axis=0)
        if self._contents:
            views = [rows.view(offset, plan.shape, plan.dtype) for *_, plan, offset in self._arrays]
            for index, span, content in self._contents:
                views[index][span] = content
        return rows


def _is_same(content: Any, other: Any) -> bool:
    """Bit for bit. It may say no for the same numbers in another form."""
    if content is other:
        return True
    if type(content) is type(other) is np.ndarray:
        forms_agree = content.shape == other.shape and content.dtype == other.dtype
        return bool(forms_agree and content.tobytes() == other.tobytes())
    return type(content) is type(other) and repr(content) == repr(other) and np.isscalar(content)
