"""How often the real fix's files are ranked first, and what each signal adds to that."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from agent.config.index import IndexKeys
from agent.index.locate import load_semantic
from benchmarks.process import print_table
from benchmarks.retrieval.fitting import Table
from benchmarks.retrieval.issues import Example, Issue, extract, indexed

TOPS = {"Top 1": 1, "Top 5": 5, "Top 10": 10}
LAYERS = {
    "The task's words in the file": "text_match size",
    "Its title and opening": "title_match opening_match",
    "Words in the path": "path_match title_path_match",
    "Files and symbols that it names": "named_path named_module qualified_name defined_name prose_name title_name",
    "Stack frames": "stack_frame",
    "The best function or passage": "function_match title_function_match title_symbol_match title_words_together",
    "Names spelled out in words": "spelled_name word_pairs joined_words",
    "Quoted messages and code": "quoted_message shared_wording",
    "Tests that match": "matching_test matching_test_imports",
    "Imports and folders of likely files": "imported_by_match same_folder folder_below",
}


def by_project(table: Table) -> None:
    ranks = table.cross_validate(table.signals)
    sizes = Counter(table.projects.tolist())
    groups = {"All": np.ones(len(ranks), bool)} | {p: table.projects == p for p, n in sizes.most_common() if n >= 10}
    groups["The others"] = np.array([sizes[project] < 10 for project in table.projects])
    rows = ((name, members.sum(), *_shares(ranks[members])) for name, members in groups.items())
    print_table(("Cross-validated by project", "Issues", *TOPS), rows)


def by_layer(table: Table) -> None:
    rows, so_far = [], []
    for name, signals in LAYERS.items():
        so_far += signals.split()
        others = [signal for signal in table.signals if signal not in signals.split()]
        rows.append((name, *(" / ".join(_shares(table.cross_validate(each))) for each in (so_far, others))))
    print_table(("Evidence", "With the rows above", "All but this row"), rows)


def semantic_gain(issues: list[Issue], examples: list[Example], releases: Path, cache: Path) -> float:
    """On the issues that it is meant for. Returns its fitted weight."""
    rerank, seconds = load_semantic(IndexKeys().embedding_model), []

    def timed(*arguments):
        started = time.process_time()
        evidence = rerank(*arguments)
        seconds.append(time.process_time() - started)
        return evidence

    vague = {example.id for example in examples if _names_nothing(example)}
    chosen = indexed([issue for issue in issues if issue.id in vague], releases, cache)
    reranked = {issue.id: extract(issue, index, timed) for issue, index in chosen}
    blank = [replace(each, signals=each.signals | {"semantic": [0.0] * len(each.paths)}) for each in examples]
    table = Table([reranked.get(example.id, example) for example in blank])
    members = np.array([example.id in vague for example in examples])
    plain, meant = (table.cross_validate(each)[members] for each in (table.signals[:-1], table.signals))
    rows = [("Without", *_shares(plain), ""), ("With", *_shares(meant), f"{np.mean(seconds):.1f}")]
    print_table((f"Semantic search, on {len(vague)} issues", *TOPS, "CPU s for each"), rows)
    print(f"\nIt ranks {(meant < plain).sum()} of them better and {(meant > plain).sum()} worse.")
    return table.fit(table.signals)["semantic"]


def _names_nothing(example: Example) -> bool:
    """No path, no stack frame, and no name in its title that points to one place."""
    return all(max(example.signals[name]) < 0.6 for name in ("named_path", "stack_frame", "title_name"))


def _shares(ranks: np.ndarray) -> Sequence[str]:
    return [f"{(ranks <= top).mean():.1%}" for top in TOPS.values()]
