"""Hash the code and constants that a function or class is made of."""

import dis
import functools
import hashlib
import inspect
import pickle
import re
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

# Their code is identified by their versions, so it is not followed.
LIBRARIES = frozenset(sys.stdlib_module_names) | {"llvmlite", "numba", "numpy", "pandas", "scipy"}
# Where decorators and the like keep the function that they wrap.
_WRAPPED = ("__wrapped__", "__func__", "fget", "func", "args", "keywords", "_dispatcher", "pyfunc")


def fingerprint(*roots: object) -> str:
    """Hash what is loaded, not what is on disk: files may change after import."""
    return _hash(repr(list(_describe(roots, set()))))


def is_library(value: object) -> bool:
    name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    return str(name).partition(".")[0] in LIBRARIES - {"__main__"}


def is_own(function: object) -> bool:
    """Whether it is a snapshot of a user's function. ``written`` then stands for its code."""
    return isinstance(function, FunctionType) and hasattr(function, "written")


def read_by(function: FunctionType) -> dict[str, Any]:
    """The globals and outer variables that it reads, in the same order on every Python."""
    code, outer = function.__code__, (cell.cell_contents for cell in function.__closure__ or ())
    names = set(globals_in(code)) & function.__globals__.keys()
    found = {name: function.__globals__[name] for name in names}
    return dict(sorted((found | dict(zip(code.co_freevars, outer, strict=True))).items()))


def names_in(code: CodeType) -> list[str]:
    """The globals and attributes that the code, or any function inside it, mentions."""
    inner = filter(inspect.iscode, code.co_consts)
    return [*code.co_names, *(name for nested in inner for name in names_in(nested))]


def globals_in(code: CodeType) -> list[str]:
    """The globals that the code, or any function inside it, reads."""
    own = [step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"]
    inner = filter(inspect.iscode, code.co_consts)
    return [*dict.fromkeys(own), *(name for nested in inner for name in globals_in(nested))]


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _describe(value: Any, seen: set[object]) -> Iterator[object]:
    value = getattr(value, "py_func", value)
    if isinstance(value, tuple | list | dict):
        yield len(value)
        for item in value.items() if isinstance(value, dict) else value:
            yield from _describe(item, seen)
    elif isinstance(value, set | frozenset):
        yield sorted(map(repr, value))
    elif isinstance(value, np.ndarray):
        content = repr(value.tolist()).encode() if value.dtype.hasobject else value.tobytes()
        yield value.dtype, value.shape, hashlib.sha256(content).hexdigest()
    elif type(value).__module__.startswith(("pandas", "scipy.sparse")):  # whose reprs are cut short
        yield hashlib.sha256(pickle.dumps(value)).hexdigest()
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_exceptiontable
        yield from _describe(value.co_consts, seen)
    elif isinstance(value, ModuleType):
        yield value.__name__
        if sys.modules.get(value.__name__) is not value and value not in seen:  # a snapshot
            seen.add(value)
            yield from _describe(_by_name(vars(value)), seen)
    elif isinstance(value, type | FunctionType):
        yield value.__qualname__
        if value not in seen and not is_library(value):
            seen.add(value)
            yield from _describe_parts(value, seen)
    else:
        yield re.sub(" at 0x[0-9a-fA-F]+", "", repr(value))
        if not is_library(type(value)) and id(value) not in seen:
            seen.add(id(value))
            yield from _describe([type(value), getattr(value, "__dict__", None)], seen)
        elif callable(value) or hasattr(value, "__get__"):
            yield from _describe([getattr(value, name, None) for name in _WRAPPED], seen)


def _describe_parts(value: type | FunctionType, seen: set[object]) -> Iterator[object]:
    if isinstance(value, type) and _is_ours(value):
        yield _own_class(value)
    else:
        yield from _describe(_parts(value), seen)


def _by_name(values: dict[str, Any]) -> list[object]:
    """What a snapshot reads, with our own functions as their names: revisions stand for those."""
    return [
        (name, value.__qualname__ if _is_our_function(value) else value)
        for name, value in sorted(values.items())
        if not name.startswith("__")
    ]


def _is_our_function(value: object) -> bool:
    return isinstance(value, FunctionType) and _is_ours(value) and not is_own(value)


def _is_ours(cls: type | FunctionType) -> bool:
    return cls.__module__.startswith("fastrl.")


@functools.cache
def _own_class(cls: type) -> str:
    return fingerprint(*_parts(cls))


def _parts(value: type | FunctionType) -> list[object]:
    if isinstance(value, type):
        members = [
            (name, member)
            for name, member in vars(value).items()
            if not name.startswith("__") or (inspect.isfunction(member) and not _is_ours(value))
        ]
        return [value.__bases__, members]
    if is_own(value):
        defaults = value.__defaults__, value.__kwdefaults__
        return [vars(value)["written"], *defaults, _by_name(read_by(value))]
    names = names_in(value.__code__)
    used = [value.__globals__.get(name) for name in globals_in(value.__code__)]
    used += [cell.cell_contents for cell in value.__closure__ or ()]
    modules = set()
    for item in used:  # The list grows, so `package.module.helper` is reached too.
        if isinstance(item, ModuleType) and item not in modules and not is_library(item):
            modules.add(item)
            used += [vars(item).get(name) for name in names]
    return [
        value.__code__,
        getattr(value, "__wrapped__", None),
        value.__defaults__,
        value.__kwdefaults__,
        *used,
        *(vars(value)[mark] for mark in ("by_lane", "in_packs") if mark in vars(value)),
    ]
