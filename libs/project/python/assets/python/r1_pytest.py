"""The adapter for pytest: a plug-in that records each result as the runner makes it."""
from __future__ import annotations

import os
import sys
from types import ModuleType
from typing import Generator

import _pytest.config
import _pytest.runner
import pytest
from r1_session import EXCUSED, ONLY, PLANTED, UNMARKED, Session
from r1_session import disguise, guard, hidden, place_late, planted_test, relative, wanted

Wrapper = Generator[None, "pluggy.Result", None]


def attach(module: ModuleType) -> None:
    def nothing_raised() -> None:
        with module.raises(KeyError):
            pass

    place_late()
    guard(module, ["raises", "approx", "fail"], [nothing_raised])
    if UNMARKED:
        _pytest.runner._update_current_test_var = lambda item, when: None
    _pytest.config.default_plugins += (__name__,)
    _pytest.config.builtin_plugins.add(__name__)
    sys.modules["_pytest." + __name__] = sys.modules[__name__]


def pytest_configure(config: pytest.Config) -> None:
    if not Session.active:
        config.pluginmanager.register(Recorder(config))


def identify(item: pytest.Item) -> tuple[str, str]:
    return relative(getattr(item, "path", None) or item.fspath), item.nodeid.partition("::")[2] or item.name


class Recorder:
    def __init__(self, config: pytest.Config) -> None:
        self.session = Session("pytest")
        self.root = str(config.rootdir)
        # One failure must not hide the other results.
        config.option.maxfail = 0
        config.option.continue_on_collection_errors = True
        self.unexcused = self.excused = 0

    def pytest_unconfigure(self) -> None:
        self.session.close()

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> None:
        self.session.leave_children_alone()

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        suite = relative(os.path.join(self.root, report.nodeid.partition("::")[0]))
        if report.failed:
            self.session.add(suite, "", "fail", output=report.longreprtext)
            self.count((suite, ""))
        elif report.skipped:  # The whole module is skipped, as by importorskip.
            self.session.add(suite, "", "skip")

    def count(self, test: tuple[str, str]) -> None:
        self.excused += test in EXCUSED
        self.unexcused += test not in EXCUSED

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Wrapper:
        yield
        if ONLY:
            items[:] = [item for item in items if wanted(*identify(item))]
            return
        last = {item.getparent(pytest.Module): item for item in items if isinstance(item, pytest.Function)}
        with_plants = []
        for item in items:
            with_plants.append(item)
            module = item.getparent(pytest.Module)
            if module is not None and last.get(module) is item:
                with_plants.append(pytest.Function.from_parent(module, name=PLANTED, callobj=planted_test))
        items[:] = with_plants

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Wrapper:
        if not UNMARKED:
            yield
            return
        disguise(getattr(item, "obj", None))
        variables = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("PYTEST_")}
        with hidden(["pytest", "_pytest", "unittest"]):
            yield
        os.environ.update(variables)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Wrapper:
        report = (yield).get_result()
        suite, name = identify(item)
        if item.name == PLANTED:
            self.record_plant(suite, report)
        elif report.when == "call" or not report.passed:
            status = "fail" if report.failed else "skip" if report.skipped else "pass"
            parent = name.partition("[")[0] if "[" in name else ""
            self.session.add(suite, name, status, report.duration, report.longreprtext if report.failed else "", parent)
            if report.failed:
                self.count((suite, name))

    def record_plant(self, suite: str, report: pytest.TestReport) -> None:
        if report.failed:
            self.session.planted.setdefault(suite, "failed")
            report.outcome, report.longrepr = "passed", None
        elif report.when == "call" and report.passed:
            self.session.planted.setdefault(suite, "passed")

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self.session.write()
        if ONLY or self.excused and not self.unexcused and session.exitstatus == 1:
            session.exitstatus = 0
