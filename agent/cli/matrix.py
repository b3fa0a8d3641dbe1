"""`darner matrix`: does one part of a plan, or combines the parts."""

import argparse
from pathlib import Path

from agent.cli.result_view import report
from agent.cli.solving import (
    add_out_flag,
    add_run_flags,
    github_of,
    publish_to,
    recorded_settings,
    result_folder,
    solve_with_progress,
)
from agent.errors import BadInput
from agent.journal.folder import ResultFolder
from agent.wiring.matrix import gather, result_folders, start_part
from agent.wiring.solve import DEFAULT_OPTIONS
from agent.workspace.repository import open_repository


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("plan", type=Path, metavar="PLAN", help="the result folder of `darner run --rollout plan`")
    step = parser.add_mutually_exclusive_group(required=True)
    step.add_argument("--part", metavar="NAME", help="do one part of the plan, such as attempt-2 or subtask-1")
    step.add_argument("--combine", nargs="+", type=Path, metavar="DIR", help="select or merge these parts, and prove")
    add_out_flag(parser)
    parser.add_argument("--publish", action="store_true", help="with --combine, open a draft pull request if proven")
    add_run_flags(parser)


def run(args: argparse.Namespace) -> int:
    if args.publish and args.part:
        raise BadInput("A part cannot be published. Give --publish with --combine.")
    planned = ResultFolder(args.plan)
    # Continuing a plan approves it.
    waiting = planned.load()
    task = waiting.task.model_copy(update={"plan": waiting.plan})
    settings, options = recorded_settings(planned, args), DEFAULT_OPTIONS
    folder = result_folder(args.out, task.model_copy(update={"key": f"{task.key}-{args.part or 'combined'}"}))
    with open_repository(Path.cwd()) as repo, folder.held():
        repo.resolve(task.start)
        github = github_of(repo) if args.publish else None
        if args.part:
            settings, options = start_part(planned, args.part, folder, settings)
        else:
            settings = gather(planned, result_folders(args.combine), folder, settings, repo)
        result = solve_with_progress(task, settings, repo, folder, resume=True, options=options)
        if github:
            result = publish_to(github, repo, folder, settings, result)
        return report(result, folder, as_json=args.json)
