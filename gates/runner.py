"""Runs every gate in parallel."""

from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from gates import scope
from gates.change import Change
from gates.finding import Finding
from gates.license import gate as licenses
from gates.license.dependency import LookUp, no_look_up
from gates.policy import Policy, waive
from gates.secrets import gate as secrets
from gates.secrets.detectors import mask
from gates.semgrep import gate as semgrep
from gates.tamper import gate as tamper

GATES = ("semgrep", "secrets", "license", "tamper", "scope")


def run(change: Change, policy: Policy, look_up: LookUp = no_look_up, only: Collection[str] = GATES) -> list[Finding]:
    """Run the gates, and return every finding, blocking ones first."""
    checks: dict[str, Callable[[], list[Finding]]] = {
        "semgrep": lambda: semgrep.check(change, policy.semgrep_rules),
        "secrets": lambda: secrets.check(change),
        "license": lambda: licenses.check(change, policy.license, look_up),
        "tamper": lambda: tamper.check(change, policy.accepted_tests),
        "scope": lambda: scope.check(change, policy),
    }
    pool = ThreadPoolExecutor(len(checks))
    jobs = [pool.submit(_guarded, gate, check) for gate, check in checks.items() if gate in only]
    pool.shutdown(wait=False)  # Waiting happens in result(), which a cancellation can leave at once.
    # Any gate may quote a line, and any line may hold a secret.
    findings = [replace(finding, message=mask(finding.message)) for job in jobs for finding in job.result()]
    return sorted((waive(finding, policy.waivers) for finding in findings), key=_reading_order)


def _guarded(gate: str, check: Callable[[], list[Finding]]) -> list[Finding]:
    try:
        return check()
    except Exception as error:
        message = f"The {gate} gate could not finish, so the change is unchecked: {type(error).__name__}: {error}"
        return [Finding(gate, "crashed", "", None, message)]


def _reading_order(finding: Finding) -> tuple[bool, str, int, str, str]:
    return not finding.blocking, finding.path, finding.line or 0, finding.gate, finding.rule
