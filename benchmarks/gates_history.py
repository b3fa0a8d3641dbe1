"""Replays a repository's last commits through the tamper, secrets and semgrep gates, and lists what they would block.

    python -m benchmarks.gates_history PATH... [--commits 200] [--gates tamper secrets semgrep]

The commits were accepted by their maintainers, so each block is either a false alarm or a case for a waiver.
"""

import argparse
import subprocess
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gates.change import Change
from gates.finding import Finding
from gates.policy import Policy, rule_id
from gates.runner import run
from gates.semgrep.engine import scan
from gates.semgrep.selection import language_for, packs_for, source_for
from gates.tamper.rules import SHORTCUTS

GATES = ("tamper", "secrets", "semgrep")
# Files for one start of semgrep, few enough for its time limit.
_BATCH = 100


@dataclass(frozen=True, eq=False)
class Commit:
    id: str
    subject: str
    change: Change


def last_commits(repository: Path, count: int) -> list[Commit]:
    """Along the first parents, so a merged pull request is one change, as the gates would have met it."""

    def git(*arguments: str) -> str:
        command = ["git", "-C", str(repository), *arguments]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, errors="replace").stdout

    git_dir = Path(git("rev-parse", "--absolute-git-dir").strip())
    log = git("log", "--first-parent", "--min-parents=1", f"--max-count={count}", "--format=%H%x00%P%x00%s")
    rows = (line.split("\0") for line in log.split("\n") if line)
    return [
        Commit(head, subject, Change.from_git(git_dir, parents.split()[0], head)) for head, parents, subject in rows
    ]


def worth_scanning(commits: Sequence[Commit]) -> set[Commit]:
    """The commits in which semgrep sees anything new. Scanning in batches saves starting it for each commit."""
    files = [(commit, file) for commit in commits for file in commit.change.files]
    versions = {(file.path, text) for _, file in files for text in (file.old_text, file.new_text)}
    sources = {
        (path, text): source_for(f"{index}/{path}", text)
        for index, (path, text) in enumerate(sorted(versions))
        if text and language_for(path, text)
    }
    every = list(sources.values())
    batches = [every[start : start + _BATCH] for start in range(0, len(every), _BATCH)]
    scans = [scan(batch, packs_for(batch)) for batch in batches]
    matches: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for match in (match for result in scans for match in result.matches):
        matches[match.path][match.rule, match.code] += 1
    gaps = {gap.path for result in scans for gap in result.gaps}
    names = defaultdict(str, {version: source.path for version, source in sources.items()})
    return {
        commit
        for commit, file in files
        if (new := names[file.path, file.new_text]) in gaps or matches[new] - matches[names[file.path, file.old_text]]
    }


def replay(repository: Path, count: int, gates: Sequence[str]) -> None:
    commits = last_commits(repository, count)
    suspects = worth_scanning(commits) if "semgrep" in gates else set()
    started = time.process_time()
    blocked: dict[Commit, list[Finding]] = {}
    warned = 0
    for commit in commits:
        chosen = [gate for gate in gates if gate != "semgrep" or commit in suspects]
        findings = run(commit.change, Policy(), only=chosen)
        warned += any(finding.rule in SHORTCUTS for finding in findings)
        if blocks := [finding for finding in findings if finding.blocking]:
            blocked[commit] = blocks
            show(commit, blocks)
    by_gate = Counter(gate for blocks in blocked.values() for gate in {finding.gate for finding in blocks})
    shares = ", ".join(f"{gate} {by_gate[gate]}" for gate in gates)
    seconds = time.process_time() - started
    print(f"{repository}: {len(blocked)} of {len(commits)} commits blocked ({shares})")
    print(f"{warned} warned of a shortcut; {seconds:.0f} s of own CPU\n")


def show(commit: Commit, blocks: list[Finding], most: int = 6) -> None:
    print(f"{commit.id[:10]} {commit.subject}")
    for finding in blocks[:most]:
        print(f"    {rule_id(finding)} {finding.path}:{finding.line or ''} {finding.message}")
    if len(blocks) > most:
        print(f"    and {len(blocks) - most} more")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repositories", type=Path, nargs="+")
    parser.add_argument("--commits", type=int, default=200)
    parser.add_argument("--gates", nargs="+", choices=GATES, default=GATES)
    args = parser.parse_args()
    for repository in args.repositories:
        replay(repository, args.commits, args.gates)


if __name__ == "__main__":
    main()
