"""The pytest plugin: runs the tests that were asked for, continues after failures, and reports each by its node id."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import pytest
from darner_junit import Writer, element, load_request, repository_path

REQUEST = load_request("darner_pytest")
ROOT: str = REQUEST["root"]
TESTS: list[tuple[str | None, str]] = REQUEST["tests"]


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> Any:
    """Keeps pytest-cov out of a narrow run, where its reports cost more than the tests."""
    if TESTS:
        early_config.known_args_namespace.cov_source = []
    yield


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: Any) -> None:
    option = config.option
    option.maxfail = 0
    option.continue_on_collection_errors = True
    option.tbstyle = "short"
    if REQUEST["in_order"]:
        option.dist, option.tx, option.numprocesses = "no", [], 0
    if TESTS:  # Old versions of pytest-cov look here too.
        option.cov_source = []
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Reporter(config))


@pytest.hookimpl(tryfirst=True)
def pytest_collection(session: Any) -> None:
    if TESTS and all(file for file, _ in TESTS):
        paths = [Path(ROOT, file or "") for file, name in TESTS if name or not _is_data(Path(ROOT, file or ""))]
        session.config.args = [str(path) for path in dict.fromkeys(paths)] or session.config.args


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_collection_modifyitems(config: Any, items: list[Any]) -> Any:
    """Selects here and not by arguments, because one id that this tree lacks would stop pytest from running any."""
    yield
    if TESTS:
        positions = {(file, name): index for index, (file, name) in reversed(list(enumerate(TESTS)))}
        ranked = [(_position(config, item.nodeid, positions), item) for item in items]
        kept = [pair for pair in ranked if pair[0] < len(TESTS)]
        items[:] = [item for _, item in (sorted(kept, key=lambda pair: pair[0]) if REQUEST["in_order"] else kept)]


def pytest_collection_finish() -> None:
    """A pytest that the tests themselves start is none of Darner's business."""
    os.environ["PYTEST_ADDOPTS"] = os.environ.get("PYTEST_ADDOPTS", "").replace("-p darner_pytest", "").strip()
    if not os.environ["PYTEST_ADDOPTS"]:
        del os.environ["PYTEST_ADDOPTS"]


def _is_data(path: Path) -> bool:
    return path.is_file() and path.suffix != ".py"


def _split(config: Any, nodeid: str) -> tuple[str, str]:
    path, _, name = nodeid.partition("::")
    return repository_path(Path(str(config.rootdir), path), ROOT), name


def _position(config: Any, nodeid: str, positions: dict[tuple[str | None, str], int]) -> int:
    """The first target that names the test, its function, a class around it, its file or a folder above that."""
    file, name = _split(config, nodeid)
    parts = name.partition("[")[0].split("::")
    own = name[len("::".join(parts[:-1])) :].lstrip(":")
    names = {name, own, parts[-1], *("::".join(parts[:length]) for length in range(len(parts) + 1))}
    places = [None, file, *(str(parent) for parent in Path(file).parents)]
    return min(positions.get((place, each), len(TESTS)) for place in places for each in names)


class Reporter:
    def __init__(self, config: Any) -> None:
        self._config = config
        self._writer = Writer(REQUEST["out"])
        self._phases: dict[str, list[Any]] = {}
        self._interrupted = False

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self._writer.add(self._about(report.nodeid), [element("error", report.longreprtext, "collection failure")])
        elif report.skipped:
            self._writer.add(self._about(report.nodeid), [_skipped(report)])

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._writer.start(self._about(nodeid))

    def pytest_runtest_logreport(self, report: Any) -> None:
        self._phases.setdefault(report.nodeid, []).append(report)
        if report.when not in ("setup", "call") or report.outcome == "rerun":
            self._finish(report.nodeid)

    def pytest_keyboard_interrupt(self) -> None:
        self._interrupted = True

    def pytest_internalerror(self) -> None:
        self._interrupted = True

    def pytest_sessionfinish(self) -> None:
        if not self._interrupted and not self._phases:
            self._writer.close()

    def _finish(self, nodeid: str) -> None:
        phases = self._phases.pop(nodeid)
        children = [_failure(phase) for phase in phases if phase.outcome in ("failed", "rerun")]
        if children:
            children.append(element("system-out", (phases[-1].capstdout + phases[-1].capstderr)[-2000:]))
        else:  # a skipped subtest has a context, and does not skip its test
            children = [_skipped(phase) for phase in phases if phase.skipped and not hasattr(phase, "context")]
        line = phases[0].location[1]
        seconds = round(sum(phase.duration for phase in phases), 4)
        self._writer.add({**self._about(nodeid), "line": None if line is None else line + 1, "time": seconds}, children)

    def _about(self, nodeid: str) -> dict[str, object]:
        """`classname` and `name` are as in pytest's own reports."""
        file, name = _split(self._config, nodeid)
        head, bracket, parameters = name.partition("[")
        module = nodeid.partition("::")[0].replace("/", ".")
        *owners, last = [module[:-3] if module.endswith(".py") else module, *filter(None, head.split("::"))]
        selector = f"{file}::{name}" if name else file
        return {"selector": selector, "classname": ".".join(owners), "name": last + bracket + parameters, "file": file}


def _failure(report: Any) -> str:
    if report.when == "call":
        return str(element("failure", report.longreprtext))
    return str(element("error", report.longreprtext, f"failed on {report.when}"))


def _skipped(report: Any) -> str:
    reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else "expected failure"
    return str(element("skipped", message=reason))
