"""The pytest script of newer versions starts without importing pytest, which is when r1_pytest attaches."""
from __future__ import annotations

import importlib
from types import ModuleType


def attach(module: ModuleType) -> None:
    plain = module.get_config

    def get_config(*args: object, **options: object) -> object:
        importlib.import_module("pytest")
        return plain(*args, **options)

    module.get_config = get_config
