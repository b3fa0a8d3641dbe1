"""Finds earlier pull requests that resemble a task, and describes them for the planner."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from agent.config.settings import Settings
from agent.domain.task import PAST_FIXES, Task
from agent.errors import ServiceFailed
from agent.hosts.github.client import GitHub
from agent.hosts.github.errors import NotFound
from agent.hosts.github.records import ChangedFile, PullRequest
from agent.index.terms import terms_of
from agent.publish.conventions.layout import part_of
from agent.publish.marker import read_marker
from agent.safety.untrusted import strip_hidden
from agent.text import truncate_counting
from agent.triggers.access import may_direct
from agent.triggers.past_fixes.surviving_lines import CommitFiles
from agent.workspace.repository import Repository

# One request for each hundred, and one for the files of each candidate.
PULL_REQUESTS_SEARCHED = 500
_CANDIDATES_FOR_EACH_SHOWN = 3
_FILES_READ = 30
_LEAST_SIMILARITY = 0.15
_LEAST_STANDING = 0.2
_TIMEOUT = 15
_TEXT_CHARACTERS = 500
_DIFF_CHARACTERS = 1000
_CLOSES = re.compile(r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d{1,9})\b", re.IGNORECASE)


@dataclass(frozen=True)
class PastFix:
    pull: PullRequest
    files: list[ChangedFile]
    similarity: float
    standing: float


def with_past_fixes(task: Task, github: GitHub, repo: Repository, settings: Settings) -> Task:
    """Add similar past fixes to the task's evidence. They are optional, so GitHub is asked once and may fail."""
    if task.plan or task.red_run or not settings.past_fixes:
        return task
    github = github.hurried(_TIMEOUT)
    with suppress(ServiceFailed):
        if found := find_past_fixes(task, github, repo, settings):
            text = "\n\n".join(_describe(each, github, settings) for each in found)
            return task.model_copy(update={"evidence": task.evidence | {PAST_FIXES: text}})
    return task


def find_past_fixes(task: Task, github: GitHub, repo: Repository, settings: Settings) -> list[PastFix]:
    """Rank past pull requests by their similarity times the share of their code that survives."""
    pulls = [pull for pull in github.pulls.closed(PULL_REQUESTS_SEARCHED) if pull.merged_at or _is_own(pull, github)]
    scores = similarities(terms(task.title, task.body), [terms(pull.title, _searchable(pull)) for pull in pulls])
    # However it was worded, a rejected attempt at this very task is as like it as anything can be.
    scores = [1.0 if _tried(task, pull, github) else score for pull, score in zip(pulls, scores, strict=True)]
    likely = sorted(zip(scores, pulls, strict=True), key=lambda pair: -pair[0])
    today, found = CommitFiles(repo, task.start), []
    for similarity, pull in likely[: settings.past_fixes * _CANDIDATES_FOR_EACH_SHOWN]:
        if similarity >= _LEAST_SIMILARITY:
            files = github.pulls.files(pull.number, _FILES_READ)
            found.append(PastFix(pull, files, similarity, today.standing(files, merged=bool(pull.merged_at))))
    standing = (each for each in found if each.standing >= _LEAST_STANDING or _tried(task, each.pull, github))
    return sorted(standing, key=lambda each: -each.similarity * each.standing)[: settings.past_fixes]


def _is_own(pull: PullRequest, github: GitHub) -> bool:
    return read_marker(pull.body or "") is not None and pull.author == github.accounts.own_login


def _tried(task: Task, pull: PullRequest, github: GitHub) -> bool:
    marker = None if pull.merged_at else read_marker(pull.body or "")
    return bool(marker and marker.task and marker.task.key == task.key and _is_own(pull, github))


def _account(pull: PullRequest) -> str:
    """Return the author's description of a pull request, without the parts that Darner writes on every one."""
    return strip_hidden(part_of(pull.body or "", "description") or (pull.body or "")[: 20 * _TEXT_CHARACTERS])


def _searchable(pull: PullRequest) -> str:
    marker = read_marker(pull.body or "")
    return f"{marker.task.title}\n{_account(pull)}\n{marker.task.body}" if marker and marker.task else _account(pull)


def _describe(fix: PastFix, github: GitHub, settings: Settings) -> str:
    pull = fix.pull
    if pull.merged_at:
        state = f"merged on {pull.merged_at:%Y-%m-%d}; {fix.standing:.0%} of its lines still stand"
    else:
        state = f"yours, and REJECTED; {fix.standing:.0%} of the code that it changed is still as it was"
    lines = [f"Pull request {pull.number} ({state}): {strip_hidden(pull.title)}", _short(_account(pull))]
    for number in islice(dict.fromkeys(_CLOSES.findall(pull.body or "")), 2):
        with suppress(NotFound):
            issue = github.issues.get(int(number))
            lines.append(f"Its issue: {strip_hidden(issue.title)}. {_short(strip_hidden(issue.body or ''))}")
    if not pull.merged_at:
        lines.append(f"Why it was rejected: {_reason(pull, github, settings)}")
    diff = "\n".join(f"--- {file.filename}\n{file.patch}" for file in fix.files if file.patch)
    lines += [
        f"Files: {_short(', '.join(file.filename for file in fix.files))}",
        truncate_counting(diff, _DIFF_CHARACTERS),
    ]
    return "\n".join(filter(None, lines))


def _reason(pull: PullRequest, github: GitHub, settings: Settings) -> str:
    """Quote the last comments of those who could have merged a rejected pull request."""
    comments = [*github.issues.comments(pull.number), *github.reviews.comments(pull.number)]
    said = [(each.created_at, each.user, each.body) for each in comments]
    said += [(each.submitted_at, each.user, each.body or "") for each in github.reviews.submitted(pull.number)]
    words = (
        f"{user.login}: {_short(strip_hidden(body))}"
        for _, user, body in sorted(said, key=lambda entry: entry[0], reverse=True)
        if user and body.strip() and not read_marker(body) and may_direct(user, github, settings)
    )
    return " Before that, ".join(islice(words, 2)) or "nobody said."


def _short(text: str) -> str:
    return truncate_counting(" ".join(text.split()), _TEXT_CHARACTERS)


_CHARACTERS = 4000
_TITLE_WEIGHT = 3
# In a short history, too few texts show that these say nothing.
_EMPTY_WORDS = (
    "a an and are as at be but by can do does for from get give has have if in is it its no not of on or should so "
    "that the then this to too was we when which will with fix fixes bug issue add update use change test"
)


def terms(title: str, body: str) -> Counter[str]:
    empty = set(terms_of(_EMPTY_WORDS))
    return Counter(term for term in terms_of(title) * _TITLE_WEIGHT + terms_of(body[:_CHARACTERS]) if term not in empty)


def similarities(query: Mapping[str, int], documents: Sequence[Mapping[str, int]]) -> list[float]:
    """Score each document by TF-IDF cosine. That lies between 0 and 1, so one threshold serves any repository."""
    frequency = Counter(term for document in documents for term in document)

    def unit_vector(counts: Mapping[str, int]) -> dict[str, float]:
        weights = {
            term: (1 + math.log(count)) * math.log(1 + len(documents) / max(frequency[term], 1))
            for term, count in counts.items()
        }
        length = math.hypot(*weights.values()) or 1
        return {term: weight / length for term, weight in weights.items()}

    wanted = unit_vector(query)
    return [sum(weight * wanted.get(term, 0) for term, weight in unit_vector(each).items()) for each in documents]
