"""The type that Numba gives a state, and each of its attributes."""

from typing import Any

import numpy as np
from numba import from_dtype, typeof, types

from .fingerprint import fingerprint
from .rows import ArrayForm, Constant, Layout
from .state import Natural, Size

SCALARS = {
    float: types.float64,
    int: types.int64,
    Natural: types.int64,
    Size: types.int64,
    bool: types.boolean,
    np.uint64: types.uint64,
}


class StateType(types.Type):  # type: ignore[misc]
    def __init__(self, layout: Layout, parts: dict[str, "StateType"]) -> None:
        self.layout = layout
        self.fields = {name: (form, slot) for name, form, slot in layout.fields}
        self.parts = parts
        super().__init__(f"{layout.cls.__name__}_{fingerprint(layout)[:12]}")

    def type_of(self, name: str) -> Any:
        form = self.fields[name][0]
        if isinstance(form, ArrayForm):
            return types.Array(from_dtype(form.dtype), len(form.fixed_shape), "C", form.is_shared)
        if isinstance(form, Constant):
            return typeof(form.value) if isinstance(form.value, str) else types.int64
        return self.parts[name] if isinstance(form, Layout) else SCALARS[form]
