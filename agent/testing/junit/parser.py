"""Walks a report without building its tree, so that memory does not grow with the file."""

from collections.abc import Iterable
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement
from xml.parsers import expat

from agent.testing.frames import clean_path
from agent.testing.junit.cases import OUTPUT_LIMIT, SuiteScope, add_results, bare_case, source_file
from agent.testing.junit.merging import CaseMerger
from agent.testing.report import Case, ReportCounts

MAX_TAG_BYTES = 16 << 20
MAX_DEPTH = 200
DETAILED_FAILURES = 5000
"""Failures after this many keep only the start of their message."""

_TEXT_LIMIT = 32_000
_MAX_RESULTS = 50
_SUITES = frozenset({"testsuites", "testsuite", "testrun"})
_FAULTS = frozenset({"failure", "error"})
_RETRIES = frozenset({"flakyFailure", "flakyError", "rerunFailure", "rerunError"})
_OUTPUTS = frozenset({"system-out", "system-err"})
_RESULTS = _FAULTS | _RETRIES | _OUTPUTS | {"skipped"}


class NotJUnit(Exception):
    """Well-formed, but another kind of XML."""


class UnsafeReport(Exception):
    """Reading on would cost unbounded time or memory."""


@dataclass(slots=True)
class _OpenSuite:
    scope: SuiteScope
    name: str
    declared_failures: int
    faults_before: int
    last_fault: Case | None = None


