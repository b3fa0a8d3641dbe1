"""Report on a run or its shards, alone or against another run."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from agent.cli.evaluation.common import say, show_markdown
from agent.cli.output import print_json

if TYPE_CHECKING:
    from agent.evals.folder import Evaluation
    from agent.evals.reporting.summary import Summary


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("runs", nargs="+", type=Path, metavar="DIR", help="a run's folder, its shards, or a folder that holds them")
    add("--against", nargs="+", type=Path, metavar="DIR", help="another run, to compare task by task")
    add("--predictions", type=Path, metavar="FILE", help="also write every patch in SWE-bench's format")
    add("--fail-under", type=_percent, metavar="PERCENT", help="exit 1 below this pass@1, or if a task was not graded")


def run(args: argparse.Namespace) -> int:
    from agent.evals.folder import load_evaluation, write_predictions

    evaluation = load_evaluation(args.runs)
    if args.predictions:
        write_predictions(args.predictions, evaluation)
    summary = show_report(evaluation, load_evaluation(args.against) if args.against else None, as_json=args.json)
    passed = summary.pass_at_1
    if args.fail_under is not None and (passed.of < summary.tasks or 100 * passed.count < args.fail_under * passed.of):
        graded = f"{passed.of} of {summary.tasks} tasks were graded and {passed.count} resolved"
        say(f"darner: {graded}, but --fail-under asks for all to be graded and {args.fail_under:g}% resolved.")
        return 1
    return 0


def show_report(
    evaluation: "Evaluation", other: "Evaluation | None" = None, *, as_json: bool, stopped: str | None = None
) -> "Summary":
    from agent.evals.reporting.report import report_page
    from agent.evals.reporting.summary import compare, summarise

    summary = summarise(evaluation.manifest, evaluation.grades)
    comparison = compare(evaluation.manifest, evaluation.grades, other.manifest, other.grades) if other else None
    if as_json:
        extras = {"comparison": comparison and comparison.model_dump(mode="json"), "stopped": stopped}
        print_json(summary.model_dump(mode="json") | extras)
    else:
        show_markdown(report_page(summary, comparison))
    return summary


def _percent(text: str) -> float:
    number = text.removesuffix("%")
    if not number.replace(".", "", 1).isdecimal() or float(number) > 100:
        raise argparse.ArgumentTypeError(f"expected a percentage from 0 to 100, got {text!r}")
    return float(number)
