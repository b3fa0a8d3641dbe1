"""`darner resume`: resumes a run that was stopped."""

import argparse
from pathlib import Path

from agent.cli.result_view import report
from agent.cli.solving import add_run_flags, github_of, publish_to, recorded_settings, solve_with_progress
from agent.domain.result import Outcome, Result
from agent.domain.task import Comment, Task
from agent.errors import BadInput
from agent.journal.folder import ResultFolder
from agent.workspace.repository import open_repository


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the run's result folder")
    parser.add_argument("--publish", action="store_true", help="open a draft pull request if the change is proven")
    parser.add_argument("--answer", metavar="TEXT", help="the answer to the questions that the run ended with")
    add_run_flags(parser)


def run(args: argparse.Namespace) -> int:
    folder = ResultFolder(args.folder)
    result = folder.load()
    task = _answered(result, args.answer) if args.answer is not None else result.task
    settings = recorded_settings(folder, args)
    with folder.held(), open_repository(Path.cwd()) as repo:
        repo.resolve(result.task.start)
        github = github_of(repo) if args.publish else None
        if result.outcome is not Outcome.PROVEN:
            result = solve_with_progress(task, settings, repo, folder, resume=True)
        if github:
            result = publish_to(github, repo, folder, settings, result)
        return report(result, folder, as_json=args.json)


def _answered(result: Result, answer: str) -> Task:
    if result.outcome is not Outcome.NEEDS_ANSWERS:
        raise BadInput(f"--answer: this run has no open question. It ended as {result.outcome}.")
    if not answer.strip():
        raise BadInput("--answer is empty.")
    # The tester and the reviewer know of the question only through the comments.
    said = [Comment(author="Darner", text="\n".join(result.questions)), Comment(author="The user", text=answer)]
    return result.task.model_copy(update={"comments": [*result.task.comments, *said]})
