"""What a function says, in a form that is the same on every version of Python."""

import ast
import contextlib
import functools
import inspect
import linecache
import warnings
from collections.abc import Iterable, Iterator
from types import CodeType


def as_written(code: CodeType) -> str | CodeType:
    """Its syntax tree as text. Its bytecode stands in if its source is gone, or has been edited."""
    linecache.checkcache(code.co_filename)
    text = "".join(linecache.getlines(code.co_filename))
    with contextlib.suppress(SyntaxError, ValueError):
        tree, compiled = _read(text)
        if code in compiled:
            nodes = [node for node in ast.walk(tree) if _start(node) == code.co_firstlineno]
            return repr(_plain(nodes)) if nodes else code
    return code


@functools.lru_cache(maxsize=16)
def _read(text: str) -> tuple[ast.AST, list[CodeType]]:
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(text)
        return tree, list(with_inner([compile(tree, "", "exec", dont_inherit=True)]))


def with_inner(codes: Iterable[CodeType]) -> Iterator[CodeType]:
    """Each, and every function defined inside it."""
    for code in codes:
        yield code
        yield from with_inner(filter(inspect.iscode, code.co_consts))


def _start(node: ast.AST) -> int | None:
    if isinstance(node, ast.FunctionDef):
        return min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])
    return node.lineno if isinstance(node, ast.Lambda) else None


def _plain(node: object) -> object:
    """Without docstrings, and without empty fields, which newer versions have more of."""
    if isinstance(node, list):
        return [_plain(item) for item in node if not _is_docstring(item)]
    if not isinstance(node, ast.AST):
        return node
    fields = ((name, value) for name, value in ast.iter_fields(node) if value not in (None, []))
    return type(node).__name__, [(name, _plain(value)) for name, value in fields]


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
