"""Attaches r1's adapters when pytest or unittest is imported, before any code of the project runs."""
from __future__ import annotations

import importlib
import importlib.machinery
import importlib.util
import os
import sys
from types import ModuleType
from typing import Sequence

HERE = os.path.dirname(__file__)
ADAPTERS = {"pytest": "r1_pytest", "_pytest.config": "r1_pytest_script", "unittest": "r1_unittest"}


class Watcher:
    """An import hook that lets the usual finders do the work."""

    def __init__(self) -> None:
        self.waiting = dict(ADAPTERS)

    def find_spec(self, name: str, path: Sequence[str] | None = None,
                  target: ModuleType | None = None) -> importlib.machinery.ModuleSpec | None:
        adapter = self.waiting.pop(name, None)
        if adapter is None:
            return None
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.waiting[name] = adapter
        if spec is None or spec.loader is None or not spec.submodule_search_locations:
            return spec
        execute = spec.loader.exec_module

        def exec_module(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == name and self.waiting.pop(name, None):
                load("r1_session")
                load(adapter).attach(module)

        spec.loader.exec_module = exec_module  # type: ignore[method-assign]
        return spec


def load(name: str) -> ModuleType:
    """Imports one of the files beside this one, whatever the project has on its path."""
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, os.path.join(HERE, name + ".py"))
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]


def run_shadowed() -> None:
    """Runs the sitecustomize that this file stands in front of."""
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", [p for p in sys.path if p != HERE])
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


sys.meta_path.insert(0, Watcher())
run_shadowed()
