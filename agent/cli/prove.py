"""`darner prove`: whether the commits since a base are proven by their tests, and whether they solve an issue."""

import argparse
from pathlib import Path
from typing import Any

from agent.api import prove_change, review_change
from agent.cli.options import add_settings_flags, overrides
from agent.cli.output import print_json, stdout
from agent.cli.progress import terminal_progress
from agent.cli.proof_view import show_proof
from agent.config.text import read_text
from agent.domain.proof import ProofKind
from agent.errors import BadInput

_OTHER_NAMES = {"lint": "red_check", "types": "red_check", "build": "red_check", "docs_only": "docs", "fix": "bug"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--base", required=True, metavar="REF", help="the change is what HEAD adds since this")
    parser.add_argument(
        "--kind",
        type=_kind,
        default=ProofKind.FEATURE,
        metavar="KIND",
        help=f"{', '.join(ProofKind)} (default: feature)",
    )
    parser.add_argument(
        "--expect-change",
        action="append",
        default=[],
        metavar="TEST",
        help="an existing test whose expectation really changes; may be repeated",
    )
    parser.add_argument(
        "--red-test",
        action="append",
        default=[],
        metavar="TEST",
        help="for red_test: a test that must turn green (default: all that are red); may be repeated",
    )
    parser.add_argument("--check-command", metavar="COMMAND", help="for red_check: what failed (default: lint_command)")
    parser.add_argument(
        "--issue-file",
        type=Path,
        metavar="FILE",
        help="also have the change tested independently and reviewed against this issue; needs a model's key",
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="with --issue-file: the folder for the tests and trace")
    add_settings_flags(parser, "test_command", "build_command", "sandbox", "max_cost_usd", "max_minutes")


def run(args: argparse.Namespace) -> int:
    if args.out and not args.issue_file:
        raise BadInput("--out is for the tester's and the reviewer's work. Give --issue-file too.")
    claimed: dict[str, Any] = {
        "kind": args.kind,
        "expect_changes": args.expect_change,
        "red_tests": args.red_test,
        "check_command": args.check_command,
        "settings": overrides(args),
    }
    if args.issue_file:
        return _prove_and_review(args, claimed)
    with terminal_progress() as progress:
        proof = prove_change(args.base, listeners=[progress], **claimed)
    if args.json:
        print_json(proof.model_dump(mode="json"))
    else:
        show_proof(stdout(), proof)
    return 0 if proof.holds else 1


def _prove_and_review(args: argparse.Namespace, claimed: dict[str, Any]) -> int:
    # Imported here, because a plain proof should not wait for the pipeline to load.
    from agent.cli.result_view import report_review
    from agent.cli.solving import state_folder, unique_name
    from agent.wiring.signals import cancel_on_signals

    issue = read_text(args.issue_file, "the issue file")
    if not issue.strip():
        raise BadInput(f"The issue file {args.issue_file} is empty. Say what is wrong, or what should change.")
    out = args.out or state_folder() / "runs" / f"{unique_name()}-prove"
    with terminal_progress() as progress, cancel_on_signals():
        result = review_change(args.base, issue, out=out, listeners=[progress], **claimed)
    return report_review(result, out.absolute(), as_json=args.json)


def _kind(text: str) -> ProofKind:
    name = text.strip().lower().replace("-", "_").replace(" ", "_")
    try:
        return ProofKind(_OTHER_NAMES.get(name.removeprefix("red_"), name))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not one of {', '.join(ProofKind)}") from None
