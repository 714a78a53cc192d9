"""Changes a library as the script imports it, and costs nothing if the script never does."""

from __future__ import annotations

import functools
import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class ImportWatcher:
    """A finder on sys.meta_path that leaves the finding to the others, and adds to the loading."""

    def __init__(self, name: str, around: Callable[[Callable[[], None]], None]) -> None:
        self.name = name
        self.around = around
        self.is_looking = False

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name != self.name or self.is_looking:
            return None
        self.is_looking = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.is_looking = False
        if spec is None or spec.loader is None:
            return spec
        load = spec.loader.exec_module

        def load_between_our_steps(module: ModuleType) -> None:
            self.around(lambda: load(module))

        spec.loader.exec_module = load_between_our_steps  # type: ignore[method-assign]
        return spec


def around_import(name: str, around: Callable[[Callable[[], None]], None]) -> None:
    """When `name` is imported, `around` is called with the function that loads it."""
    sys.meta_path.insert(0, ImportWatcher(name, around))


def after_import(name: str, change: Callable[[Any], None]) -> None:
    if name in sys.modules:
        return change(sys.modules[name])

    def load_and_change(load: Callable[[], None]) -> None:
        load()
        change(sys.modules[name])

    around_import(name, load_and_change)


def wrapped(real: Any, around: Callable[..., Any]) -> Callable[..., Any]:
    """`around` takes the real function first, and then its arguments."""

    def wrapper(*args: Any, **more: Any) -> Any:
        return around(real, *args, **more)

    return functools.wraps(real)(wrapper)


def wrap(owner: Any, name: str, around: Callable[..., Any]) -> None:
    setattr(owner, name, wrapped(getattr(owner, name), around))
