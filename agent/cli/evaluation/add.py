"""Turn a real run that failed into a task, from the fix that a person made."""

import argparse
from pathlib import Path

from agent.cli.options import add_settings_flags, overrides
from agent.cli.output import print_json
from agent.errors import BadInput
from agent.text import printable
from agent.wiring.settings import local_settings
from agent.workspace.repository import open_repository


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("result", type=Path, metavar="DIR", help="the run's result folder")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the suite to add it to")
    parser.add_argument(
        "--fix", metavar="REF", help="the fix: a commit, a merge or A..B (default: the commit that closes the issue)"
    )
    add_settings_flags(parser, "test_command", "build_command", "sandbox")


def run(args: argparse.Namespace) -> int:
    from agent.evals.mining.examiner import Examiner
    from agent.evals.mining.experiment import Dropped
    from agent.evals.mining.from_run import case_of, find_fix
    from agent.evals.suite import read_suite, write_suite
    from agent.evals.task import EvalTask
    from agent.journal.folder import ResultFolder
    from agent.journal.lock import exclusive
    from agent.workspace.workspace import open_workspace

    def stored() -> list[EvalTask]:
        return read_suite(args.out, may_be_empty=True) if args.out.exists() else []

    task, suite = ResultFolder(args.result).load().task, stored()
    if any(one.source not in ("history", "run") for one in suite):
        raise BadInput(f"{args.out} holds a public benchmark. Add the task to a mined suite, or to a new file.")
    with open_repository(Path.cwd()) as repo:
        settings, fix = local_settings(repo, overrides(args)), find_fix(repo, task, args.fix)
        with open_workspace(repo, settings) as workspace:
            try:
                case = case_of(Examiner(workspace, settings, fix.commit), task, fix)
            except Dropped as dropped:
                why = f"{fix.commit[:12]} makes no task: {dropped.reason}. {dropped.detail}".strip()
                return _answer(args, {"added": None, "reason": why, "tasks": len(suite)}, why, code=1)
    # The issue's own words are a better statement than the message of the same commit.
    with exclusive(args.out.parent):  # Another command may have added a task meanwhile.
        suite = [case, *(one for one in stored() if one.id != case.id and one.commit != case.commit)]
        write_suite(args.out, suite)
    data = {"added": case.id, "fail_to_pass": case.fail_to_pass, "tasks": len(suite)}
    return _answer(args, data, f"Added {case.id} to {args.out}, with the fix {fix.commit[:12]}.", code=0)


def _answer(args: argparse.Namespace, data: object, text: str, *, code: int) -> int:
    if args.json:
        print_json(data)
    else:
        print(printable(text))
    return code
