import argparse
import os
import re
import sys
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from agent.ci.workflow.read import Workflow, read_workflow
from agent.cli.output import print_json, stderr, stdout
from agent.config.load import SETTINGS_PATH, load_settings
from agent.config.text import decode
from agent.errors import BadInput
from agent.setup.choosing import Choice, choose
from agent.setup.from_ci import recipe_from
from agent.setup.from_files import guess_recipe
from agent.setup.recipe import Recipe
from agent.setup.writing import Pin, Writer, dump
from agent.text import printable
from agent.workspace.checkout import read_checkout

WORKFLOW_PATH = ".github/workflows/darner.yml"
ACTION = "OWNER/darner@v0"
_NEXT = """
Next:
  1. Add the secret ANTHROPIC_API_KEY to the repository.
  2. Under Settings, Actions, General, allow GitHub Actions to create pull requests.
  3. Commit these files, and start the Darner workflow by hand once: it checks the set-up.
  4. Label an issue `{label}`."""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--job", metavar="[FILE:]JOB", help="the CI job whose set-up to copy; by default, the plainest")
    parser.add_argument("--red-ci", action=argparse.BooleanOptionalAction, help="add a job to CI that answers red runs")
    parser.add_argument("--team", action="store_true", help="also answer comments and reviews")
    parser.add_argument("--action", default=ACTION, metavar="OWNER/NAME@REF", help="where Darner is published")
    parser.add_argument("--pin", action="store_true", help="pin actions to commits; needs GITHUB_TOKEN")
    parser.add_argument("--force", action="store_true", help=f"replace an existing {WORKFLOW_PATH}")


def run(args: argparse.Namespace) -> int:
    if not re.fullmatch(r"[\w.-]+/[\w./-]+@[\w./-]+", args.action):
        raise BadInput(f"--action must look like {ACTION}.")
    root, unreadable = _root(), list[str]()
    workflows = list(_workflows(root, unreadable))
    choice = choose(workflows, args.job)
    if choice:
        recipe = recipe_from(choice, partial(_read, root))
    else:
        recipe = guess_recipe([path.name for path in root.iterdir()], lambda name: _read(root, name) or b"")
    recipe.unknowns[:0] = unreadable
    own_settings = _read(root, SETTINGS_PATH) or _read(root, SETTINGS_PATH.replace(".yml", ".yaml"))
    settings = load_settings(own_settings)
    if args.action == ACTION:
        recipe.unknowns.append("Where your copy of Darner is published. Replace OWNER, or give --action.")
    sources = "\n".join(decode(_read(root, workflow.path) or b"") for workflow in workflows)
    writer = Writer(recipe, args.action, sources, _pin() if args.pin else lambda _: None)

    files = {WORKFLOW_PATH: writer.workflow(settings, team=args.team).encode()}
    if _read(root, WORKFLOW_PATH) not in (None, files[WORKFLOW_PATH]) and not args.force:
        raise BadInput(f"{WORKFLOW_PATH} exists, and differs from what would be written. --force replaces it.")
    files |= _settings_file(recipe, own_settings)
    if _wants_red_ci(args, choice):
        files |= _red_ci_file(root, choice, writer)
    for path, data in files.items():
        _write(root, path, data)
    _report(args, choice, recipe, list(files), list(writer.unpinned), settings.label)
    return 0


def _root() -> Path:
    try:
        return read_checkout(Path.cwd()).root
    except BadInput:
        return Path.cwd()


def _read(root: Path, path: str) -> bytes | None:
    try:
        return (root / path).read_bytes() if (root / path).is_file() else None
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from error


def _write(root: Path, path: str, data: bytes) -> None:
    if not (root / path).resolve().is_relative_to(root.resolve()):
        raise BadInput(f"{path} is a link that leaves the repository, so it was not written.")
    try:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(data)
    except OSError as error:
        raise BadInput(f"Cannot write {path}: {error.strerror}.") from error


def _workflows(root: Path, unreadable: list[str]) -> Iterator[Workflow]:
    for file in sorted(root.glob(".github/workflows/*.y*ml")):
        if (path := file.relative_to(root).as_posix()) != WORKFLOW_PATH:
            try:
                yield read_workflow(_read(root, path) or b"", path)
            except BadInput as error:
                unreadable.append(f"What one workflow does: {error}")


def _pin() -> Pin:
    from agent.hosts.github.client import commit_of_action, connect_github

    return cache(partial(commit_of_action, connect_github(os.environ, repository="actions/checkout").connection))


def _settings_file(recipe: Recipe, own: bytes | None) -> dict[str, bytes]:
    if own is None:
        return {SETTINGS_PATH: dump({"version": 1, **recipe.settings}).encode()} if recipe.settings else {}
    given = load_settings(own).model_fields_set
    if missing := {key: value for key, value in recipe.settings.items() if key not in given}:
        recipe.unknowns.append(f"Whether your settings, which were left alone, should also have:\n{dump(missing)}")
    return {}


def _wants_red_ci(args: argparse.Namespace, choice: Choice | None) -> bool:
    if args.red_ci is not None or args.json or not (choice and sys.stdin.isatty() and sys.stderr.isatty()):
        return bool(args.red_ci)
    try:
        answer = stderr().input(f"Add a job to {choice.workflow.path} that answers red runs? [y/N] ", markup=False)
    except EOFError:
        return False
    return answer.strip().lower() in ("y", "yes")


def _red_ci_file(root: Path, choice: Choice | None, writer: Writer) -> dict[str, bytes]:
    if choice is None or set(choice.workflow.events) == {"workflow_call"}:
        raise BadInput("--red-ci needs a workflow that runs the tests itself. docs/red-ci.md has other ways in.")
    workflow = choice.workflow
    data = _read(root, workflow.path) or b""
    # Jobs that wait for the tests, such as a deployment, are skipped when those are red.
    needs = [name for name in workflow.jobs if choice.job.id not in workflow.needed_by(name)]
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        raise BadInput(f"{workflow.path} is not UTF-8, so a job cannot be added without rewriting it.") from error
    return {workflow.path: writer.with_red_ci_job(text, workflow.path, needs).encode()}


def _report(
    args: argparse.Namespace, choice: Choice | None, recipe: Recipe, written: list[str], unpinned: list[str], label: str
) -> None:
    if args.json:
        source = choice and {"workflow": choice.workflow.path, "job": choice.job.id, "matrix": choice.leg}
        facts = {"workflow": WORKFLOW_PATH, "written": written, "source": source}
        print_json(facts | {"unknowns": recipe.unknowns, "unpinned": unpinned})
        return
    lines = [f"Wrote {', '.join(written)}" + (f", from {choice}." if choice else ".")]
    if recipe.unknowns:
        lines += ["\nDarner could not work out:", *(f"  - {unknown}" for unknown in recipe.unknowns)]
    if unpinned:
        lines.append(f"\nNamed by tag, and marked for zizmor to ignore: {', '.join(unpinned)}. --pin uses commits.")
    if choice and args.red_ci is None and choice.workflow.path not in written:
        lines.append(f"--red-ci also adds a job to {choice.workflow.path} that answers red runs.")
    stdout().print(printable("\n".join([*lines, _NEXT.format(label=label)])), soft_wrap=True)
