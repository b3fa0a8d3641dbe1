"""`darner triage`: why each test is red at HEAD, found by running it."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from agent.cli.options import add_settings_flags, overrides
from agent.cli.output import print_json
from agent.cli.progress import terminal_progress
from agent.config.settings import Settings
from agent.domain.diagnosis import Diagnosis, Failure, OnBase
from agent.errors import BadInput, BadSettings
from agent.install.environments import TreeEnvironments
from agent.journal.events import StageStarted
from agent.journal.log import Journal
from agent.project.trial import try_recipe
from agent.testing.junit.read import read_reports
from agent.testing.report import Report
from agent.testing.suites import Suite
from agent.text import listed, printable
from agent.triage.decision import Circumstances, weigh
from agent.triage.executor import ProbeExecutor
from agent.triage.outage import find_outage
from agent.triage.packages import PackageSearch
from agent.triage.probes import SuiteProbe
from agent.triage.triage import Triage
from agent.wiring.settings import local_settings
from agent.workspace.repository import Repository, open_repository
from agent.workspace.workspace import Workspace, open_workspace


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--base", required=True, metavar="REF", help="the branch or commit that HEAD is compared with")
    parser.add_argument(
        "--junit",
        action="extend",
        nargs="+",
        default=[],
        metavar="PATH",
        help="the red run's reports: files, folders or globs (default: run the tests to see which fail)",
    )
    add_settings_flags(parser, "test_command", "build_command", "triage_minutes", "sandbox")


def run(args: argparse.Namespace) -> int:
    report = read_reports(args.junit) if args.junit else None
    if report and not report.failures and not report.green:
        raise BadInput(
            " ".join([*(report.problems or ["The report holds no tests."]), "Leave out --junit to run them."])
        )
    with open_repository(Path.cwd()) as repo:
        head = repo.resolve("HEAD")
        diagnosis = _diagnose(repo, _base(repo, args.base, head), head, local_settings(repo, overrides(args)), report)
    if args.json:
        print_json(diagnosis.model_dump(mode="json", exclude={"next_step"}))
    else:
        print(printable(_describe(diagnosis)))
    return 0


def _base(repo: Repository, ref: str, head: str) -> str:
    """Find where HEAD left the base. A shallow checkout with no remote may have both ends and nothing between."""
    base = repo.resolve(ref)
    try:
        return repo.merge_base(base, head)
    except BadInput:
        if repo.shallow_commits():
            return base
        raise


def _diagnose(repo: Repository, base: str, head: str, settings: Settings, report: Report | None) -> Diagnosis:
    notes = [*report.problems, *report.notes] if report else []
    if edited := [path for path in repo.uncommitted() if repo.read(head, path) is not None]:
        notes.append(f"Only HEAD was run, not the uncommitted changes to {listed(edited)}.")
    if report and not report.failures:
        return Diagnosis(base=base, head=head, failures=[], notes=notes)
    with terminal_progress() as progress, open_workspace(repo, settings) as workspace:
        journal = Journal(listeners=[progress])
        environments = TreeEnvironments(workspace, settings, journal, [base, head])
        suites = _suites(workspace, base, head, settings, report)
        journal.append(StageStarted(stage="triage"))
        with ProbeExecutor(workspace, settings, journal, settings.triage_minutes * 60) as lab:
            triage = Triage(lab, base, head)
            if report:
                failures = triage.of_report(suites, report.cases)
            else:
                failures = [failure for suite in suites for failure in triage.of_suite(suite)]
            packages = PackageSearch(lab, environments, base, head)
            failures = [_with_versions(failure, lab, packages, suites, base) for failure in failures]
    return Diagnosis(base=base, head=head, failures=failures, notes=notes, runs=lab.runs, seconds=round(lab.elapsed, 1))


def _with_versions(
    failure: Failure, lab: ProbeExecutor, packages: PackageSearch, suites: Sequence[Suite], base: str
) -> Failure:
    """Name the bump behind a failure, and call no base red that could not be given its own dependencies."""
    if failure.on_base is OnBase.UNUSABLE and (lacking := lab.lacks(base)):
        return weigh(failure, Circumstances(base_lacks=lacking))
    suite = next((suite for suite in suites if suite.name == failure.suite), None)
    return packages.explain(failure, SuiteProbe(suite)) if suite and failure.id else failure


def _suites(workspace: Workspace, base: str, head: str, settings: Settings, report: Report | None) -> Sequence[Suite]:
    try:
        return try_recipe(workspace, settings, head, trusted=base).suites
    except BadSettings:
        if report and all(find_outage(case.message) for case in report.failures):
            return []  # The report's own words are enough.
        raise


def _describe(diagnosis: Diagnosis) -> str:
    alike: dict[tuple[str, str], list[Failure]] = {}
    for failure in diagnosis.failures:
        alike.setdefault((failure.kind, failure.why), []).append(failure)
    blocks = [_block(failures) for failures in alike.values()] or ["No test fails."]
    ending = f"{diagnosis.head[:12]} against {diagnosis.base[:12]}: {diagnosis.runs} runs, {diagnosis.seconds:.0f} s."
    return "\n\n".join([*blocks, *diagnosis.notes, ending])


def _block(failures: Sequence[Failure]) -> str:
    first = failures[0]
    lines = [f"{first.kind}: {listed([failure.id or failure.name for failure in failures])}", first.why]
    return "\n  ".join([*lines, *([f"culprit: {first.culprit}"] if first.culprit else [])])
