"""`darner eval`: each step is a module of `agent.cli.evaluation`."""

import argparse

from agent.cli.evaluation import add, mine, report, run_suite, sample

_STEPS = {"mine": mine, "run": run_suite, "report": report, "sample": sample, "add": add}


def configure(parser: argparse.ArgumentParser) -> None:
    steps = parser.add_subparsers(dest="step", required=True, metavar="STEP")
    for name, module in _STEPS.items():
        step = steps.add_parser(name, help=module.__doc__, description=module.__doc__, epilog=parser.epilog)
        # With no default of its own, it does not undo a `--json` that stands before the step.
        step.add_argument("--json", action="store_true", default=argparse.SUPPRESS, help="print one JSON object")
        module.configure(step)


def run(args: argparse.Namespace) -> int:
    code: int = _STEPS[args.step].run(args)
    return code
