"""The form that a repository gives its commit subjects, learned from the latest ones."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from agent.domain.proof import ProofKind
from agent.workspace.repository import Repository

_COMMITS = 50
_FEWEST_COMMITS = 3
# The share of subjects that makes a habit a convention.
_MOST = 0.6
_TYPES = "build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test"
_CONVENTIONAL = re.compile(rf"(?:{_TYPES})(?:\((?P<area>[^()]+)\))?!?: (?P<words>.+)")
_TICKET = re.compile(r"(?P<open>\[?)[A-Z][A-Z0-9_]+-\d+(?P<close>\]?:?) (?P<words>.+)")
_AREA = re.compile(r"(?P<open>\[)?(?P<area>[\w./-]+)(?(open)\]|:) (?P<words>.+)")
_LINTERS = re.compile(r"\.commitlintrc(\.\w+)?|commitlint\.config\.\w+|\.cz\.(toml|json|yaml)")
_TYPE_OF = {
    ProofKind.FEATURE: "feat",
    ProofKind.REFACTOR: "refactor",
    ProofKind.DOCS: "docs",
    ProofKind.TESTS: "test",
    ProofKind.DEPENDENCY: "build",
    ProofKind.UNTESTED: "chore",
}


@dataclass(frozen=True)
class ChangeSummary:
    title: str
    kind: ProofKind
    paths: Sequence[str]
    ticket: str | None = None


def subject_in(repo: Repository, commit: str, change: ChangeSummary, convention: str) -> str:
    if convention == "plain":
        return subject(change, [])
    linted = any(map(_LINTERS.fullmatch, repo.git("ls-tree", "--name-only", commit).decode().splitlines()))
    return subject(change, _recent_subjects(repo, commit), conventional=linted or convention == "conventional")


def subject(change: ChangeSummary, history: Sequence[str], *, conventional: bool = False) -> str:
    suffix = f" ({change.ticket})" if change.ticket and change.ticket not in change.title else ""
    if conventional or _usual(_CONVENTIONAL, history):
        if _CONVENTIONAL.fullmatch(change.title):
            return change.title + suffix
        examples = _matches(_CONVENTIONAL, history)
        area = _known_area(examples, change.paths)
        words = _cased(change.title, [each["words"] for each in examples] or ["lower case"])
        return f"{_TYPE_OF.get(change.kind, 'fix')}{f'({area})' if area else ''}: {words}{suffix}"
    if examples := _usual(_TICKET, history):
        prefix = f"{examples[0]['open']}{change.ticket}{examples[0]['close']} " if suffix else ""
        return prefix + _cased(change.title, [each["words"] for each in examples])
    examples = _usual(_AREA, history)
    if not _AREA.fullmatch(change.title) and (area := _known_area(examples, change.paths)):
        prefix = f"[{area}]" if examples[0]["open"] else f"{area}:"
        return f"{prefix} {_cased(change.title, [each['words'] for each in examples])}{suffix}"
    return _cased(change.title, history if len(history) >= _FEWEST_COMMITS and not examples else []) + suffix


def _recent_subjects(repo: Repository, commit: str) -> list[str]:
    def read() -> list[str]:
        log = repo.git("log", "--no-merges", f"--max-count={_COMMITS}", "--format=%an%x00%s", commit)
        return log.decode(errors="replace").split("\n")[:-1]

    lines = read()
    if len(lines) < _COMMITS and repo.deepen(_COMMITS):
        lines = read()
    # Bots bring conventions of their own.
    return [text for author, _, text in (line.partition("\0") for line in lines) if not author.endswith("[bot]")]


def _matches(form: re.Pattern[str], history: Iterable[str]) -> list[re.Match[str]]:
    return [match for text in history if (match := form.fullmatch(text))]


def _usual(form: re.Pattern[str], history: Sequence[str]) -> list[re.Match[str]]:
    matches = _matches(form, history)
    return matches if len(matches) >= max(_FEWEST_COMMITS, _MOST * len(history)) else []


def _known_area(examples: Sequence[re.Match[str]], paths: Sequence[str]) -> str | None:
    """Of the areas that earlier subjects name, the one that most of the changed files lie in."""
    places = [f"/{PurePosixPath(path).with_suffix('')}/".lower() for path in paths]
    used = Counter(each["area"] for each in examples if each["area"])
    fitting = {area: hits for area in used if (hits := sum(f"/{area.lower()}/" in place for place in places))}
    return max(fitting, key=lambda area: (fitting[area], used[area]), default=None)


def _cased(title: str, examples: Sequence[str]) -> str:
    """A first word such as `HTTPServer` keeps its capitals."""
    lower = examples and sum(text[:1].islower() for text in examples) >= _MOST * len(examples)
    return title[0].lower() + title[1:] if lower and re.match(r"[A-Z][a-z'-]*(\s|$)", title) else title
