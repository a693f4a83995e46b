"""Keep every write to an array when a closure or a comprehension is inlined.

Numba then drops writes to arrays that it takes for dead, such as a view that a method returned.
"""

from typing import Any

from numba.core import inline_closurecall, ir_utils

from ..fingerprint import is_own
from .editing import statements


def keep_writes() -> None:
    inline_closurecall.dead_code_elimination = _eliminate


def _eliminate(function: Any) -> None:
    if is_own(function.func_id.func):
        names = {v.name for statement in statements(function) for v in statement.list_vars()}
        ir_utils.dead_code_elimination(function, alias_map={}, arg_aliases=names)
    else:
        ir_utils.dead_code_elimination(function)
