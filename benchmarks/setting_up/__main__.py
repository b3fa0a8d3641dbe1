"""Plays a maintainer's first try on each repository: `init`, the steps that it wrote, `doctor`, and `prove` on a fix.

It runs the repositories' own install steps and tests on this machine, outside any sandbox: read them first.
"""

import argparse
import json
import shutil
import tomllib
from dataclasses import asdict
from pathlib import Path

from benchmarks.process import DARNER, print_table
from benchmarks.setting_up.machine import Machine, NotAvailable
from benchmarks.setting_up.native import NativeCommands, Reference, conventional_commands, find_reference
from benchmarks.setting_up.runner import PlayedRunner
from benchmarks.setting_up.stages import FirstTry, Score


def main(name: str = "setting_up", description: str | None = __doc__, trial: type[FirstTry] = FirstTry) -> None:
    parser = argparse.ArgumentParser(prog=f"python -m benchmarks.{name}", description=description)
    parser.set_defaults(trial=trial)
    parser.add_argument("repositories", nargs="+", metavar="PATH[@COMMIT]", help="a clone, and the fix to prove")
    parser.add_argument("--work", type=Path, required=True, help="for the jobs, their logs and the native results")
    parser.add_argument("--tools", type=Path, action="append", required=True, help="a folder of installed toolchains")
    parser.add_argument("--native", type=Path, help="TOML: by a clone's name, its `install`, `test` and `actions`")
    parser.add_argument("--native-only", action="store_true", help="stop before Darner sees a repository")
    parser.add_argument("--darner", default=DARNER, help="the command to measure")
    args = parser.parse_args()
    args.work = args.work.resolve()
    machine = Machine.find(args.tools, args.work / "caches")
    results: list[str] = []

    def row(given: str) -> list[object]:
        path, _, commit = given.partition("@")
        repository = Path(path).resolve()
        try:
            reference = _reference(repository, commit or None, machine, args)
        except NotAvailable as error:
            return [repository.name, "not run", "native", "", "", "", _cell(str(error)), ""]
        score, notes = (Score("not run"), []) if args.native_only else _measure(repository, reference, machine, args)
        results.append(score.result)
        counts = f"{'?' if score.passed is None else score.passed} of {reference.passed}"
        facts = [counts, reference.fix[:8], f"{score.cpu:.1f} s / {reference.cpu:.1f} s"]
        return [repository.name, score.result, score.stage, *facts, _cell(score.reason), _cell("; ".join(notes))]

    heading = ["Repository", "Result", "Stage", "Tests", "Fix", "CPU: proof / native", "Why", "Unlike a runner"]
    print_table(heading, map(row, args.repositories))
    if not args.native_only:
        print(f"\n{results.count('pass')} of {len(results)} pass; {results.count('silent failure')} fail silently.")


def _reference(repository: Path, commit: str | None, machine: Machine, args: argparse.Namespace) -> Reference:
    """The native result, which is kept in the work folder. Delete the file to have it measured again."""
    kept = args.work / "native" / f"{repository.name}{commit or ''}.json"
    if kept.exists():
        return Reference(**json.loads(kept.read_text()))
    given = tomllib.loads(args.native.read_text()).get(repository.name) if args.native else None
    commands = NativeCommands(**given) if given else conventional_commands(repository)
    if commands is None:
        raise NotAvailable("its commands are not known: give them with --native")
    runner = _fresh_runner(kept.parent / repository.name, machine, repository, repository.name)
    reference = find_reference(runner, commands, commit)
    kept.write_text(json.dumps(asdict(reference), indent=2))
    shutil.rmtree(runner.home)
    return reference


def _measure(
    repository: Path, reference: Reference, machine: Machine, args: argparse.Namespace
) -> tuple[Score, list[str]]:
    root = args.work / "jobs" / repository.name
    runner = _fresh_runner(root, machine, root / "origin", repository.name)
    score = args.trial(runner, args.darner, repository, reference).score()
    (root / "score.json").write_text(json.dumps(asdict(score) | {"notes": runner.notes}, indent=2))
    (root / "environ.json").write_text(json.dumps(runner.environ(), indent=2))
    return score, runner.notes


def _fresh_runner(root: Path, machine: Machine, origin: Path, name: str) -> PlayedRunner:
    shutil.rmtree(root, ignore_errors=True)
    runner = PlayedRunner(root, machine, origin, name)
    runner.add_image_tools()
    return runner


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")[:400]


if __name__ == "__main__":
    main()
