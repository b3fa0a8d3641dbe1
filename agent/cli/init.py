"""`darner init`: writes the workflow and the settings that the project's recipe calls for."""

import argparse
import os
import re
import sys
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

from agent.ci.workflow.job_legs import JobLeg
from agent.ci.workflow.read import Workflow
from agent.cli.output import print_json, stderr, stdout
from agent.config.load import SETTINGS_PATH, load_settings
from agent.config.settings import Settings
from agent.config.text import decode
from agent.errors import BadInput, file_error
from agent.project.choose_job import OWN_WORKFLOW, ProjectCi, read_ci
from agent.project.files import ProjectFiles
from agent.project.read import recipe_of
from agent.setup.job import JobSetup, job_setup
from agent.setup.writing import Pin, WorkflowWriter, dump, dump_for
from agent.text import printable
from agent.workspace.repository import open_repository

WORKFLOW_PATH = OWN_WORKFLOW
ACTION = "OWNER/darner@main"
_NEXT = """
Next:
  1. Add the secret ANTHROPIC_API_KEY to the repository.
  2. Under Settings, Actions, General, allow GitHub Actions to create pull requests.
  3. Commit these files, and start the Darner workflow by hand once: it checks the set-up.
  4. Label an issue `{label}`."""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--job", metavar="[FILE:]JOB", help="the CI job whose set-up to copy; by default, the plainest")
    parser.add_argument("--red-ci", action=argparse.BooleanOptionalAction, help="add a job to CI that answers red runs")
    parser.add_argument(
        "--team",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="look after each pull request until it is merged",
    )
    parser.add_argument("--action", default=ACTION, metavar="OWNER/NAME@REF", help="where Darner is published")
    parser.add_argument("--pin", action="store_true", help="pin actions to commits; needs GITHUB_TOKEN")
    parser.add_argument("--force", action="store_true", help=f"replace an existing {WORKFLOW_PATH}")


def run(args: argparse.Namespace) -> int:
    if not re.fullmatch(r"[\w.-]+/[\w./-]+@[\w./-]+", args.action):
        raise BadInput(f"--action must look like {ACTION}.")
    with open_repository(Path.cwd()) as repo:
        root, project = repo.checkout, ProjectFiles.of_tree(repo, repo.working_tree())
        ci = read_ci(project, project, args.job)
        setup = job_setup(recipe_of(project, ci, Settings()), ci.chosen, project, chosen_by_hand=bool(args.job))
        branch = repo.default_branch() or repo.branch() or "main"
    choice = ci.chosen.leg if ci.chosen else None
    own_settings = _read(root, SETTINGS_PATH) or _read(root, SETTINGS_PATH.replace(".yml", ".yaml"))
    settings = load_settings(own_settings)
    if args.action == ACTION:
        setup.unknowns.append("Where your copy of Darner is published. Replace OWNER, or give --action.")
    sources = "\n".join(decode(_read(root, workflow.path) or b"") for workflow in ci.workflows)
    writer = WorkflowWriter(setup, args.action, sources, _pin() if args.pin else lambda _: None)

    files = {
        WORKFLOW_PATH: writer.workflow(
            settings, team=args.team, ci_names=_ci_names(ci.workflows, choice), branch=branch
        ).encode()
    }
    if _read(root, WORKFLOW_PATH) not in (None, files[WORKFLOW_PATH]) and not args.force:
        raise BadInput(f"{WORKFLOW_PATH} exists, and differs from what would be written. --force replaces it.")
    files |= _settings_file(setup, own_settings)
    if _wants_red_ci(args, choice):
        files |= _red_ci_file(root, choice, writer, ci, settings.branch_prefix)
    for path, data in files.items():
        _write(root, path, data)
    _report(args, choice, setup, list(files), list(writer.unpinned), settings.label)
    return 0


def _ci_names(workflows: Sequence[Workflow], choice: JobLeg | None) -> list[str]:
    """Name the workflows that may run on Darner's branches. GitHub calls one that has no name by its path."""
    chosen = choice and choice.workflow.path
    checks = [
        each for each in workflows if "pull_request" in each.events or (each.path == chosen and "push" in each.events)
    ]
    return list(dict.fromkeys(str(each.raw.get("name") or each.path) for each in checks if each.path != WORKFLOW_PATH))


