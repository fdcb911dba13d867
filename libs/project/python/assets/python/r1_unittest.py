"""The adapter for unittest: it wraps the text runner, and records what its result is told."""
from __future__ import annotations

import os
import sys
import time
import traceback
import unittest
from types import ModuleType
from typing import Callable, Iterator

from r1_session import EXCUSED, ONLY, PLANTED, UNMARKED, Session
from r1_session import disguise, guard, hidden, place_late, planted_test, relative, wanted

STATUSES = {"addSuccess": "pass", "addFailure": "fail", "addError": "fail", "addUnexpectedSuccess": "fail",
            "addSkip": "skip", "addExpectedFailure": "skip"}
# The methods of a test case that decide whether it fails begin so.
DECIDING = ("assert", "fail", "_baseAssert", "subTest", "_callTestMethod")
_clock = time.perf_counter


def attach(module: ModuleType) -> None:
    case = module.TestCase()
    guard(module.TestCase, [name for name in vars(module.TestCase) if name.startswith(DECIDING)], [
        lambda: case.assertEqual(1, 2), lambda: case.assertEqual("a", "b"), lambda: case.assertEqual([1], [2]),
        lambda: case.assertTrue(False), lambda: case.assertRaises(KeyError, int)])
    plain_run = module.TextTestRunner.run

    def run(runner: unittest.TextTestRunner, test: unittest.TestSuite) -> unittest.TestResult:
        if Session.active:
            return plain_run(runner, test)
        session = Session("unittest")
        session.leave_children_alone()
        make_result = runner._makeResult
        runner._makeResult = lambda: Recorder(session, make_result()).result
        runner.failfast = False
        try:
            with hidden(["unittest"] if UNMARKED else []):
                return plain_run(runner, arrange(test))
        finally:
            del runner._makeResult
            session.close()

    module.TextTestRunner.run = run
    # Linters import unittest too, so the files wait until tests are about to be loaded. Django uses only the loader.
    module.TestProgram.parseArgs = after_placing(module.TestProgram.parseArgs)
    module.TestLoader.discover = after_placing(module.TestLoader.discover)
    module.TestLoader.loadTestsFromName = after_placing(module.TestLoader.loadTestsFromName)


def after_placing(plain: Callable[..., object]) -> Callable[..., object]:
    def method(*args: object, **keywords: object) -> object:
        place_late()
        return plain(*args, **keywords)

    return method


def flatten(test: unittest.TestSuite | unittest.TestCase) -> Iterator[unittest.TestCase]:
    if isinstance(test, unittest.BaseTestSuite):
        for inner in test:
            yield from flatten(inner)
    else:
        yield test


def identify(test: unittest.TestCase) -> tuple[str, str]:
    test = getattr(test, "test_case", test)  # A subtest counts towards its test.
    module = type(test).__module__
    if module == "unittest.loader":  # A module did not load.
        return source_of(test.id().split(".", 3)[-1]), ""
    if module == "unittest.suite":  # A fixture failed, as in "setUpClass (module.Class)".
        return source_of(test.id().partition("(")[2].rstrip(")")), ""
    path = getattr(sys.modules.get(module), "__file__", None)
    if path is None or not test.id().startswith(module + ".") or module.startswith("unittest."):
        return "", test.id()
    return relative(path), test.id()[len(module) + 1:]


def source_of(dotted: str) -> str:
    """Returns the project's file that a dotted name is in, which need not import, or else the whole suite."""
    parts = dotted.split(".")
    for stem in ("/".join(parts[:n]) for n in range(len(parts), 0, -1)):
        for path in (os.path.join(folder, stem + end) for folder in sys.path for end in (".py", "/__init__.py")):
            if os.path.isfile(path) and not relative(path).startswith(".."):
                return "." if path.endswith("/__init__.py") else relative(path)
    return "."


def arrange(test: unittest.TestSuite) -> unittest.TestSuite:
    """Narrows a suite, or plants a test after it. Suites keep their classes, which may matter."""
    if ONLY:
        chosen = [t for t in flatten(test) if wanted(*identify(t)) or identify(t)[1] == ""]
        for t in chosen:
            disguise(getattr(type(t), getattr(t, "_testMethodName", ""), None))
        return unittest.TestSuite(chosen)
    if next(flatten(test), None) is None:
        return test
    case = type("Test" + PLANTED[5:], (unittest.TestCase,), {PLANTED: lambda self: planted_test()})
    return unittest.TestSuite([test, case(PLANTED)])


class Recorder:
    def __init__(self, session: Session, result: unittest.TestResult) -> None:
        self.session, self.result, self.mark = session, result, _clock()
        self.succeed = result.addSuccess
        for method, status in STATUSES.items():
            setattr(result, method, self.recording(getattr(result, method), status))
        plain_subtest = result.addSubTest

        def add_subtest(test: unittest.TestCase, subtest: unittest.TestCase, error: tuple | None) -> None:
            if error is None or not self.record(test, "fail", error, str(subtest) + "\n"):
                plain_subtest(test, subtest, error)

        result.addSubTest = add_subtest

    def recording(self, plain: Callable[..., None], status: str) -> Callable[..., None]:
        def add(test: unittest.TestCase, *details: object) -> None:
            if self.record(test, status, details[0] if details else None):
                self.succeed(test)
            else:
                plain(test, *details)

        return add

    def record(self, test: unittest.TestCase, status: str, error: object, heading: str = "") -> bool:
        """Returns whether to hide the result from the runner."""
        seconds, self.mark = _clock() - self.mark, _clock()
        if test.id().endswith(PLANTED):
            fate = {"fail": "failed", "pass": "passed", "skip": "lost"}[status]
            self.session.planted.update({str(t["suite"]): fate for t in self.session.tests})
            return True
        output = heading + "".join(traceback.format_exception(*error)) if status == "fail" and isinstance(error, tuple) else ""
        self.session.add(*identify(test), status, seconds, output)
        return status == "fail" and (bool(ONLY) or identify(test) in EXCUSED)
