"""One line for each event that someone who watches a run wants to see."""

from agent.journal.events import (
    AttemptFailed,
    Event,
    FilesLocated,
    GatesRan,
    ModelFailed,
    Notice,
    PlanMade,
    ProofMade,
    Reviewed,
    TestsRan,
    ToolCalled,
)
from agent.text import printable, truncate

_WIDTH = 160
_SUBJECTS = ("pattern", "command", "symbol", "question", "title", "tests", "edits", "path")


def narrate(event: Event) -> str | None:
    line = _step(event) or _verdict(event)
    if line is None:
        return None
    line = " ".join(printable(line[: _WIDTH * 4]).split())
    limit = _WIDTH * 3 if isinstance(event, Notice) else _WIDTH
    return truncate(line, limit)


def _step(event: Event) -> str | None:
    match event:
        case FilesLocated(files=files) if files:
            return "likely files: " + ", ".join(file.path for file in files[:3])
        # Test runs, and what is handed in, have events of their own.
        case ToolCalled() if event.failed or not event.tool.startswith(("submit_", "run_tests")):
            return f"{event.tool} {_subject(event.arguments)}" + (" (failed)" if event.failed else "")
        # A proof repeats single tests many times over.
        case TestsRan() if event.subject == "attempt" or not event.selection:
            ending = f"; the run {event.incomplete}" if event.incomplete else ""
            counts = f"{event.passed} passed, {event.failed} failed ({event.seconds:.1f} s)"
            return f"tests on {event.subject}: {counts}{ending}"
        case ModelFailed():
            return f"{event.model} failed: {event.error}"
        case AttemptFailed(attempt=attempt):
            return f"attempt failed: {attempt.error}"
        case Notice():
            return f"warning: {event.text}" if event.warning else event.text
    return None


def _verdict(event: Event) -> str | None:
    match event:
        case PlanMade(plan=plan):
            return f"plan ({plan.kind}): {plan.approach}"
        case ProofMade(proof=proof):
            held = "proven" if proof.proven else "untested, and breaks nothing"
            return held if proof.holds else "not proven: " + " ".join(proof.reasons)
        case GatesRan(findings=findings):
            blocking = sum(finding.blocking for finding in findings)
            return f"gates: {blocking} blocking, {len(findings) - blocking} other findings"
        case Reviewed(review=review):
            return "approved" if review.approved else "objections: " + " ".join(review.objections)
    return None


def _subject(arguments: object) -> str:
    """Pick the argument that says what a call is about."""
    if isinstance(arguments, dict):
        return next((_subject(arguments[name]) for name in _SUBJECTS if name in arguments), "")
    if isinstance(arguments, list):
        return ", ".join(dict.fromkeys(map(_subject, arguments)))
    return str(arguments)
