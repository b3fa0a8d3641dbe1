"""`darner run`: turns an issue or a task into a proven patch."""

import argparse
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from agent.cli.options import overrides
from agent.cli.output import stderr
from agent.cli.result_view import report
from agent.cli.solving import add_out_flag, add_run_flags, github_of, publish_to, result_folder, solve_with_progress
from agent.config.settings import Settings
from agent.config.text import MAX_TEXT_BYTES, checked_text, read_text
from agent.domain.proof import ProofKind
from agent.domain.task import Rollout, Task
from agent.errors import BadInput
from agent.triggers.rollout import under_rollout
from agent.triggers.text import task_from_text
from agent.wiring.settings import local_settings, trusted_commit
from agent.workspace.repository import Repository, open_repository

if TYPE_CHECKING:
    from agent.hosts.github.client import GitHub


def configure(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("text", nargs="?", metavar="TEXT", help="the task, or - to read it from standard input")
    source.add_argument("--issue", type=int, metavar="N", help="an issue of this repository on GitHub")
    source.add_argument("--issue-file", type=Path, metavar="FILE", help="a file whose first line is the title")
    source.add_argument("--ticket", metavar="KEY", help="a Jira ticket; see JIRA_BASE_URL in the manual")
    add_out_flag(parser)
    parser.add_argument("--publish", action="store_true", help="open a draft pull request if the change is proven")
    kinds = [kind.value for kind in ProofKind if kind is not ProofKind.RED_CHECK]
    parser.add_argument("--kind", choices=kinds, help="what counts as proof; by default the planner decides")
    parser.add_argument("--expect-change", action="append", default=[], metavar="TEST", help="a test that may change")
    parser.add_argument("--rollout", choices=get_args(Rollout), help="stop early: after the diagnosis, or the plan")
    parser.add_argument("--approve", action="store_true", help="carry out the plan that waits on the issue or ticket")
    add_run_flags(parser)


def run(args: argparse.Namespace) -> int:
    with open_repository(Path.cwd()) as repo:
        settings = local_settings(repo, overrides(args))
        github = github_of(repo) if args.issue is not None or args.publish else None
        task = _with_flags(_task(args, repo, github, settings), args, repo, settings)
        if github:
            from agent.triggers.linked.gather import with_linked
            from agent.triggers.past_fixes.search import with_past_fixes

            task = with_past_fixes(with_linked(task, github, repo), github, repo, settings)
        if changed := repo.uncommitted():
            stderr().print(f"Starting from the last commit, without your {len(changed)} uncommitted files.")
        folder = result_folder(args.out, task)
        with folder.held():
            result = solve_with_progress(task, settings, repo, folder)
            if github and args.publish:
                result = publish_to(github, repo, folder, settings, result)
            return report(result, folder, as_json=args.json)


def _task(args: argparse.Namespace, repo: Repository, github: "GitHub | None", settings: Settings) -> Task:
    if github and args.issue is not None:
        from agent.triggers.issue import task_from_issue

        return task_from_issue(github, repo, args.issue, settings, approve=args.approve)
    if args.ticket is not None:
        from agent.triggers.ticket import task_from_ticket

        return task_from_ticket(os.environ, repo, args.ticket, settings, approve=args.approve)
    if args.approve:
        raise BadInput("--approve carries out a plan that waits on an issue or a ticket. Give --issue or --ticket.")
    if args.issue_file:
        text = read_text(args.issue_file, "the issue file")
        if not text.strip():
            raise BadInput(f"The issue file {args.issue_file} is empty. Say what is wrong, or what should change.")
    elif args.text == "-":
        text = checked_text(sys.stdin.buffer.read(MAX_TEXT_BYTES + 1), "standard input")
    else:
        text = args.text
    task = task_from_text(text, repo)
    return under_rollout(task, settings) if args.publish else task


def _with_flags(task: Task, args: argparse.Namespace, repo: Repository, settings: Settings) -> Task:
    if args.rollout:
        task = under_rollout(task.model_copy(update={"rollout": args.rollout}), settings, [args.rollout])
    return task.model_copy(
        update={
            "kind": ProofKind(args.kind) if args.kind else task.kind,
            "expect_changes": [*task.expect_changes, *args.expect_change],
            "trusted": task.trusted or trusted_commit(repo),
        }
    )