def _read(root: Path, path: str) -> bytes | None:
    try:
        return (root / path).read_bytes() if (root / path).is_file() else None
    except OSError as error:
        raise file_error(f"read {path}", error) from error


def _write(root: Path, path: str, data: bytes) -> None:
    if not (root / path).resolve().is_relative_to(root.resolve()):
        raise BadInput(f"{path} is a link that leaves the repository, so it was not written.")
    try:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(data)
    except OSError as error:
        raise file_error(f"write {path}", error) from error


def _pin() -> Pin:
    from agent.hosts.github.client import commit_of_action, connect_github

    return cache(partial(commit_of_action, connect_github(os.environ, repository="actions/checkout").connection))


def _settings_file(setup: JobSetup, own: bytes | None) -> dict[str, bytes]:
    if own is None:
        return {SETTINGS_PATH: dump_for(setup, {"version": 1, **setup.settings, "allow_untested": True}).encode()}
    given = load_settings(own).model_fields_set
    if missing := {key: value for key, value in setup.settings.items() if key not in given}:
        setup.unknowns.append(f"Whether your settings, which were left alone, should also have:\n{dump(missing)}")
    return {}


def _wants_red_ci(args: argparse.Namespace, choice: JobLeg | None) -> bool:
    if args.red_ci is not None or args.json or not (choice and sys.stdin.isatty() and sys.stderr.isatty()):
        return bool(args.red_ci)
    try:
        answer = stderr().input(f"Add a job to {choice.workflow.path} that answers red runs? [y/N] ", markup=False)
    except EOFError:
        return False
    return answer.strip().lower() in ("y", "yes")


def _red_ci_file(
    root: Path, choice: JobLeg | None, writer: WorkflowWriter, ci: ProjectCi, branch_prefix: str
) -> dict[str, bytes]:
    if choice is None or set(choice.workflow.events) == {"workflow_call"}:
        need = "--red-ci needs a workflow that runs the tests itself."
        raise BadInput(" ".join([need, *(ci.errors or ["docs/red-ci.md has other ways in."])]))
    workflow = choice.workflow
    data = _read(root, workflow.path) or b""
    # Jobs that wait for the tests, such as a deployment, are skipped when those are red.
    needs = [name for name in workflow.jobs if choice.job.id not in workflow.needed_by(name)]
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        raise BadInput(f"{workflow.path} is not UTF-8, so a job cannot be added without rewriting it.") from error
    legs = [job for job in ci.jobs if job.leg.workflow.path == workflow.path and job.leg.job.id in needs]
    return {workflow.path: writer.with_red_ci_job(text, workflow.path, needs, branch_prefix, legs).encode()}


def _report(
    args: argparse.Namespace,
    choice: JobLeg | None,
    setup: JobSetup,
    written: list[str],
    unpinned: list[str],
    label: str,
) -> None:
    if args.json:
        source = choice and {"workflow": choice.workflow.path, "job": choice.job.id, "matrix": choice.leg}
        facts = {"workflow": WORKFLOW_PATH, "written": written, "source": source}
        print_json(facts | {"unknowns": setup.unknowns, "unpinned": unpinned})
        return
    lines = [f"Wrote {', '.join(written)}" + (f", from {choice}." if choice else ".")]
    if setup.unknowns:
        lines += ["\nDarner could not work out:", *(f"  - {unknown}" for unknown in setup.unknowns)]
    if unpinned:
        lines.append(f"\nNamed by tag, and marked for zizmor to ignore: {', '.join(unpinned)}. --pin uses commits.")
    if choice and args.red_ci is None and choice.workflow.path not in written:
        lines.append(f"--red-ci also adds a job to {choice.workflow.path} that answers red runs.")
    stdout().print(printable("\n".join([*lines, _NEXT.format(label=label)])), soft_wrap=True)
