"""Find what ``"module:name"`` refers to."""

import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any, TypeGuard

from pydantic import BeforeValidator, ValidationInfo

from ..errors import InputError, suggestion

_sources: dict[Path, tuple[bytes, ModuleType]] = {}


def is_reference(value: object) -> TypeGuard[str]:
    """Whether using ``value`` as a kind or a function would import code."""
    return isinstance(value, str) and ":" in value


def load(reference: str, folder: Path) -> object:
    """Import a user's class or function, looking in ``folder`` before ``sys.path``."""
    module_name, _, name = reference.rpartition(":")
    module_name = module_name.removesuffix(".py")
    if not module_name or not name:
        raise InputError(f"{reference!r} should look like 'my_module:name'")
    file = (folder / f"{module_name.replace('.', '/')}.py").resolve()
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        module = _execute(file) if file.is_file() else importlib.import_module(module_name)
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"cannot import {module_name!r} from {folder}: {cause}") from error
    finally:
        sys.path.remove(str(folder))
    if not hasattr(module, name):
        names = [known for known in vars(module) if not known.startswith("_")]
        raise InputError(f"{module_name} has no {name!r}; {suggestion(name, names)}")
    return getattr(module, name)


def _import(value: Any, info: ValidationInfo) -> Any:
    return load(value, Path(info.context or "").absolute()) if is_reference(value) else value


# A parameter that takes a function, or a reference to one.
Function = Annotated[Callable[..., float], BeforeValidator(_import)]


def _execute(file: Path) -> ModuleType:
    """Run the file as it is now.

    A plain import would keep an edited file's old code, or that of a namesake in another folder.
    """
    source = file.read_bytes()
    if file not in _sources or _sources[file][0] != source:
        module = ModuleType(f"{file.stem} as loaded")
        module.__file__ = str(file)
        # Registered only while it runs, so that a cluster is sent its code and not its name.
        sys.modules[module.__name__] = module
        try:
            exec(compile(source, file, "exec", dont_inherit=True), vars(module))
        finally:
            del sys.modules[module.__name__]
        _sources[file] = source, module
    return _sources[file][1]
