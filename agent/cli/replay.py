"""`darner replay`: repeats a recorded run with no model."""

import argparse
from pathlib import Path

from agent.cli.output import stderr
from agent.cli.result_view import report
from agent.cli.solving import add_out_flag, add_run_flags, recorded_settings, result_folder, solve_with_progress
from agent.errors import BadInput
from agent.journal.folder import ResultFolder
from agent.journal.log import read_journal
from agent.llm.replay import recorded_replies
from agent.wiring.solve import Options
from agent.workspace.repository import open_repository


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the recorded run's result folder")
    add_out_flag(parser)
    add_run_flags(parser)


def run(args: argparse.Namespace) -> int:
    recording = ResultFolder(args.folder)
    recorded = recording.load()
    replies = recorded_replies(read_journal(recording.journal_path))
    if not replies:
        raise BadInput(f"The run in {recording.path} made no model request, so there is nothing to replay.")
    settings = recorded_settings(recording, args)
    folder = result_folder(args.out, recorded.task)
    with open_repository(Path.cwd()) as repo:
        repo.resolve(recorded.task.start)
        result = solve_with_progress(recorded.task, settings, repo, folder, options=Options(replies=replies))
    same = (result.outcome, result.tree) == (recorded.outcome, recorded.tree)
    stderr().print("The replay ended as the recording did." if same else "The replay ended differently.")
    return report(result, folder, as_json=args.json)
