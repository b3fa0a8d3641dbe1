"""`darner locate` as a whole process: beside aider's repository map, and on ten times the code."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.process import DARNER, Cost, cost_of, print_table

AIDER_MAP = Path(__file__).with_name("aider_map.py")
WARM_RUNS = 3


def beside_aider(release: Path, issue: str, aider_python: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        # Aider writes its cache into the folder.
        root, issue_file = shutil.copytree(release, Path(scratch, "code")), Path(scratch, "issue.md")
        issue_file.write_text(issue, encoding="utf-8")
        ours = _cold_and_warm(_locate(issue_file, Path(scratch, "cache")), root)
        theirs = _cold_and_warm([aider_python.absolute(), AIDER_MAP.absolute(), issue_file], root)
    rows = (
        (state, _shown(one), _shown(other), f"{other.wall / one.wall:.1f}", f"{other.cpu / one.cpu:.1f}")
        for state, one, other in zip(("Cold", "Warm"), ours, theirs, strict=True)
    )
    print_table((release.name, "`darner locate`", "aider's map", "Times faster, wall", "CPU"), rows)


def scaling(package: Path, issue: str) -> None:
    """Every copy of a file gets a line of its own, so that the cache cannot serve one for another."""
    sources = {path.relative_to(package): path.read_bytes() for path in package.rglob("*.py")}
    rows = []
    for copies in (1, 10):
        with tempfile.TemporaryDirectory() as scratch:
            for copy in range(copies):
                for path, source in sources.items():
                    target = Path(scratch, "code", f"copy{copy}", package.name, path)
                    target.parent.mkdir(parents=True, exist_ok=True)
                    target.write_bytes(b"%s# %d\n" % (source, copy))
            Path(scratch, "issue.md").write_text(issue, encoding="utf-8")
            costs = _cold_and_warm(_locate(Path(scratch, "issue.md"), Path(scratch, "cache")), Path(scratch, "code"))
        rows.append((f"{copies * sum(source.count(10) for source in sources.values()):,}", *map(_shown, costs)))
    print_table(("Lines", "Cold", "Warm"), rows)


def _locate(issue_file: Path, cache: Path) -> list[str | Path]:
    return [DARNER, "locate", "--issue-file", issue_file, "--cache-dir", cache]


def _cold_and_warm(command: Sequence[str | Path], root: Path) -> tuple[Cost, Cost]:
    cold, *warm = (cost_of(command, cwd=root) for _ in range(1 + WARM_RUNS))
    return cold, min(warm, key=lambda cost: cost.cpu)


def _shown(cost: Cost) -> str:
    return f"{cost.wall:.1f} s, {cost.cpu:.2f} s of CPU, {cost.megabytes:.0f} MB"
