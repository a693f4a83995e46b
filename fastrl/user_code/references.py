"""Find what ``"module:name"`` refers to."""

import importlib
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Annotated, Any, TypeGuard

from pydantic import BeforeValidator, ValidationInfo

from ..errors import InputError, suggestion
from .scope import reading

_NEVER_A_USERS = {*sys.stdlib_module_names, "fastrl", "__main__"}


def is_reference(value: object) -> TypeGuard[str]:
    """Whether using ``value`` as a kind or a function would import code."""
    return isinstance(value, str) and ":" in value


def load(reference: str, folder: Path) -> object:
    """Import a user's class or function, looking in ``folder`` before ``sys.path``."""
    module_name, _, name = reference.rpartition(":")
    module_name = module_name.removesuffix(".py")
    if not module_name or not name:
        raise InputError(f"{reference!r} should look like 'my_module:name'")
    inside, _, module_name = module_name.rpartition("/")
    folder = (folder / inside).resolve()
    with reading() as current:
        current.once(folder, lambda: current.enter_context(_importing_afresh(folder)))
        try:
            module = importlib.import_module(module_name)
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise InputError(f"cannot import {module_name!r} from {folder}: {cause}") from error
    if not hasattr(module, name):
        names = [known for known in vars(module) if not known.startswith("_")]
        raise InputError(f"{module_name} has no {name!r}; {suggestion(name, names)}")
    return getattr(module, name)


def _import(value: Any, info: ValidationInfo) -> Any:
    return load(value, Path(info.context or "").absolute()) if is_reference(value) else value


# A parameter that takes a function, or a reference to one.
Function = Annotated[Callable[..., float], BeforeValidator(_import)]


@contextmanager
def _importing_afresh(folder: Path) -> Iterator[None]:
    """Run the folder's modules as they are now, and leave none of them in ``sys.modules``.

    A plain import would keep an edited file's old code, or that of a namesake in another folder.
    """
    tops = {path.stem for path in folder.glob("*.py")}
    tops |= {path.parent.name for path in folder.glob("*/__init__.py")}
    tops |= {path.name for path in folder.glob("*/") if path.name not in sys.modules}
    finder = _FreshFinder(folder, tops - _NEVER_A_USERS)
    hidden = finder.take_out()
    sys.meta_path.insert(0, finder)
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
        finder.take_out()
        sys.modules.update(hidden)


class _FreshFinder:
    def __init__(self, folder: Path, tops: set[str]) -> None:
        self._folder, self._tops = folder, tops

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name.partition(".")[0] not in self._tops:
            return None
        # With the rest of the path, so that a mere directory hides no installed package.
        spec = PathFinder.find_spec(name, path or [str(self._folder), *sys.path])
        if spec and spec.origin and not path and self._folder not in Path(spec.origin).parents[:2]:
            self._tops.remove(name)
            return None
        if spec and spec.origin and type(spec.loader) is SourceFileLoader:
            spec.loader = _FreshLoader(name, spec.origin)
        return spec

    def take_out(self) -> dict[str, Any]:
        names = [name for name in list(sys.modules) if name.partition(".")[0] in self._tops]
        return {name: sys.modules.pop(name) for name in names}


class _FreshLoader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        """Cached bytecode misses an edit made within the second."""
        return self.source_to_code(self.get_data(self.path), self.path)
