"""The issues, and what each signal says about their shortlisted files."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import groupby
from pathlib import Path

import agent.index
from agent.index.index import Index
from agent.index.locate import RERANKED, Reranker, fitted_weights, handicap, ranked_scores
from agent.index.ranking.clues import read_clues
from agent.index.ranking.search import TaskSearch
from agent.index.ranking.signals import gather


@dataclass(frozen=True)
class Issue:
    id: str
    project: str
    release: str
    text: str
    fixed: list[str]


@dataclass(frozen=True)
class Example:
    """One issue as the ranker sees it. Each list has one entry for each of `paths`."""

    id: str
    project: str
    fixed: list[str]
    paths: list[str]
    handicaps: list[float]
    signals: dict[str, list[float]]


def read_issues(path: Path) -> list[Issue]:
    records = (json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line)
    return [Issue(r["id"], r["package"], _folder_name(r["filename"]), r["issue"], r["files"]) for r in records]


def indexed(issues: list[Issue], releases: Path, cache: Path) -> Iterator[tuple[Issue, Index]]:
    for release, same in groupby(sorted(issues, key=lambda issue: issue.release), key=lambda issue: issue.release):
        index = Index.build(releases / release, cache_dir=cache, parse_tests=False)
        yield from ((issue, index) for issue in same)


def extract(issue: Issue, index: Index, semantic: Reranker | None = None) -> Example:
    search = TaskSearch(index.catalog, read_clues(issue.text), {})
    shortlist, evidence = gather(search)
    if semantic:
        evidence["semantic"] = semantic(
            shortlist, list(ranked_scores(shortlist, evidence, fitted_weights()))[:RERANKED]
        )
    paths = list(shortlist.scores)
    signals = {name: [found.values.get(path, 0.0) for path in paths] for name, found in evidence.items()}
    return Example(issue.id, issue.project, issue.fixed, paths, [handicap(search, evidence, p) for p in paths], signals)


def examples_of(issues: list[Issue], releases: Path, cache: Path) -> list[Example]:
    """Kept in `cache` for as long as the issues and the index's code stay the same, so that refitting takes seconds."""
    digest = hashlib.sha256(repr(issues).encode())
    for source in sorted(Path(agent.index.__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    saved = cache / f"examples-{digest.hexdigest()[:16]}.json"
    if not saved.exists():
        saved.write_text(json.dumps([asdict(extract(*pair)) for pair in indexed(issues, releases, cache)]))
    return [Example(**fields) for fields in json.loads(saved.read_text())]


def _folder_name(filename: str) -> str:
    return filename.removesuffix(".tar.gz").removesuffix(".tar.bz2").removesuffix(".zip")
