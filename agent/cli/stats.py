"""`darner stats`: what became of Darner's pull requests, from GitHub."""

import argparse
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from agent.cli.evaluation.common import count, say, settings_here, show_markdown
from agent.cli.options import add_settings_flags, overrides
from agent.cli.output import print_json
from agent.errors import BadInput
from agent.workspace.checkout import NotARepository, read_checkout

if TYPE_CHECKING:
    from agent.hosts.github.client import GitHub

_MOST_DAYS = 3650


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--repo", metavar="OWNER/NAME", help="by default GITHUB_REPOSITORY, or this checkout's origin")
    add("--days", type=count, default=90, metavar="N", help="how far back to look (default: 90)")
    add("--author", action="append", default=[], metavar="LOGIN", help="another account that Darner comments under")
    add("--shadow", type=Path, metavar="DIR", help="read shadow runs from these result folders, not from artifacts")
    add("--post", type=count, metavar="ISSUE", help="also post the report as a comment on this issue")
    add_settings_flags(parser, "branch_prefix")


def run(args: argparse.Namespace) -> int:
    # PyGithub is slow to import, and `--help` does not need it.
    from agent.evals.stats.artifacts import shadow_runs_on
    from agent.evals.stats.gather import Gatherer
    from agent.evals.stats.report import stats_page
    from agent.evals.stats.shadows import shadow_runs_in

    if args.days > _MOST_DAYS:
        raise BadInput(f"--days may be {_MOST_DAYS} at most.")
    github, settings = _connect(args.repo), settings_here(overrides(args))
    until = datetime.now(UTC)
    since = until - timedelta(days=args.days)
    gatherer = Gatherer(github, settings.branch_prefix, since, until)
    shadow_runs, warnings = (shadow_runs_in(args.shadow), []) if args.shadow else shadow_runs_on(github, since)
    stats = gatherer.stats(shadow_runs, authors=args.author).model_copy(update={"warnings": warnings})
    text = stats_page(stats)
    if not args.json:
        show_markdown(text)
    posted = github.issues.add_comment(args.post, text).html_url if args.post else None
    if args.json:
        print_json(stats.model_dump(mode="json") | {"posted": posted})
    elif posted:
        say(f"Posted at {posted}")
    return 0


def _connect(named: str | None) -> "GitHub":
    from agent.hosts.github.client import connect_github, repository_of

    named = named or os.environ.get("GITHUB_REPOSITORY")
    try:
        named = named or repository_of(read_checkout(Path.cwd()).config.get("remote.origin.url", ""))
    except NotARepository as error:
        raise BadInput("Say which repository with --repo OWNER/NAME, or run this in its checkout.") from error
    return connect_github(os.environ, repository=named)
