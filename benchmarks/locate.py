"""`darner locate`: how well it ranks, what each signal adds, whether semantic search pays, and its speed beside aider.

python -m benchmarks.locate --releases FOLDER --aider PYTHON [--only quality semantic speed scaling] [--write-weights]
"""

import argparse
import json
import tempfile
from pathlib import Path

from agent.index.locate import WEIGHTS_FILE, fitted_weights
from benchmarks.retrieval import quality, speed
from benchmarks.retrieval.fitting import Table
from benchmarks.retrieval.issues import examples_of, read_issues

PARTS = ("quality", "semantic", "speed", "scaling")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--releases", type=Path, required=True, help="holds each issue's source release, unpacked")
    parser.add_argument("--aider", type=Path, help="the Python of an environment with aider-chat, for `speed`")
    parser.add_argument("--issues", type=Path, default=Path("../shared/data/localize.jsonl"))
    parser.add_argument("--timed-on", default="Django-4.2", help="the release for `speed` and `scaling`")
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "darner-locate-benchmark"))
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--write-weights", action="store_true", help="store the weights that fit all the issues")
    args = parser.parse_args()
    if "speed" in args.only and not args.aider:
        parser.error("`speed` needs --aider")
    return args


def main() -> None:
    args = parse_arguments()
    issues, weights = read_issues(args.issues), dict(fitted_weights())
    if "quality" in args.only:
        table = Table(examples_of(issues, args.releases, args.cache))
        quality.by_project(table)
        quality.by_layer(table)
        weights = table.fit(table.signals) | {"semantic": weights["semantic"]}
    if "semantic" in args.only:
        examples = examples_of(issues, args.releases, args.cache)
        weights["semantic"] = quality.semantic_gain(issues, examples, args.releases, args.cache)
    if args.write_weights:
        WEIGHTS_FILE.write_text(json.dumps({name: round(each, 2) for name, each in weights.items()}, indent=2) + "\n")
    timed = next(issue for issue in issues if issue.release == args.timed_on)
    if "speed" in args.only:
        speed.beside_aider(args.releases / timed.release, timed.text, args.aider)
    if "scaling" in args.only:
        top = Path(timed.fixed[0]).parts[0]
        speed.scaling(args.releases / timed.release / top, timed.text)


if __name__ == "__main__":
    main()
