"""`darner prove`: whether the commits since a base are proven by their tests."""

import argparse

from agent.api import prove_change
from agent.cli.options import add_settings_flags, overrides
from agent.cli.output import print_json, stdout
from agent.cli.progress import terminal_progress
from agent.cli.proof_view import show_proof
from agent.domain.proof import ProofKind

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
    add_settings_flags(parser, "test_command", "build_command", "sandbox")


def run(args: argparse.Namespace) -> int:
    with terminal_progress() as progress:
        proof = prove_change(
            args.base,
            kind=args.kind,
            expect_changes=args.expect_change,
            red_tests=args.red_test,
            check_command=args.check_command,
            settings=overrides(args),
            listeners=[progress],
        )
    if args.json:
        print_json(proof.model_dump(mode="json"))
    else:
        show_proof(stdout(), proof)
    return 0 if proof.proven else 1


def _kind(text: str) -> ProofKind:
    name = text.strip().lower().replace("-", "_").replace(" ", "_")
    try:
        return ProofKind(_OTHER_NAMES.get(name.removeprefix("red_"), name))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not one of {', '.join(ProofKind)}") from None
