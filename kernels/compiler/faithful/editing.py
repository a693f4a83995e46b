"""Small tools for reading and changing Numba's intermediate form."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from numba.core import ir, ir_utils


def statements(function: Any) -> Iterator[Any]:
    for block in function.blocks.values():
        yield from block.body


def op_of(value: Any) -> str | None:
    return value.op if isinstance(value, ir.Expr) else None


def operator_of(value: Any) -> Any:
    """The function of an operator, in place or not; None for any other expression."""
    op = op_of(value)
    if op == "inplace_binop":
        return value.immutable_fn
    return value.fn if op in ("binop", "unary") else None


def attribute_of(value: Any) -> str | None:
    return value.attr if op_of(value) == "getattr" else None


def definitions(function: Any) -> dict[str, list[Any]]:
    """Everything that is assigned to each variable."""
    found = defaultdict(list)
    for statement in statements(function):
        if isinstance(statement, ir.Assign):
            found[statement.target.name].append(statement.value)
    return found


def constant(defined: dict[str, list[Any]], variable: Any) -> Any:
    """The one constant, global or module's attribute that a variable holds; otherwise None."""
    if len(values := defined.get(variable.name, [])) != 1:
        return None
    [value] = values
    if isinstance(value, ir.Var):
        return constant(defined, value)
    if op_of(value) == "getattr":
        return getattr(constant(defined, value.value), value.attr, None)
    return value.value if isinstance(value, ir.Const | ir.Global | ir.FreeVar) else None


def read_in(statement: Any) -> list[Any]:
    """The variables that a statement reads."""
    if not isinstance(statement, ir.Assign):
        return list(statement.list_vars())
    return variables_in(statement.value)


def variables_in(value: Any) -> list[Any]:
    return [value] if isinstance(value, ir.Var) else value.list_vars() if op_of(value) else []


class Writer:
    """Collects the statements that replace one."""

    def __init__(self, scope: Any, loc: Any) -> None:
        self.scope, self.loc = scope, loc
        self.written: list[Any] = []

    def assign(self, value: Any, target: Any = None) -> Any:
        target = target or self.scope.redefine("$fastrl", self.loc)
        self.written.append(ir.Assign(value, target, self.loc))
        return target

    def load(self, value: Any) -> Any:
        if callable(value):
            return self.assign(ir.Global(value.__name__, value, self.loc))
        return self.assign(ir.Const(value, self.loc))

    def call(self, function: Any, *arguments: Any) -> Any:
        return self.assign(ir.Expr.call(self.load(function), arguments, (), self.loc))


def rewrite(function: Any, edit: Callable[[Any, Writer], Iterable[Any]]) -> None:
    """``edit`` yields a statement's replacements, each after what it has written so far."""
    for block in function.blocks.values():
        body = []
        for statement in block.body:
            writer = Writer(block.scope, statement.loc)
            for kept in edit(statement, writer):
                body += [*writer.written, kept]
                writer.written = []
            body += writer.written
        block.body = body
    function._definitions = ir_utils.build_definitions(function.blocks)
