"""Write a sample of a run's patches as a sheet for people to review."""

import argparse
from pathlib import Path

from agent.cli.evaluation.common import count
from agent.cli.output import print_json
from agent.errors import BadInput


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", type=Path, metavar="DIR", help="a run's folder, or its shards")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="a new Markdown file")
    parser.add_argument("--size", type=count, default=10, metavar="N", help="how many patches (default: 10)")


def run(args: argparse.Namespace) -> int:
    from agent.evals.folder import load_evaluation
    from agent.evals.reporting.sample import sample_of, sample_page
    from agent.evals.storage import write_file

    if args.out.exists():
        raise BadInput(f"{args.out} exists, and may hold someone's review. Give another --out.")
    evaluation = load_evaluation(args.runs)
    if sample := sample_of(evaluation, args.size):
        write_file(args.out, sample_page(evaluation, sample))
    if args.json:
        print_json({"ids": [grade.id for grade in sample], "out": str(args.out) if sample else None})
    else:
        print(f"Wrote {args.out}. Patches: {len(sample)}." if sample else "The run has no patch to review.")
    return 0 if sample else 1
