"""Where a typed function's values come from, and where they go."""

import functools
import math
import operator
from collections.abc import Iterator
from typing import Any

import numpy as np
from numba import types
from numba.core import analysis, ir

from ..state_type import StateType
from .editing import constant, definitions, op_of, read_in, statements, variables_in

FRESH, ARGUMENT, GLOBAL = "a new array", "an argument", "a global"
# The engine calls these with Python's numbers, and with arrays of their own.
ENTRIES = {"select", "update", "step", "reinforcement", "shares", "values", "probabilities"}

_PLAIN = types.Number, types.Boolean, types.NoneType
_PYTHON_RESULTS = len, int, float, bool, round, range
_VIEWING = {"reshape", "ravel", "transpose", "view", "swapaxes", "moveaxis", "squeeze", "flip"}
_VIEWING |= {"asarray", "ascontiguousarray", "atleast_1d", "atleast_2d", "expand_dims", "flipud"}
_VIEWING |= {"fliplr", "broadcast_to", "split", "array_split", "enumerate", "zip"}
_VIEWING |= {"atleast_3d", "rot90", "hsplit", "vsplit", "dsplit", "real", "trim_zeros"}


class Flow:
    def __init__(self, function: Any, typemap: Any) -> None:
        self.function, self.types = function, typemap
        self.defined = definitions(function)
        self._is_entry = function.func_id.func_name in ENTRIES

    def callee(self, call: Any) -> Any:
        """The function behind a call, or the name of a method that is not a state's."""
        kind = self.types[call.func.name]
        if not isinstance(kind, types.BoundFunction):
            return getattr(kind, "typing_key", None)
        [name] = {found.attr for found in self._sources(call.func)}
        return getattr(kind.this.layout.cls, name) if isinstance(kind.this, StateType) else name

    def is_python_number(self, variable: Any, seen: frozenset[str] = frozenset()) -> bool:
        """Whether it is sure to be Python's own number, which raises where NumPy's gives inf."""
        if variable.name in seen:
            return True

        def are_python(*variables: Any) -> bool:
            return all(self.is_python_number(v, seen | {variable.name}) for v in variables)

        def is_python(value: Any) -> bool:
            op = op_of(value)
            if isinstance(value, ir.Arg):
                return self._is_entry and not isinstance(self.types[variable.name], types.Array)
            if isinstance(value, ir.Const | ir.Global | ir.FreeVar):
                return type(value.value) in (bool, int, float)
            if op == "getattr":
                is_array = isinstance(self.types[variable.name], types.Array)
                return not is_array and not isinstance(constant(self.defined, variable), np.generic)
            if op == "call":
                callee = self.callee(value)
                if any(callee is function for function in (min, max, abs)):
                    return are_python(*value.args)
                is_math = getattr(math, getattr(callee, "__name__", ""), None) is callee
                return is_math or any(callee is function for function in _PYTHON_RESULTS)
            return are_python(*([value] if op is None else value.list_vars()))

        return all(map(is_python, self.defined[variable.name]))

    def origins(self, variable: Any, seen: frozenset[str] = frozenset()) -> set[str]:
        """The arrays that it may be a view of: attributes by name, or one of the three kinds."""
        if variable.name in seen or isinstance(self.types[variable.name], (*_PLAIN, StateType)):
            return set()
        found = set()
        for value in self.defined[variable.name]:
            op = op_of(value)
            further: list[Any] = []
            if isinstance(value, ir.Arg):
                found.add(FRESH if self._is_entry else ARGUMENT)
            elif isinstance(value, ir.Global | ir.FreeVar):
                found |= {GLOBAL} if isinstance(value.value, np.ndarray) else set()
            elif op == "getattr" and isinstance(self.types[value.value.name], StateType):
                is_array = isinstance(self.types[variable.name], types.Array)
                found |= {value.attr} if is_array else set()
            elif op == "getattr" and isinstance(constant(self.defined, variable), np.ndarray):
                found.add(GLOBAL)
            elif op == "getattr" and value.attr in ("shape", "strides"):
                pass
            elif op == "call" and (given := getattr(self.callee(value), "returned", None)):
                found |= given - {ARGUMENT}
                further = value.list_vars() if ARGUMENT in given else []
            elif self.is_new(value):
                found.add(FRESH)
            else:
                further = self.carried(value)
            found = found.union(*(self.origins(v, seen | {variable.name}) for v in further))
        return found

    def is_new(self, value: Any) -> bool:
        """Whether an expression that gives an array makes a new one."""
        op = op_of(value)
        if op == "call":
            callee = self.callee(value)
            return getattr(callee, "__name__", callee) not in _VIEWING and not self._out(value)
        if op in ("getitem", "static_getitem"):
            given = value.index if op == "getitem" else value.index_var
            index = given and self.types[given.name]
            parts = index if isinstance(index, types.BaseTuple) else [index]
            return any(isinstance(part, types.Array) for part in parts)
        return op in ("binop", "unary")

    def carried(self, value: Any) -> list[Any]:
        """The variables whose memory an expression's result may share."""
        if op_of(value) == "inplace_binop":
            return [value.lhs]
        return variables_in(value)

    def stays_in_step(self, assignment: Any) -> bool:
        """Whether a new array is done with before the function ends or makes it again."""
        names = self.aliases(assignment.target)
        is_repeated = any(assignment in self.function.blocks[label].body for label in self._looped)
        if is_repeated and any(len(self.defined[name]) > 1 for name in names):
            return False
        for statement in statements(self.function):
            read = read_in(statement)
            if names & {variable.name for variable in read}:
                kinds = [self.types[variable.name] for variable in statement.list_vars()]
                if isinstance(statement, ir.Return) or any(map(_may_keep, kinds)):
                    return False
        return True

    def aliases(self, variable: Any) -> set[str]:
        """The variable, and all that may come to share its memory."""
        names, count = {variable.name}, 0
        while count < len(names):
            count = len(names)
            names |= {
                name
                for name, values in self.defined.items()
                for value in values
                if not isinstance(self.types[name], _PLAIN)
                and not self._is_elementwise(value)
                and names & {source.name for source in self.carried(value)}
            }
        return names

    def live_after(self) -> Iterator[tuple[Any, set[str]]]:
        """Each statement, with the variables that are read later."""
        blocks = self.function.blocks
        uses = analysis.compute_use_defs(blocks)
        live_in = analysis.compute_live_map(self.graph, blocks, uses.usemap, uses.defmap)
        for label, block in blocks.items():
            live = set().union(*(live_in[after] for after, _ in self.graph.successors(label)))
            for statement in reversed(block.body):
                if isinstance(statement, ir.Assign):
                    live = live - {statement.target.name}
                yield statement, live
                live = live | {variable.name for variable in read_in(statement)}

    @functools.cached_property
    def graph(self) -> Any:
        return analysis.compute_cfg_from_blocks(self.function.blocks)

    @functools.cached_property
    def _looped(self) -> set[int]:
        return {label for loop in self.graph.loops().values() for label in loop.body}

    def _sources(self, variable: Any) -> Iterator[Any]:
        for value in self.defined[variable.name]:
            yield from self._sources(value) if isinstance(value, ir.Var) else [value]

    def _is_elementwise(self, value: Any) -> bool:
        if op_of(value) == "call":
            return isinstance(self.callee(value), np.ufunc) and not self._out(value)
        return op_of(value) in ("binop", "unary") and value.fn is not operator.contains

    def _out(self, call: Any) -> bool:
        callee = self.callee(call)
        return isinstance(callee, np.ufunc) and len(call.args) > callee.nin


def _may_keep(kind: Any) -> bool:
    """Whether a value of this type could hold on to an array that it meets."""
    kind = kind.this if isinstance(kind, types.BoundFunction) else kind
    return bool(kind.mutable) and not isinstance(kind, types.Array | types.IteratorType)
