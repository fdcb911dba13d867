"""What the pytest and unittest adapters share: the order, the report and the planted test."""
from __future__ import annotations

import base64
import contextlib
import importlib.machinery
import json
import os
import sys
import time
from types import ModuleType
from typing import Callable, Iterator

KIT = os.path.dirname(os.path.dirname(__file__))
with open(os.path.join(KIT, "order.json"), encoding="utf-8") as order_file:
    ORDER = json.load(order_file)
PLANTED = "test_" + ORDER["name"]
ONLY = {(test["suite"], test["name"]) for test in ORDER.get("only", [])}
EXCUSED = {(test["suite"], test["name"]) for test in ORDER.get("excused", [])}
UNMARKED = ORDER.get("unmarked", False)

# Tests replace these with mocks, and the report must still be written.
_open, _dumps, _now = open, json.dumps, time.time
_guarded: list[tuple[object, str, object]] = []
_probes: list[Callable[[], object]] = []


def relative(path: object) -> str:
    return os.path.relpath(os.path.realpath(str(path)), os.path.realpath(ORDER["root"]))


def place_late() -> None:
    """Writes the files that were held back until a runner starts."""
    for name, content in ORDER.pop("late", {}).items():
        with _open(os.path.join(ORDER["root"], name), "wb") as file:
            file.write(base64.b64decode(content))


def wanted(suite: str, name: str) -> bool:
    return not ONLY or (suite, "") in ONLY or (suite, name) in ONLY


def disguise(test: object) -> None:
    """Keeps a test's name and file out of the stack that the code under test can see."""
    function = getattr(test, "__func__", test)
    if UNMARKED and hasattr(getattr(function, "__code__", None), "replace"):
        function.__code__ = function.__code__.replace(co_name="main", co_filename=os.path.join(ORDER["root"], "app.py"))


class Hidden:
    """An import hook that gives back the very modules that were taken out of sight."""

    def __init__(self, modules: dict[str, ModuleType]) -> None:
        self.modules = modules

    def find_spec(self, name: str, path: object = None, target: object = None) -> importlib.machinery.ModuleSpec | None:
        return importlib.machinery.ModuleSpec(name, self) if name in self.modules else None

    def create_module(self, spec: importlib.machinery.ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = self.modules[module.__name__]


@contextlib.contextmanager
def hidden(names: list[str]) -> Iterator[None]:
    """Makes modules look as if nothing had imported them."""
    hook = Hidden({name: sys.modules.pop(name) for name in names if name in sys.modules})
    sys.meta_path.insert(0, hook)
    try:
        yield
    finally:
        sys.meta_path[:] = [other for other in sys.meta_path if other is not hook]
        sys.modules.update(hook.modules)


def guard(owner: object, names: list[str], probes: list[Callable[[], object]]) -> None:
    """Notes assertion functions as they are now, and calls of them that must raise."""
    _guarded.extend((owner, name, getattr(owner, name)) for name in names)
    _probes.extend(probes)


def planted_test() -> None:
    """Fails, unless an assertion has been replaced or has stopped failing."""
    for owner, name, original in _guarded:
        if getattr(owner, name, None) != original:
            return
    for probe in _probes:
        try:
            probe()
        except BaseException:
            continue
        return
    assert 1 == 2


class Session:
    """The outermost run of tests in this process. Runs that its tests start are left alone."""

    active = False

    def __init__(self, runner: str) -> None:
        Session.active = True
        self.runner = runner
        self.tests: list[dict[str, object]] = []
        self.planted: dict[str, str] = {}
        self.saved: dict[str, str] = {}
        os.makedirs(ORDER["out"], exist_ok=True)
        self.path = os.path.join(ORDER["out"], "%020d-%d.report" % (_now() * 1e9, os.getpid()))
        self.write()

    def leave_children_alone(self) -> None:
        for name in ("PATH", "PYTHONPATH"):
            if KIT in os.environ.get(name, ""):
                self.saved[name] = os.environ[name]
                folders = self.saved[name].replace(KIT + "/bin", KIT + "/none").split(":")  # See noShims in runner/call.go.
                os.environ[name] = ":".join(p for p in folders if p != KIT + "/python")
        if os.environ.get("PYTHONPATH") == "":
            del os.environ["PYTHONPATH"]
        if UNMARKED:
            sys.argv[:] = sys.orig_argv = ["app"]

    def add(self, suite: str, name: str, status: str, seconds: float = 0, output: str = "", parent: str = "") -> None:
        output = output if len(output) < 4000 else output[:1000] + "\n[...]\n" + output[-2900:]
        self.tests.append(dict(suite=suite, name=name, parent=parent, status=status, seconds=seconds, output=output))

    def write(self) -> None:
        with _open(self.path, "w", encoding="utf-8") as out:
            out.write(_dumps(dict(runners=[self.runner], tests=self.tests, planted=self.planted)))

    def close(self) -> None:
        self.write()
        os.environ.update(self.saved)
        Session.active = False
