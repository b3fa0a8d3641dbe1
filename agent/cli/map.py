"""`darner map`: prints a map of the repository."""

import argparse
from dataclasses import asdict

from agent.cli.indexing import add_index_flags, folder_settings, index_here, positive, read_task
from agent.cli.output import print_json
from agent.index.overview import describe
from agent.index.repomap import render_map


def configure(parser: argparse.ArgumentParser) -> None:
    add_index_flags(parser)
    parser.add_argument("--tokens", type=positive, default=1500, metavar="N", help="the map's budget (default: 1500)")


def run(args: argparse.Namespace) -> int:
    task = read_task(args) or ""
    index = index_here(args, folder_settings(), parse_tests=True)
    text = render_map(index, task=task, tokens=args.tokens)
    if args.json:
        print_json({"map": text, **asdict(describe(index.catalog))})
    else:
        print(text or "Nothing to show: this folder holds no code, or --tokens is too small.")
    return 0
