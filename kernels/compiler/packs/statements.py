"""Emit a kernel's statements for a pack.

Lanes leave a block at different times, so three hidden variables say where each one is.
"""

import ast
import functools
import inspect
import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from .expressions import OPERATORS, Expressions, kind_of_field
from .flow import Variables
from .numbers import Number, Unsupported
from .sources import tree_of
from .values import UNSET, Array, blend

GOING, LOOPING, CALLING = "to the next statement", "to the next round", "in the function"
RESULT, ROUND = "the result", "the round"
# A loop is written out if it is this short, or adds no more than these instructions.
FEW_ROUNDS, MOST_ROUNDS, MOST_UNROLLED = 4, 32, 3000


class Statements(Expressions):
    def inline(self, function: Any, *arguments: Any) -> Any:
        given = inspect.signature(function).bind(*arguments)
        given.apply_defaults()
        variables = given.arguments | {GOING: True, LOOPING: True, CALLING: True}
        called = Statements(self.emit, self.cells, function, variables)
        called.block(tree_of(function).body)
        return called.variables.get(RESULT)

    def block(self, statements: Sequence[ast.stmt]) -> None:
        for i, statement in enumerate(statements):
            if (going := self.variables[GOING]) is not True:
                self.branch(going, functools.partial(self._go_on, statements[i:]))
                return
            try:
                self.visit(statement)
            except Unsupported as error:
                error.add_note(f"in {self.function.__qualname__}, line {statement.lineno}")
                raise

    def _go_on(self, statements: Sequence[ast.stmt]) -> None:
        self.variables |= {GOING: True, LOOPING: True, CALLING: True}
        self.block(statements)

    def branch(self, condition: Any, yes: Callable[[], Any], no: Callable[[], Any] = bool) -> None:
        if not isinstance(condition, Number):
            (yes if condition else no)()
            return
        before = self.variables

        def way(taken: Any, body: Callable[[], Any]) -> Variables:
            def changes() -> Any:
                body()
                return tuple(self.variables.values())

            self.variables = dict(before)
            values = self.emit.region(taken, changes)
            return dict(zip(self.variables, values, strict=True))

        one = way(condition, yes)
        other = before if no is bool else way(self.emit.negation(condition), no)
        self.variables = {
            name: blend(self.emit, condition, one.get(name, UNSET), other.get(name, UNSET))
            for name in one | other
        }

    def visit_If(self, node: ast.If) -> None:
        ways = [functools.partial(self.block, body) for body in (node.body, node.orelse) if body]
        self.branch(self.truth(node.test), *ways)

    def visit_Return(self, node: ast.Return) -> None:
        result = self.visit(node.value) if node.value else None
        self.variables |= {RESULT: result, GOING: False, LOOPING: False, CALLING: False}

    def visit_Break(self, node: ast.AST | None = None) -> None:
        self.variables |= {GOING: False, LOOPING: False}

    def visit_Raise(self, node: ast.Raise) -> None:
        self.emit.fail()

    def visit_Pass(self, node: ast.Pass) -> None:
        pass

    def visit_Expr(self, node: ast.Expr) -> None:
        self.visit(node.value)

    def visit_Assign(self, node: ast.Assign) -> None:
        value = self.visit(node.value)
        for target in node.targets:
            self.assign(target, value)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        self.assign(node.target, node.value and self.visit(node.value))

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        operate = functools.partial(self.emit.operate, OPERATORS[type(node.op)])
        if isinstance(node.target, ast.Subscript):
            entry = self.part_of(self.visit(node.target.value), node.target.slice)
            self.emit.store(entry, operate(self.emit.load(entry), self.visit(node.value)))
        else:
            self.assign(node.target, operate(self.visit(node.target), self.visit(node.value)))

    def assign(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Name):
            self.variables[target.id] = value
        elif isinstance(target, ast.Tuple):
            for part, each in zip(target.elts, value, strict=True):
                self.assign(part, each)
        elif isinstance(target, ast.Subscript):
            self.emit.store(self.part_of(self.visit(target.value), target.slice), value)
        elif isinstance(target, ast.Attribute) and (
            field := self.field(self.visit(target.value), target.attr)
        ):
            self.emit.write_cell(field[1], kind_of_field(field[0]), value)
        else:
            self.generic_visit(target)

    def visit_While(self, node: ast.While) -> None:
        self._loop(lambda: self.truth(node.test), functools.partial(self.block, node.body))
        self._leave_loop()

    def visit_For(self, node: ast.For) -> None:
        start, stop, step, item = self._series(node.iter)

        def body(index: Any) -> None:
            self.assign(node.target, item(index))
            self.block(node.body)

        bounds = None
        if not isinstance(start, Number) and not isinstance(stop, Number):
            rounds = range(start, stop, step)
            left = rounds[self._unroll(rounds, body, must=self._is_tuple(item)) :]
            if not left:
                self._leave_loop()
                return
            start, bounds = left[0], (min(left[0], left[-1]), max(left[0], left[-1]))
        is_before = operator.lt if step > 0 else operator.gt
        counter = f"{ROUND} at line {node.lineno}"
        self.variables[counter] = start

        def count() -> None:
            self.variables[counter] = self.emit.apply(operator.add, self.variables[counter], step)

        def index() -> Any:
            now = self.variables[counter]
            return replace(now, bounds=bounds) if isinstance(now, Number) else now

        self._loop(lambda: self.emit.apply(is_before, index(), stop), lambda: body(index()), count)
        del self.variables[counter]
        self._leave_loop()

    @staticmethod
    def _is_tuple(item: Any) -> bool:
        return isinstance(getattr(item, "__self__", None), tuple)

    def _series(self, node: ast.expr) -> tuple[Any, Any, int, Callable[[Any], Any]]:
        """A start, an end, a constant step, and the item for each number."""
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "range":
            given = [self.emit.convert(self.visit(argument), int) for argument in node.args]
            start, stop, step = (0, *given, 1) if len(given) == 1 else (*given, 1)[:3]
            return start, stop, step, lambda i: i
        items = self.visit(node)
        if isinstance(items, Array):
            return 0, items.shape[0], 1, functools.partial(self.emit.entry, items)
        return 0, len(items), 1, items.__getitem__

    def _unroll(self, rounds: range, body: Callable[[Any], None], must: bool) -> int:
        """Write out the first rounds, and return how many."""
        size = self.emit.size()
        for done, index in enumerate(rounds):
            grown = done == 1 and (self.emit.size() - size) * len(rounds)
            is_long = len(rounds) > MOST_ROUNDS or grown > MOST_UNROLLED
            if is_long and len(rounds) > FEW_ROUNDS and not must:
                return done
            self._round(functools.partial(body, index))
        return len(rounds)

    def _round(self, body: Callable[[], None]) -> None:
        def begin() -> None:
            self._go_on([])
            body()

        self.branch(self.variables[LOOPING], begin)

    def _loop(self, test: Callable[[], Any], body: Callable[[], None], count: Any = bool) -> None:
        def go_round(variables: Variables) -> tuple[Variables, Any]:
            self.variables = variables
            self._round(lambda: self.branch(test(), body, self.visit_Break))
            count()
            return self.variables, self.variables[LOOPING]

        self.variables = self.emit.loop(self.variables, go_round)

    def _leave_loop(self) -> None:
        calling = self.variables[CALLING]
        self.variables |= {GOING: calling, LOOPING: calling}
