"""What the project's own CI made of a pull request's head, as a part of its description."""

import base64
import posixpath
import re
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from agent.publish.conventions.layout import part_of, with_parts
from agent.publish.render import render
from agent.testing.report import Case, Report, combine

# How the proof's own line starts, before and after CI has run the rest.
_PARTIAL, _COMPLETED = "- ⚠️ Partial:", "- ✅ Completed by CI. In the sandbox,"
_MAX_BYTES = 4000


@dataclass(frozen=True)
class RunSummary:
    """One workflow run, with its jobs by how they ended."""

    name: str
    url: str
    # None while it is going on.
    conclusion: str | None
    passed: Sequence[str] = ()
    failed: Sequence[str] = ()
    skipped: Sequence[str] = ()

    @property
    def has_ended(self) -> bool:
        return self.conclusion not in (None, "action_required")

    @property
    def is_red(self) -> bool:
        return bool(self.failed) or (self.has_ended and self.conclusion not in ("success", "skipped", "neutral"))


@dataclass(frozen=True)
class CiReport:
    commit: str
    runs: Sequence[RunSummary]
    # False once a person has pushed on top of the proven commit.
    is_proven_tree: bool
    is_partial: bool = False
    # Of the files that a partial proof left out, those that CI's reports do not show to pass. None if none are known.
    not_shown: Sequence[str] | None = None

    @property
    def state(self) -> str:
        if any(run.is_red for run in self.runs):
            return "failed"
        if not all(run.has_ended for run in self.runs):
            return "not finished"
        return "passed" if any(run.passed for run in self.runs) else "ran no job"

    @property
    def completes_proof(self) -> bool:
        return self.is_partial and self.is_proven_tree and self.state == "passed" and self.not_shown == []


def is_partial(body: str) -> bool:
    return any(line.startswith((_PARTIAL, _COMPLETED)) for line in (part_of(body, "proof") or "").splitlines())


def with_ci_report(body: str, report: CiReport) -> str:
    parts = {"ci": render("ci_report", limit=_MAX_BYTES, report=report)}
    if report.is_proven_tree and (proof := part_of(body, "proof")):
        old, new = (_PARTIAL, _COMPLETED) if report.completes_proof else (_COMPLETED, _PARTIAL)
        parts["proof"] = proof.replace(f"\n{old}", f"\n{new}", 1)
    return with_parts(body, parts)


def not_shown_to_pass(wanted: Collection[str], files: Iterable[str], reports: Sequence[Report]) -> list[str]:
    """List the wanted test files of which the reports have no test, or one that failed or was skipped in every leg."""
    report, finder = combine(reports), _FileFinder(files)
    statuses = defaultdict(set)
    for case in () if report.problems else report.cases:
        statuses[finder.file_of(case)].add(case.status)
    return [path for path in wanted if statuses[path] != {"passed"}]


class _FileFinder:
    """Finds the file of a reported test. Reporters give a path from any folder, or only a dotted class name."""

    def __init__(self, files: Iterable[str]) -> None:
        self._by_name = defaultdict(list)
        for path in files:
            words = _words(posixpath.splitext(path)[0])
            self._by_name[words[-1]].append((words, path))

    def file_of(self, case: Case) -> str | None:
        dotted = _words(case.classname)
        names = (
            [_words(posixpath.splitext(case.file)[0])]
            if case.file
            else [dotted[:end] for end in range(len(dotted), 0, -1)]
        )
        for name in names:
            known = self._by_name.get(name[-1], ())
            # The name may lack the file's first folders, or else start with the runner's.
            alike = [path for words, path in known if words[-len(name) :] == name]
            alike = alike or [path for words, path in known if name[-len(words) :] == words]
            if alike:
                # Where it could be either of two files, it vouches for neither.
                return alike[0] if len(alike) == 1 else None
        return None


def _words(path: str) -> list[str]:
    return re.findall(r"[^./\\]+", path) or [""]


def pack_files(chosen: Collection[str], files: Sequence[str]) -> str | None:
    """Name some of a tree's files in few characters, with a bit for each. None if one of them is not in the tree."""
    wanted = set(chosen)
    if not wanted.issubset(files):
        return None
    bits = sum(1 << place for place, path in enumerate(files) if path in wanted)
    return base64.urlsafe_b64encode(zlib.compress(bits.to_bytes(len(files) // 8 + 1, "little"))).decode()


def unpack_files(packed: str, files: Sequence[str]) -> list[str] | None:
    try:
        data = zlib.decompressobj().decompress(base64.urlsafe_b64decode(packed), len(files) // 8 + 1)
    except (ValueError, zlib.error):
        return None
    if len(data) <= len(files) // 8:
        return None
    return [path for place, path in enumerate(files) if data[place // 8] >> place % 8 & 1]
