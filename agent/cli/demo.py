"""`darner demo`: a recorded run on a sample project."""

import argparse
import os
import sys
from pathlib import Path

from rich.markdown import Markdown

from agent.cli.options import add_settings_flags, overrides
from agent.cli.output import stderr, stdout
from agent.cli.result_view import report, show_diff
from agent.cli.solving import add_out_flag, result_folder, solve_with_progress
from agent.config.load import load_settings
from agent.demo.sample import recorded_turns, sample_issue, sample_project
from agent.domain.result import Outcome
from agent.publish.body import pull_request_body, pull_request_title
from agent.triggers.text import task_from_text
from agent.wiring.solve import Options
from agent.workspace.repository import open_repository

NOTICE = "The model's turns are replayed from a script. The sandbox, the tests, the proof and the gates are real."


def configure(parser: argparse.ArgumentParser) -> None:
    add_out_flag(parser)
    add_settings_flags(parser, "sandbox")


def run(args: argparse.Namespace) -> int:
    settings = load_settings(None, {"test_command": "python3 -m unittest"} | overrides(args))
    # The sample needs only a Python, and Darner's own is sure to be there.
    environ = dict(os.environ, PATH=os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")]))
    with sample_project() as checkout, open_repository(checkout) as repo:
        task = task_from_text(sample_issue(), repo)
        stderr().print(f"{NOTICE}\n\nIssue: {task.title}\n")
        folder = result_folder(args.out, task)
        options = Options(replies=recorded_turns())
        result = solve_with_progress(task, settings, repo, folder, options=options, environ=environ)
    if result.outcome is not Outcome.PROVEN:
        return report(result, folder, as_json=args.json)

    page = f"# {pull_request_title(result)}\n\n{pull_request_body(result)}"
    folder.write(folder.path / "pull-request.md", page.encode())
    if args.json:
        return report(result, folder, as_json=True)
    console = stdout()
    console.rule("The draft pull request")
    console.print(Markdown(page))
    show_diff(console, folder.patch().decode())
    console.rule()
    console.print(f"{NOTICE}\nThe patch, the journal and the trace are in {folder.path}", soft_wrap=True)
    return 0
