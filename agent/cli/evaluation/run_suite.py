"""Run a suite, and grade each patch with the hidden tests. The same command resumes after a stop."""

import argparse
import os
import re
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from agent.cli.evaluation.common import amount, count, say, settings_here
from agent.cli.evaluation.report import show_report
from agent.cli.options import add_settings_flags, overrides
from agent.errors import BadInput, DarnerError

if TYPE_CHECKING:
    from agent.evals.grade import Grade
    from agent.evals.task import EvalTask


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("suite", type=Path, metavar="SUITE", help="mined tasks, or records of SWE-bench, HumanEval or MBPP")
    add("--out", type=Path, required=True, metavar="DIR", help="where results and grades go")
    add("--budget-usd", type=amount, metavar="N", help="the most that all tasks, in all shards, may cost together")
    add("--sample", type=count, metavar="N", help="only so many tasks, the same ones each time")
    add("--task", action="append", default=[], metavar="ID", help="only this task; may be repeated")
    add("--shard", type=_shard, default=(1, 1), metavar="K/N", help="the Kth of N parts, from 1")
    add(
        "--solver",
        choices=("agent", "reference", "empty"),
        default="agent",
        help="`reference` hands in the real fixes and `empty` nothing, to check a suite with no model",
    )
    add("--judge", action="store_true", help="with --solver reference, also put each fix to the proof and the gates")
    add("--no-grade", action="store_true", help="only write predictions, for SWE-bench's own harness")
    add("--checkouts", type=Path, metavar="DIR", help="each task has its own DIR/ID/repo, and perhaps DIR/ID/venv")
    add("--prepare", metavar="COMMAND", help="makes a missing checkout; gets {id}, {dir}, {repo} and {commit}")
    add("--verbose", action="store_true", help="show each step of each task")
    add_settings_flags(
        parser, "test_command", "build_command", "max_cost_usd", "max_turns", "max_minutes", "coder_model", "sandbox"
    )


def run(args: argparse.Namespace) -> int:
    from agent.cli.progress import terminal_progress
    from agent.evals.attempt import AGENT, Attempts
    from agent.evals.checkouts import Checkouts
    from agent.evals.folder import load_evaluation, write_predictions
    from agent.evals.runner import run_tasks
    from agent.evals.suite import Shard, choose, read_suite
    from agent.llm.access import find_access
    from agent.wiring.signals import cancel_on_signals

    _check_flags(args)
    tasks = choose(read_suite(args.suite), only=args.task, sample=args.sample)
    shard, settings = Shard(*args.shard), settings_here(overrides(args))
    if args.solver == AGENT:
        find_access(settings, os.environ)
        most = min(args.budget_usd or float("inf"), len(tasks) * settings.max_cost_usd)
        say(f"Tasks: {len(tasks)}. They may cost ${settings.max_cost_usd:.2f} each, and ${most:.2f} in all.")
    with cancel_on_signals(), ExitStack() as stack:
        attempts = Attempts(
            args.solver,
            settings,
            os.environ,
            flags=frozenset(overrides(args)),
            checkouts=Checkouts(args.checkouts, args.prepare),
            grades=not args.no_grade,
            judges=args.judge,
            answers={"The suite": args.suite, "The folder": args.out},
            listeners=[stack.enter_context(terminal_progress())] if args.verbose else [],
        )
        stop = run_tasks(tasks, attempts, args.out, shard=shard, budget_usd=args.budget_usd, tell=_tell)
    evaluation = load_evaluation([args.out])
    if any(task.source == "swe-bench" for task in tasks):
        write_predictions(args.out / "predictions.jsonl", evaluation)
    if evaluation.grades and all(grade.status == "invalid" for grade in evaluation.grades):
        stop = stop or BadInput(f"No task could be set up. {evaluation.grades[0].reason}")
    show_report(evaluation, as_json=args.json, stopped=str(stop) if stop else None)
    if stop:
        say(f"darner: {stop}")
    return stop.exit_code if stop else 0


def _check_flags(args: argparse.Namespace) -> None:
    if args.judge and (args.solver != "reference" or args.no_grade):
        raise BadInput("--judge needs --solver reference, and grading. The agent's patches are always judged.")
    if args.prepare and not args.checkouts:
        raise BadInput("--prepare needs --checkouts DIR, the folder in which it makes them.")


def _tell(place: str, task: "EvalTask", news: "Grade | DarnerError | None") -> None:
    if news is None:
        say(f"[{place}] {task.id}")
    elif isinstance(news, DarnerError):
        say(f"  left for the next run: {news}")
    else:
        cost = f"${news.conduct.cost_usd:.2f}" if news.conduct.outcome else None
        why = news.reason if news.status == "invalid" else news.bucket
        say("  " + " · ".join(filter(None, [news.status, why, cost])))


def _shard(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d+)/(\d+)", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise argparse.ArgumentTypeError(f"expected K/N with K from 1 to N, such as 2/4, got {text!r}")
    return int(found[1]), int(found[2])
