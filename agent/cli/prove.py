"""`darner prove`: whether the commits since a base are proven by their tests."""

import argparse
from pathlib import Path

from agent.cli.options import add_settings_flags, overrides
from agent.cli.output import print_json, stdout
from agent.cli.progress import terminal_progress
from agent.cli.proof_view import show_proof
from agent.config.settings import Settings
from agent.domain.proof import Check, Proof, ProofKind
from agent.journal.log import Journal
from agent.proof.claim import Claim
from agent.proof.verdict import amend
from agent.text import listed
from agent.wiring.proving import prove_claim
from agent.wiring.settings import settings_at
from agent.workspace.repository import open_repository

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
    with open_repository(Path.cwd()) as repo:
        head = repo.resolve("HEAD")
        base = repo.merge_base(repo.resolve(args.base), head)
        settings = settings_at(repo, base, overrides(args))
        claim = Claim(base, repo.tree_of(head), args.kind, args.expect_change, args.red_test, _check(args, settings))
        with terminal_progress() as progress:
            proof = prove_claim(repo, claim, settings, Journal(listeners=[progress]))
        proof = _noting_uncommitted(proof, repo.uncommitted())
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


def _check(args: argparse.Namespace, settings: Settings) -> Check | None:
    command = args.check_command or settings.lint_command or settings.build_command
    return Check(command=command) if command and args.kind is ProofKind.RED_CHECK else None


def _noting_uncommitted(proof: Proof, paths: list[str]) -> Proof:
    if not paths:
        return proof
    note = f"Only HEAD was tested, not the uncommitted changes to {listed(paths)}."
    if proof.proven:
        return amend(proof, caveats=[note])
    return amend(proof, reasons=[f"{note} Commit them if they belong to the change."])
