"""`darner logs`: prints the evidence in a CI log."""

import argparse
import os
import secrets
import sys
from dataclasses import asdict
from pathlib import Path

from agent.ci.logs.digest import digest_log
from agent.cli.output import print_json
from agent.errors import BadInput

LIMIT = 8000 - len("\n")
"""What is printed stays within the limit of a digest."""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a job's log, or - for standard input")


def run(args: argparse.Namespace) -> int:
    digest = digest_log(sys.stdin.buffer if args.file == "-" else Path(args.file), limit=LIMIT)
    if not digest.text:
        raise BadInput(f"{'Standard input' if args.file == '-' else args.file} has no text to digest.")
    if args.json:
        print_json(asdict(digest))
    elif os.environ.get("GITHUB_ACTIONS"):
        # The runner would obey the workflow commands that the log quotes.
        token = secrets.token_hex(16)
        print(f"::stop-commands::{token}", digest.text, f"::{token}::", sep="\n")
    else:
        print(digest.text)
    return 0
