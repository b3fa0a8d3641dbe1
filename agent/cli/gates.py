import argparse
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from agent.api import run_gates
from agent.cli.options import add_settings_flags, overrides
from agent.cli.output import print_json, stderr, stdout
from agent.errors import BadInput, file_error
from agent.pipeline.gating import GATES
from agent.publish.sarif import to_sarif
from agent.text import escape_unprintable
from gates.finding import Finding
from gates.policy import Waiver, rule_id


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--base", metavar="REF", help="check what HEAD adds since it left REF")
    parser.add_argument("--staged", action="store_true", help="check what is staged; without --base, against HEAD")
    parser.add_argument("--sarif", metavar="FILE", type=Path, help="also write the findings as SARIF")
    parser.add_argument("--only", action="append", choices=GATES, help="run this gate alone; may be repeated")
    parser.add_argument(
        "--waive",
        action="append",
        default=[],
        type=_waiver,
        metavar="RULE=REASON",
        help="let a rule's findings through",
    )
    add_settings_flags(parser)


def run(args: argparse.Namespace) -> int:
    if not args.base and not args.staged:
        raise BadInput("Say what to check: `darner gates --base main`, or `darner gates --staged`.")
    report = run_gates(
        args.base, staged=args.staged, only=args.only or (), waivers=args.waive, settings=overrides(args)
    )
    if report.uncommitted and not args.json:
        stderr().print("Uncommitted changes were not checked. Commit them, or use --staged.", style="yellow")
    if args.sarif:
        _write_sarif(args.sarif, report.findings)
    if args.json:
        findings = list(map(asdict, report.findings))
        print_json({"blocked": report.blocked, "base": report.base, "head": report.head, "findings": findings})
    else:
        _show(report.findings, report.gates)
    return int(report.blocked)


def _waiver(text: str) -> Waiver:
    rule, _, reason = text.partition("=")
    if not reason.strip():
        raise argparse.ArgumentTypeError(f"expected RULE=REASON, such as 'scope/binary=the new logo', got {text!r}")
    return Waiver(rule.strip(), reason.strip(), "the command line")


def _write_sarif(path: Path, findings: Sequence[Finding]) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(to_sarif(findings), indent=2), encoding="utf-8")
    except OSError as error:
        raise file_error(f"write the SARIF file {path}", error) from error


def _show(findings: Sequence[Finding], gates: Sequence[str]) -> None:
    console = stdout()
    console.soft_wrap = True
    for finding in findings:
        label, style = _standing(finding)
        place = f"{finding.path}:{finding.line}" if finding.line else finding.path
        console.print(f"{label:<7}", style=style, end=" ")
        console.print(_printable(place), style="bold", end="  ")
        console.print(_printable(rule_id(finding)), style="dim")
        for line in filter(None, (*finding.message.split("\n"), finding.waiver and f"Waived by {finding.waiver}")):
            console.print(f"        {_printable(line)}")
        console.print()
    failed = {finding.gate for finding in findings if finding.blocking}
    for gate in gates:
        console.print(
            f"✗ {gate}" if gate in failed else f"✓ {gate}", style="red" if gate in failed else "green", end="  "
        )
    counts = Counter(_standing(finding)[0] for finding in findings)
    tally = ", ".join(f"{label}: {count}" for label, count in counts.items())
    console.print(f"\n{'Blocked' if failed else 'Passed'}{f' ({tally})' if tally else ''}.", style="bold")


def _standing(finding: Finding) -> tuple[str, str]:
    """A label and its colour."""
    if finding.blocking:
        return "blocks", "bold red"
    return ("waived", "cyan") if finding.waiver else ("warning", "yellow")


def _printable(text: str) -> str:
    """Paths and messages quote the change, which must not get to move the cursor or start a workflow command."""
    return escape_unprintable(text).replace("##[", "## [")
