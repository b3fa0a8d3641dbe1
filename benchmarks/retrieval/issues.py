"""The issues, and what each signal says about their shortlisted files."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import groupby
from pathlib import Path

from agent.index.index import Index
from agent.index.locate import Reranker, handicap
from agent.index.ranking.clues import read_clues
from agent.index.ranking.search import Search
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
        index = Index.build(releases / release, cache_dir=cache)
        yield from ((issue, index) for issue in same)


def extract(issue: Issue, index: Index, semantic: Reranker | None = None) -> Example:
    search = Search(index.catalog, read_clues(issue.text), {})
    shortlist, evidence = gather(search)
    if semantic:
        evidence["semantic"] = semantic(shortlist)
    paths = list(shortlist.scores)
    signals = {name: [found.values.get(path, 0.0) for path in paths] for name, found in evidence.items()}
    return Example(issue.id, issue.project, issue.fixed, paths, [handicap(search, evidence, p) for p in paths], signals)


def save(examples: list[Example], path: Path) -> None:
    path.write_text(json.dumps([asdict(example) for example in examples]))


def load(path: Path) -> list[Example]:
    return [Example(**fields) for fields in json.loads(path.read_text())]


def _folder_name(filename: str) -> str:
    return filename.removesuffix(".tar.gz").removesuffix(".tar.bz2").removesuffix(".zip")
