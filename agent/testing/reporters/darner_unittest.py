"""Selects and reports for anything built on unittest. It is loaded as `sitecustomize`, so any command can start it."""

from __future__ import annotations

import functools
import importlib
import os
import sys
import time
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

BUSY = "DARNER_TESTS_RUNNING"
"""Set while tests run, so that the test runs which they start themselves are left alone."""


def install() -> None:
    import unittest

    create, run = unittest.TextTestResult.__init__, unittest.TestSuite.run

    def create_watched(result: Any, *args: Any, **kwargs: Any) -> None:
        create(result, *args, **kwargs)
        if BUSY not in os.environ and "PYTEST_CURRENT_TEST" not in os.environ:
            result.darner_watcher = Watcher(result)

    def run_selected(suite: Any, result: Any, *args: Any, **kwargs: Any) -> Any:
        watcher = vars(result).pop("darner_watcher", None)  # only the outermost suite finds it
        if watcher and watcher.request["tests"]:
            suite._tests = watcher.select(list(_flatten(suite)))
        return run(suite, result, *args, **kwargs)

    setattr(unittest.TextTestResult, "__init__", create_watched)  # noqa: B010
    setattr(unittest.TestSuite, "run", run_selected)  # noqa: B010


class Watcher:
    """Hears what a result object hears."""

    def __init__(self, result: Any) -> None:
        self._junit = importlib.import_module("darner_junit")
        self.request = self._junit.load_request("darner_unittest")
        self._writer = self._junit.Writer(self.request["out"])
        self._result = result
        self._running: Any = None
        self._children: list[str] = []
        self._started = 0.0
        os.environ[BUSY] = "1"
        listeners: dict[str, Any] = {
            "startTest": self._start,
            "stopTest": self._stop,
            "addFailure": functools.partial(self._fault, "failure"),
            "addError": functools.partial(self._fault, "error"),
            "addSubTest": self._subtest,
            "addSkip": self._skip,
            "addExpectedFailure": lambda test, _: self._skip(test, "expected failure"),
            "addUnexpectedSuccess": lambda test: self._add(test, "failure", "", "Unexpected success"),
            "printErrors": self._finish,  # the one call at the end that every runner makes
        }
        for name, listener in listeners.items():
            setattr(result, name, _both(listener, getattr(result, name)))

    def select(self, tests: list[Any]) -> list[Any]:
        ranked = [(self._position(test), test) for test in tests]
        kept = [pair for pair in ranked if pair[0] >= 0]
        return [test for _, test in (sorted(kept, key=lambda pair: pair[0]) if self.request["in_order"] else kept)]

    def _position(self, test: Any) -> int:
        file, dotted = self._file(test), f".{test.id()}."
        for index, (path, name) in enumerate(self.request["tests"]):
            if _failed_to_load(test):
                found = f".{test._testMethodName}." in f".{name or path}.".replace("/", ".")
            else:
                found = f".{name}." in dotted if name else self._junit.is_within(file or "", path)
            if found:
                return index
        return -1

    def _start(self, test: Any) -> None:
        self._result.failfast = False
        self._running, self._children, self._started = test, [], time.perf_counter()
        self._writer.start(self._about(test))

    def _stop(self, test: Any) -> None:
        if self._running is not None:
            seconds = round(time.perf_counter() - self._started, 4)
            self._writer.add({**self._about(test), "time": seconds}, self._children)
        self._running = None

    def _fault(self, tag: str, test: Any, error: Any, note: str = "") -> None:
        text = "".join(traceback.format_exception(*error))
        self._add(test, tag, f"{text}{note}", "collection failure" if _failed_to_load(test) else "")

    def _subtest(self, test: Any, subtest: Any, error: Any) -> None:
        if error is not None:
            tag = "failure" if issubclass(error[0], AssertionError) else "error"
            self._fault(tag, test, error, f"in the subtest {subtest.id()[len(test.id()) :].strip()}")

    def _skip(self, test: Any, reason: str) -> None:
        if not hasattr(test, "test_case"):  # a skipped subtest does not skip its test
            self._add(test, "skipped", "", reason)

    def _add(self, test: Any, tag: str, text: str, message: str) -> None:
        child = self._junit.element(tag, text, message)
        if self._running is None:  # from setUpClass or its like, outside any test
            self._writer.add(self._about(test), [child])
        else:
            self._children.append(child)

    def _finish(self) -> None:
        os.environ.pop(BUSY, None)
        if not self._result.shouldStop:
            self._writer.close()

    def _about(self, test: Any) -> dict[str, object]:
        selector = test._testMethodName if _failed_to_load(test) else test.id()
        owner, _, name = selector.rpartition(".")
        if " (" in selector:  # "setUpClass (module.Class)"
            name, _, owner = selector.rstrip(")").partition(" (")
        if _failed_to_load(test):
            owner, name = "", selector
        return {"selector": selector, "classname": owner, "name": name, "file": self._file(test)}

    def _file(self, test: Any) -> str | None:
        module = type(test).__module__
        path = (
            None if module.startswith(("unittest.", "doctest")) else getattr(sys.modules.get(module), "__file__", None)
        )
        return self._junit.repository_path(path, self.request["root"]) if path else None


def _both(first: Any, second: Any) -> Any:
    def call(*args: Any, **kwargs: Any) -> Any:
        first(*args, *kwargs.values())
        return second(*args, **kwargs)

    return call


def _failed_to_load(test: Any) -> bool:
    return type(test).__name__ == "_FailedTest"


def _flatten(suite: Any) -> Iterator[Any]:
    for test in suite:
        yield from _flatten(test) if hasattr(test, "__iter__") else [test]


def _run_shadowed_sitecustomize() -> None:
    """The environment may have a `sitecustomize` of its own, which this one hides."""
    from importlib import machinery, util

    others = [path for path in sys.path if Path(path) != Path(__file__).parent]
    spec = machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        spec.loader.exec_module(util.module_from_spec(spec))


if __name__ == "sitecustomize":
    if BUSY not in os.environ:
        install()
    _run_shadowed_sitecustomize()
