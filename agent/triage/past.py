"""What the tests did in earlier commits. One run serves every test that is still in question."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from agent.testing.report import Case
from agent.triage.executor import ProbeExecutor
from agent.triage.probes import Probe, Selection
from agent.triage.sighting import Sighting, State

# What runs with a test: only the others in question, its file, or the whole suite.
Company = Literal["none", "file", "all"]

# In these languages a test keeps its name when it moves to another file of its folder.
_NAMED_BY_PACKAGE = (".go", ".rs")


def sight(
    lab: ProbeExecutor, probe: Probe, tree: str, tests: Sequence[Case], limit: float | None = None
) -> dict[str, Sighting]:
    """Runs just these tests. Those that a crash kept from running get a run of their own."""
    seen = lab.run(probe, tree, tests, limit=limit)
    missing = [test for test in tests if test.id not in seen.report.by_id]
    again = seen.narrowed and seen.cut_short and 0 < len(missing) < len(tests)
    return {test.id: seen for test in tests} | (sight(lab, probe, tree, missing, limit) if again else {})


class Past:
    def __init__(self, lab: ProbeExecutor, probe: Probe, head: str, tests: Sequence[Case], company: Company) -> None:
        self.tests = list(tests)
        """Those still in question."""
        self.limit: float | None = None
        """The seconds after which a run counts as hanging."""
        self.latest: list[Sighting] = []
        self._lab = lab
        self._probe = probe
        self._head = head
        self._company = company
        self._states = {lab.repo.tree_of(head): dict.fromkeys((test.id for test in tests), State.FAILED)}

    def state(self, test: Case, rev: str, *, any_failure: bool = False) -> State:
        """Without `any_failure`, a tree that is broken in some other way says nothing about the test."""
        tree = self._lab.repo.tree_of(rev)
        if tree not in self._states:
            self._states[tree] = self._run(rev, any_failure)
        return self._states[tree][test.id]

    def _run(self, rev: str, any_failure: bool) -> dict[str, State]:
        states = dict.fromkeys((test.id for test in self.tests), State.ABSENT)
        then = self._as_they_were(rev)
        if not then:
            return states
        if self._company == "none":
            seen = sight(self._lab, self._probe, rev, list(then.values()), self.limit)
        else:
            files: Selection = [*dict.fromkeys(test.file or test for test in then.values())]
            together = self._lab.run(self._probe, rev, files if self._company == "file" else (), limit=self.limit)
            seen = {test.id: together for test in then.values()}
        self.latest = list(seen.values())
        for name, test in then.items():
            says_nothing = not any_failure and seen[test.id].is_another_breakage(test)
            states[name] = State.UNUSABLE if says_nothing else seen[test.id].state_of(test)
        return states

    def _as_they_were(self, rev: str) -> dict[str, Case]:
        """Each test under the name that its file had then. One whose file came later is left out."""
        repo = self._lab.repo
        came_later = {one.path: one.old_path for one in repo.changes(rev, self._head) if one.status != "modified"}
        then = {}
        for test in self.tests:
            if not test.file or test.file not in came_later:
                then[test.id] = test
            elif old := came_later[test.file]:
                then[test.id] = _moved(test, test.file, old)
            elif test.file.endswith(_NAMED_BY_PACKAGE) and repo.lookup(f"{rev}:{posixpath.dirname(test.file)}"):
                then[test.id] = replace(test, file=None)
        return then


def _moved(test: Case, new: str, old: str) -> Case:
    def renamed(text: str) -> str:
        if text.startswith(new):
            return old + text.removeprefix(new)
        # A module's dotted name starts somewhere along its path.
        before, after = (posixpath.splitext(path)[0].split("/") for path in (old, new))
        starts = (start for start in range(len(after)) if f"{text}.".startswith(".".join(after[start:]) + "."))
        start = next(starts, None)
        return text if start is None else ".".join(before[start:]) + text.removeprefix(".".join(after[start:]))

    return replace(test, id=renamed(test.id), classname=renamed(test.classname), file=old)
