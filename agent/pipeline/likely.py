"""Chooses the code and the tests that a role is shown before its first turn, from the ranker's files."""

from collections.abc import Sequence

from agent.index.excerpts import code_lines, ranges_of
from agent.index.locate import RankedFile
from agent.pipeline.briefing import describe_code
from agent.tools.tool import ToolContext

FILES_SHOWN = 3
# Of the best match, and of each later one.
FIRST_LINES = 90
LATER_LINES = 35


def likely_code(context: ToolContext, hits: Sequence[RankedFile]) -> str:
    """Show the best definitions of the best files. A line that two of them share is shown once."""
    working_copy = context.working_copy
    ranges: list[tuple[str, int, int]] = []
    for hit in hits[:FILES_SHOWN]:
        source, lines = working_copy.repo.read(working_copy.tree, hit.path) or b"", set[int]()
        for symbol in hit.symbols[: 3 if hit is hits[0] else 1]:
            most = LATER_LINES if ranges or lines else FIRST_LINES
            lines.update(code_lines(symbol._replace(path=hit.path), source, most))
        ranges += [(hit.path, *each) for each in ranges_of(sorted(lines))]
    return describe_code(context, ranges)


def likely_tests(context: ToolContext, hits: Sequence[RankedFile]) -> list[str]:
    """List the tests of the best files. In a small project all are equally close, so ranked ones go first."""
    ranks = {hit.path: rank for rank, hit in enumerate(hits)}
    related = (context.working_copy.related_tests([hit.path]) for hit in hits[:2])
    tests = dict.fromkeys(test for each in related for test in each)
    return sorted(tests, key=lambda path: ranks.get(path, len(ranks)))