class ReportParser:
    def __init__(self, *, keep_passed: bool) -> None:
        self.ledger = CaseMerger(keep_passed=keep_passed)
        self.counts = ReportCounts()
        self.unexplained = 0
        """Failures that a header counts, in suites that show none."""
        self._faults = 0
        self._suites: list[_OpenSuite] = []
        self._scope = SuiteScope()
        self._case: Case | None = None
        self._element: Element | None = None
        self._children: list[Element | None] = []
        self._text = ""
        self._expat = expat.ParserCreate("utf-8")
        self._expat.buffer_text = True
        self._expat.StartElementHandler = self._start_root
        self._expat.EndElementHandler = self._end
        self._expat.EntityDeclHandler = _refuse_entities

    def parse(self, chunks: Iterable[bytes]) -> None:
        """Read the report's chunks into the ledger.

        Raises `ExpatError`, `NotJUnit` or `UnsafeReport`. What was read before that stays in the ledger.
        """
        fed = 0
        try:
            for chunk in chunks:
                self._expat.Parse(chunk, False)
                fed += len(chunk)
                if fed - self._expat.CurrentByteIndex > MAX_TAG_BYTES:
                    raise UnsafeReport(f"it has a single tag of more than {MAX_TAG_BYTES >> 20} MB")
            self._expat.Parse(b"", True)
        finally:
            self._salvage_open_case()

    def _start_root(self, tag: str, attributes: dict[str, str]) -> None:
        prefix, _, local = tag.rpartition(":")
        if local not in _SUITES and local != "testcase":
            raise NotJUnit(f"its root is <{tag[:60]}>")
        self._expat.StartElementHandler = self._start
        if prefix:
            self._expat.StartElementHandler = lambda name, values: self._start(name.rpartition(":")[2], values)
            self._expat.EndElementHandler = lambda name: self._end(name.rpartition(":")[2])
        self._start(local, attributes)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "testcase":
            if self._case is not None:  # a case inside a case counts by itself
                self._salvage_open_case(complete=True)
            self._case = bare_case(attributes, self._scope)
        elif self._case is None and tag in _SUITES and not self._children:
            self._open_suite(tag, attributes)
        else:
            self._open_child(tag, attributes)

    def _end(self, tag: str) -> None:
        if self._children:
            self._close_child()
        elif self._case is not None:
            self._close_case(self._case)
        elif tag in _SUITES and self._suites:  # a case inside a case leaves end tags without a start
            self._close_suite()

    def _close_case(self, case: Case) -> None:
        counts, element = self.counts, self._element
        counts.cases += 1
        if element is not None:
            self._element = None
            tags = {child.tag for child in element}
            if not tags <= _OUTPUTS:
                add_results(case, element, detailed=self._faults < DETAILED_FAILURES)
                counts.failed += "failure" in tags
                counts.errored += "error" in tags and "failure" not in tags
                counts.skipped += "skipped" in tags and not tags & _FAULTS
        if case.status != "passed" or case.flaky:
            self._note_fault(case)
        self._case = None
        self.ledger.add(case, self._scope)

    def _note_fault(self, case: Case) -> None:
        if case.status != "skipped":
            self._faults += 1
            if self._suites:
                self._suites[-1].last_fault = case

    def _open_suite(self, tag: str, attributes: dict[str, str]) -> None:
        if len(self._suites) >= MAX_DEPTH:
            raise UnsafeReport(f"its suites are nested more than {MAX_DEPTH} deep")
        self.ledger.note_suite(attributes.get("name", ""))
        name = attributes.get("name", "")[:300] if tag == "testsuite" else ""
        file = attributes.get("file") or attributes.get("filepath")
        path = " > ".join(filter(None, (self._scope.path, "" if name == "pytest" else name)))
        self._scope = SuiteScope(path, clean_path(file) if file else source_file(name) or self._scope.file)
        declared = (attributes.get(key, "").strip()[:9] for key in ("failures", "errors"))
        self._suites.append(_OpenSuite(self._scope, name, sum(int(n) for n in declared if n.isdecimal()), self._faults))

    def _close_suite(self) -> None:
        suite = self._suites.pop()
        self._scope = self._suites[-1].scope if self._suites else SuiteScope()
        if suite.declared_failures and self._faults == suite.faults_before:
            self.unexplained += suite.declared_failures
            self._faults += 1

    def _open_child(self, tag: str, attributes: dict[str, str]) -> None:
        if len(self._children) >= MAX_DEPTH:
            raise UnsafeReport(f"its elements are nested more than {MAX_DEPTH} deep")
        child = None
        if not self._children and tag in _RESULTS:
            if self._element is None:
                self._element = Element("testcase")
            if len(self._element) < _MAX_RESULTS or self._element.find(tag) is None:
                child = SubElement(self._element, tag, {key: text[:_TEXT_LIMIT] for key, text in attributes.items()})
        elif tag == "stackTrace" and self._children and self._children[-1] is not None:
            child = SubElement(self._children[-1], tag)
        self._children.append(child)
        if child is not None:
            self._expat.CharacterDataHandler = self._collect

    def _collect(self, text: str) -> None:
        self._text += text
        if len(self._text) > 2 * _TEXT_LIMIT:
            self._text = f"{self._text[: _TEXT_LIMIT // 2]}\n[...]\n{self._text[-_TEXT_LIMIT:]}"

    def _close_child(self) -> None:
        child = self._children.pop()
        if child is not None:
            self._expat.CharacterDataHandler = None
            child.text, self._text = self._text, ""
        if self._case is None and not self._children and self._element is not None:
            element, self._element = self._element, None
            self._add_to_suite(element)

    def _add_to_suite(self, element: Element) -> None:
        """Record a result or output that belongs to no case, as when a suite's class cannot be loaded."""
        if not self._suites:
            return
        suite, child = self._suites[-1], element[0]
        if child.tag in _FAULTS:
            case = Case(suite.scope.path or "(suite)", suite.name or "(suite)", file=suite.scope.file)
            add_results(case, element, detailed=self._faults < DETAILED_FAILURES)
            case.failed_to_load |= "NoClassDefFound" in case.message or "ClassNotFound" in case.message
            self._note_fault(case)
            self.ledger.add(case, suite.scope)
        elif child.tag in _OUTPUTS and (fault := suite.last_fault) and not fault.frames and not fault.output:
            fault.output = (child.text or "").strip()[-OUTPUT_LIMIT:]

    def _salvage_open_case(self, *, complete: bool = False) -> None:
        """Keep a case that was cut off, but only if it had already failed."""
        while self._children:
            self._close_child()
        failed = self._element is not None and any(child.tag in _FAULTS for child in self._element)
        if self._case is not None and (failed or complete):
            self._close_case(self._case)


def _refuse_entities(*_: object) -> None:
    raise UnsafeReport("it declares XML entities, which no test runner writes")
