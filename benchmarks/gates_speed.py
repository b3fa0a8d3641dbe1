"""All five gates on a 20-file change in a 500,000-line repository, beside semgrep alone on the same files and rules.

python -m benchmarks.gates_speed [--runs N]
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from gates.semgrep.selection import packs_for, source_for

FILES = 2500
FUNCTIONS = 40  # of five lines each
TARGET = 1.3
PROGRAMS = Path(sys.executable).parent
TEMPLATES = {
    "src/{folder}/module_{n}.py": (
        "def find_{n}_{i}(db, name):\n    rows = db.execute('SELECT * FROM t WHERE a = ?', (name,))\n"
        "    return [row[0] + {i} for row in rows]\n\n\n"
    ),
    "tests/{folder}/test_{n}.py": (
        "def test_{n}_{i}(db):\n    found = find(db, 'name')\n    assert found == [{i}]\n\n\n"
    ),
    "web/{folder}/view_{n}.ts": (
        "export function view{n}x{i}(name: string): string {{\n  const text = `${{name}} {i}`;\n"
        "  return text.trim();\n}}\n\n"
    ),
    "cmd/{folder}/part_{n}.go": 'func P{n}x{i}(name string) string {{\n\ttext := name + "{i}"\n\treturn text\n}}\n\n',
}


def write_sources(root: Path, numbers: range, functions: int) -> list[str]:
    paths = []
    for n in numbers:
        pattern, template = list(TEMPLATES.items())[n % len(TEMPLATES)]
        path = root / pattern.format(folder=f"part{n // 100}", n=n)
        path.parent.mkdir(parents=True, exist_ok=True)
        opening = "package main\n" if path.suffix == ".go" else ""
        path.write_text(opening + "".join(template.format(n=n, i=i) for i in range(functions)))
        paths.append(str(path.relative_to(root)))
    return paths


def build_repository(root: Path) -> list[str]:
    """Returns the files of the last commit: 19 sources that grew, and a lock file with a new package."""

    def commit() -> None:
        identity = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid")
        for arguments in (("init", "-q"), ("add", "-A"), (*identity, "commit", "-qm", "Change")):
            subprocess.run(["git", *arguments], cwd=root, check=True)

    write_sources(root, range(FILES), FUNCTIONS)
    commit()
    changed = write_sources(root, range(19), FUNCTIONS + 4)
    packages = {"node_modules/added": {"version": "1.0.0", "license": "MIT"}}
    (root / "package-lock.json").write_text(json.dumps({"packages": packages}))
    commit()
    return [*changed, "package-lock.json"]


def measure(command: Sequence[str], root: Path) -> tuple[float, float]:
    """Wall and CPU seconds."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    environ = {"PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}", "HOME": str(root.parent)}
    subprocess.run(command, cwd=root, env=environ, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - started, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as scratch:
        root, rules = Path(scratch, "repository"), Path(scratch, "rules.json")
        changed = build_repository(root)
        rules.write_text(json.dumps({"rules": packs_for(source_for(path, "") for path in changed)}))
        options = ["--metrics=off", "--disable-version-check", "--json", f"--config={rules}", *changed]
        commands = {
            "darner gates": ["darner", "gates", "--base", "HEAD~1", "--json"],
            "semgrep scan": ["semgrep", "scan", *options],
            "semgrep scan --experimental": ["semgrep", "scan", "--experimental", *options],
        }
        # Taking turns spreads other load evenly. The first round warms the caches.
        rounds = [[measure(command, root) for command in commands.values()] for _ in range(runs + 1)][1:]
    medians = [[statistics.median(part) for part in zip(*times, strict=True)] for times in zip(*rounds, strict=True)]
    print(
        f"{'median of ' + str(runs):<30}{'wall s':>8}{'CPU s':>8}   gates / this (target: {TARGET} for `semgrep scan`)"
    )
    for name, (wall, cpu) in zip(commands, medians, strict=True):
        print(f"{name:<30}{wall:>8.2f}{cpu:>8.2f}   {medians[0][0] / wall:.2f} wall, {medians[0][1] / cpu:.2f} CPU")


if __name__ == "__main__":
    main()
