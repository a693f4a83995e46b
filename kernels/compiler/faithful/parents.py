"""``super().method(...)``. The global ``super`` holds the parents' methods, as a module would."""

from collections.abc import Iterator
from types import ModuleType, SimpleNamespace
from typing import Any

from numba.core import byteflow, interpreter, ir

from ..failures import Refused
from .editing import Writer, constant, definitions, op_of, rewrite


def resolve(state: Any) -> None:
    function = state.func_ir
    parents = state.func_id.func.__globals__.get("super")
    if not isinstance(parents, ModuleType):
        return
    defined = definitions(function)
    arguments = [s for s in function.blocks[min(function.blocks)].body if isinstance(s, ir.Assign)]
    myself = next(s.target for s in arguments if isinstance(s.value, ir.Arg))
    supers, methods = set(), set()

    def edit(statement: Any, writer: Writer) -> Iterator[Any]:
        value: Any = statement.value if isinstance(statement, ir.Assign) else None
        if op_of(value) == "call" and constant(defined, value.func) is parents:
            named = [constant(defined, argument) for argument in value.args[:1]]
            if any(getattr(cls, "__name__", "") != parents.__name__ for cls in named):
                raise Refused("call super() with no arguments", value.loc)
            statement.value = value.func
            supers.add(statement.target.name)
        elif op_of(value) == "getattr" and value.value.name in supers:
            if not hasattr(parents, value.attr):
                raise Refused(f"no parent class has a method {value.attr}", value.loc)
            methods.add(statement.target.name)
        elif op_of(value) == "call" and is_method(value.func):
            value.args = [myself, *value.args]
        yield statement

    def is_method(variable: Any) -> bool:
        """It reaches its call under another name if an argument branches."""
        copied = (source for source in defined[variable.name] if isinstance(source, ir.Var))
        return variable.name in methods or any(map(is_method, copied))

    rewrite(function, edit)


def _trace_super(runner: Any, state: Any, instruction: Any) -> None:
    myself, cls, parents = state.pop(), state.pop(), state.pop()
    state.push(parents)
    found: dict[str, Any] = {}
    stand_in = SimpleNamespace(
        **{name: getattr(state, name) for name in ("pop", "push", "make_temp", "make_null")},
        append=lambda _, **fields: found.update(fields),
    )
    runner.op_LOAD_ATTR(stand_in, instruction)  # which knows how this Python lays out a call
    state.append(instruction, parents=parents, cls=cls, myself=myself, res=found["res"])


def _interpret_super(self: Any, instruction: Any, res: str, **stack: str) -> None:
    parents, cls, myself = (self.get(stack[name]) for name in ("parents", "cls", "myself"))
    proxy = self.store(ir.Expr.call(parents, (cls, myself), (), self.loc), f"{res}_super")
    self.store(ir.Expr.getattr(proxy, self.code_names[instruction.arg >> 2], self.loc), res)


# From Python 3.12 on, super().method is one instruction, which Numba does not know.
byteflow.TraceRunner.op_LOAD_SUPER_ATTR = _trace_super
interpreter.Interpreter.op_LOAD_SUPER_ATTR = _interpret_super
