"""Build a suite from commits whose tests really go from red to green."""

import argparse
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from agent.cli.evaluation.common import amount, count, say
from agent.cli.options import add_settings_flags, overrides
from agent.cli.output import print_json
from agent.errors import BadInput
from agent.wiring.settings import local_settings
from agent.workspace.repository import open_repository

if TYPE_CHECKING:
    from agent.evals.mining.miner import MiningResult

_NEVER_RED = (
    "If these commits do fix their tests, the tests may be running an installed or built copy of the project. "
    "Install it in place (`pip install -e .`), or give --build-command."
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", type=Path, default=Path(), help="the repository (default: this one)")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the suite to write, as JSON Lines")
    parser.add_argument("--rev", default="HEAD", metavar="REF", help="the newest commit to look at (default: HEAD)")
    parser.add_argument("--limit", type=count, default=50, metavar="N", help="stop at so many tasks (default: 50)")
    parser.add_argument("--commits", type=count, default=5000, metavar="N", help="how far back to go (default: 5000)")
    parser.add_argument("--minutes", type=amount, default=60, metavar="N", help="start none after this (default: 60)")
    add_settings_flags(parser, "test_command", "build_command", "sandbox")


def run(args: argparse.Namespace) -> int:
    from agent.evals.mining.examiner import Examiner
    from agent.evals.mining.experiment import Dropped
    from agent.evals.mining.history import CommitRange, candidates
    from agent.evals.mining.miner import mine
    from agent.evals.suite import write_mined
    from agent.evals.task import EvalTask
    from agent.wiring.signals import cancel_on_signals
    from agent.workspace.workspace import open_workspace

    def tell(candidate: CommitRange, found: EvalTask | Dropped) -> None:
        if isinstance(found, Dropped):
            say(f"{candidate.commit[:12]} dropped: {found.reason}")
        else:
            say(f"{found.id} kept: {found.statement.splitlines()[0][:80]}")

    if not args.path.is_dir():
        raise BadInput(f"{args.path} is not a folder. Give the path of a git checkout.")
    if args.out.is_dir():
        raise BadInput(f"{args.out} is a folder. Give --out the name of a file, such as suite.jsonl.")
    save = partial(write_mined, args.out)
    with open_repository(args.path) as repo, cancel_on_signals():
        settings, head = local_settings(repo, overrides(args)), repo.resolve(args.rev)
        with open_workspace(repo, settings) as workspace:
            examiner, found = Examiner(workspace, settings, head), candidates(repo, head, args.commits)
            harvest = mine(examiner, found, limit=args.limit, seconds=args.minutes * 60, tell=tell, save=save)
    # Finding nothing must not wipe out an earlier suite.
    if harvest.tasks or not args.out.exists():
        save(harvest.tasks)
    _show(harvest, args.out, as_json=args.json)
    return 0 if harvest.tasks else 1


def _show(harvest: "MiningResult", out: Path, *, as_json: bool) -> None:
    from agent.evals.mining.experiment import Reason

    if not harvest.tasks and harvest.dropped[Reason.NEVER_RED]:
        say(_NEVER_RED)
    if as_json:
        dropped = {reason.name.lower(): number for reason, number in harvest.dropped.most_common()}
        counts = {"tasks": len(harvest.tasks), "commits": harvest.commits, "dropped": dropped}
        print_json(counts | {"stopped": harvest.stopped, "out": str(out), "ids": [task.id for task in harvest.tasks]})
        return
    print(f"Kept {len(harvest.tasks)} of {harvest.commits} commits" + (f", in {out}." if harvest.tasks else "."))
    for reason, number in harvest.dropped.most_common():
        print(f"{number:>6}  {reason}")
    if harvest.stopped:
        print(f"Stopped because {harvest.stopped}.")
