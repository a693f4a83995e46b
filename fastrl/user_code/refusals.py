"""Refuse a user's code that cannot run, or could not be repeated."""

import contextlib
import dis
import inspect
import random
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from ..errors import InputError
from ..kernels.compiler.failures import NUMBA_ERRORS, Refused, cause_of

_GENERATORS = random.Random, np.random.RandomState, np.random.Generator
_GENERATOR_MAKERS = random.Random, np.random.RandomState, np.random.default_rng


def require_arguments(function: Any, *names: str) -> None:
    function = getattr(function, "py_func", function)
    if not inspect.isfunction(function):
        raise InputError(f"{function!r} must be a plain function of ({', '.join(names)})")
    try:
        inspect.signature(function).bind(*names)
    except TypeError:
        raise InputError(f"{function.__qualname__} must take ({', '.join(names)})") from None


def require_filling(method: FunctionType) -> None:
    """Assigning to its last argument, ``out``, would leave the caller's array as it was."""
    out = method.__code__.co_varnames[method.__code__.co_argcount - 1]
    for step in dis.get_instructions(method):
        names = step.argval if isinstance(step.argval, tuple) else (step.argval,)
        if "FAST" in step.opname and out in names:
            if step.opname.startswith("STORE") and names[0] == out:
                raise InputError(f"{method.__qualname__} must fill {out}, as in {out}[:] = ...")
            return


@contextlib.contextmanager
def explaining_failure(is_own: bool) -> Iterator[None]:
    """Refuse own code that does not compile, with the cause and the user's line."""
    try:
        yield
    except Refused as error:
        raise InputError(f"your code does not compile ({error.place}): {error.cause}") from error
    except NUMBA_ERRORS as error:
        if not is_own:
            raise
        raise InputError(f"your code does not compile: {cause_of(error)}") from error


def refuse_unseeded_draws(function: FunctionType, code: CodeType | None = None) -> None:
    """They would work, but the same run would then give other numbers each time."""
    code, value = code or function.__code__, None
    for step in dis.get_instructions(code):
        is_bare_call = step.opname in ("PRECALL", "CALL") and not step.arg
        if step.opname == "LOAD_GLOBAL":
            value = function.__globals__.get(step.argval)
        elif step.opname in ("LOAD_ATTR", "LOAD_METHOD") and inspect.ismodule(value):
            value = getattr(value, step.argval, None)
        elif step.opname != "PUSH_NULL" and not is_bare_call:
            value = None
        is_unseeded = is_bare_call and any(value is maker for maker in _GENERATOR_MAKERS)
        if is_unseeded or isinstance(getattr(value, "__self__", value), _GENERATORS):
            raise InputError(
                f"{function.__qualname__} draws from a generator that the run's seed does not"
                " decide; use self.rng, in begin_run(self) for draws at the start of a run"
            )
    for inner in filter(inspect.iscode, code.co_consts):
        refuse_unseeded_draws(function, inner)
