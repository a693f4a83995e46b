"""The syntax tree of a kernel."""

import ast
import functools
from pathlib import Path
from types import CodeType, FunctionType

from .numbers import Unsupported


def tree_of(function: FunctionType) -> ast.FunctionDef:
    code = function.__code__
    trees, codes = _read(code.co_filename)
    # The cache names a kernel by the code that is loaded, so no other may be compiled for it.
    if code not in codes:
        raise Unsupported(f"{code.co_filename} is gone, or has changed since it was imported")
    return trees[code.co_firstlineno]


@functools.cache
def _read(file: str) -> tuple[dict[int, ast.FunctionDef], list[CodeType]]:
    try:
        module = ast.parse(Path(file).read_bytes())
    except OSError:
        return {}, []
    functions = (node for node in ast.walk(module) if isinstance(node, ast.FunctionDef))
    codes = [compile(module, file, "exec", dont_inherit=True)]
    for code in codes:
        codes += (inner for inner in code.co_consts if isinstance(inner, CodeType))
    return {
        min([node.lineno, *(line.lineno for line in node.decorator_list)]): node
        for node in functions
    }, codes
