"""One failure under study, and the rules that turn its runs on the red commit into a verdict."""

from dataclasses import dataclass, field
from typing import Any

from agent.ci.logs.compare import agrees_with, findings_in, main_error, shows_same_error
from agent.domain.diagnosis import Failure, Kind, Reproduction
from agent.testing.report import Case
from agent.triage.outage import Outage, find_outage
from agent.triage.probes import CaseState, ProbeResult, something_lacking

RUNS = 8
"""A test that fails half the time gives this many equal outcomes once in 128 tries."""


@dataclass(eq=False)
class FailureUnderTest:
    reported: Case
    test: Case | None = None
    """The same test as it is called here, with its latest failure."""
    alone: list[bool] = field(default_factory=list)
    among: list[bool] = field(default_factory=list)
    """Whether it failed, in each run apart from the rest of its suite and in each run of the whole suite."""
    suite: str = ""
    selectable: bool = True
    solitary: bool = False
    """Even the other failing tests change its outcome."""
    verdict: dict[str, Any] | None = None
    is_command: bool = False
    log: str | None = None
    """CI's account of it, where that is not the reported message. Empty if CI's log could not be had."""

    @property
    def case(self) -> Case:
        return self.test or self.reported

    @property
    def kind(self) -> Kind | None:
        return self.verdict["kind"] if self.verdict else None

    @property
    def outcomes(self) -> list[bool]:
        return [*self.alone, *self.among]

    @property
    def outage(self) -> Outage | None:
        """The sign of one in the failure as it was reported."""
        printed = find_outage(self.reported.output)
        return find_outage(self.reported.message) or (printed and printed._replace(certain=False))

    @property
    def outage_here(self) -> Outage | None:
        outage = find_outage(self.test.message) if self.test and self.test.broken else None
        return outage if outage and outage.certain else None

    @property
    def account(self) -> str:
        return self.reported.message if self.log is None else self.log

    @property
    def has_same_error(self) -> bool:
        """Whether CI's account shows the error that was seen here."""
        if not (self.test and self.test.broken) or self.log == "":
            return False
        if self.is_command:
            return shows_same_error(self.account, self.test.output)
        return agrees_with(self.account, self.test.message)

    @property
    def other_reason(self) -> str:
        """Why the failure here is not CI's, if it is not. The same test counts, whatever its error."""
        if not (self.test and self.test.broken and self.account) or (self.is_command and self.has_same_error):
            return ""
        said = self.test.output if self.is_command else self.test.message
        if lacking := something_lacking(said, self.account):
            return f"Here it fails for want of {lacking}, which CI had."
        error = main_error(said) or self.test.message.strip().rpartition("\n")[2]
        return f'Here it fails with another error than in CI: "{error[:200]}".' if self.is_command else ""

    @property
    def errors(self) -> frozenset[str]:
        """The errors of a command that an earlier commit must show too, to count as failing in the same way."""
        return findings_in(self.case.output, self.account) if self.is_command else frozenset()

    def record(self, seen: ProbeResult, *, alone: bool) -> bool:
        """False if the run says nothing about the test."""
        state = seen.state_of(self.case)
        if state not in (CaseState.PASSED, CaseState.FAILED):
            return False
        outcomes = self.alone if alone else self.among
        case = seen.report.by_id.get(self.case.id)
        outcomes += [True, False] if case and case.flaky else [state is CaseState.FAILED]
        self.test = case if case and case.broken else self.test
        return True

    def is_flaky(self, *, shuffled: bool) -> bool:
        """Where the suite's order changes from run to run, mixed outcomes in it may come of the order."""
        may_be_order = shuffled and self.selectable and not any(self.alone)
        return _is_mixed(self.alone) or (_is_mixed(self.among) and not may_be_order)

    def runs_wanted(self, runs: int = RUNS) -> int:
        """How many more outcomes must agree before luck is ruled out."""
        if not _is_mixed(self.outcomes):
            return max(runs - len(self.outcomes), 0)
        return max(runs - max(len(self.alone), 0 if _is_mixed(self.among) else len(self.among)), 0)

    def conclude(self, kind: Kind, why: str, **more: Any) -> None:
        here = Reproduction.FAILED if any(self.outcomes) else Reproduction.PASSED
        self.verdict = {"kind": kind, "why": why, "here": here if self.outcomes else Reproduction.CANNOT_RUN, **more}

    def conclude_flaky(self) -> None:
        outcomes = self.outcomes
        self.conclude(Kind.FLAKY, f"It failed {sum(outcomes)} of {len(outcomes)} runs on the same commit.")

    def conclude_outage(self, outage: Outage) -> None:
        self.conclude(Kind.INFRASTRUCTURE, f"A fault of the {outage.cause}: {outage.line[:300]}")

    def conclude_unreachable(self, outage: Outage) -> None:
        advice = "The sandbox has no network; `sandbox_ports` can open a service's port."
        self.conclude_cannot_run(f"Here it fails for another reason: {outage.line[:200]}. {advice}")

    def conclude_cannot_run(self, why: str) -> None:
        if (outage := self.outage) and outage.certain:
            self.conclude_outage(outage)
        else:
            self.conclude(Kind.NOT_REPRODUCED, why, here=Reproduction.CANNOT_RUN)

    def conclude_not_reproduced(self, why: str) -> None:
        """For what passes here. Even a weak sign of an outage is then the best explanation."""
        if outage := self.outage:
            self.conclude_outage(outage)
        else:
            self.conclude(Kind.NOT_REPRODUCED, why)

    def failure(self) -> Failure:
        reported, case = self.reported, self.case
        return Failure(
            name=reported.name or reported.id,
            id=case.id,
            classname=reported.classname,
            suite=self.suite,
            file=case.file or reported.file,
            line=case.line if case.broken else reported.line,
            message=case.message if case.broken else reported.message,
            runs=len(self.outcomes),
            failed_runs=sum(self.outcomes),
            failed_to_load=case.failed_to_load,
            same_error=self.has_same_error,
            **self.verdict or {"kind": Kind.UNDETERMINED, "why": "The time ran out. Raise `triage_minutes`."},
        )


def _is_mixed(outcomes: list[bool]) -> bool:
    return len(set(outcomes)) > 1
