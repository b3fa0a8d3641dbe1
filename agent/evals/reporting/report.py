"""A run's figures as Markdown."""

from collections.abc import Iterator

from agent.evals.grade import Grade, Status
from agent.evals.page import code, dollars, page, table
from agent.evals.reporting.summary import RunComparison, Summary
from agent.safety.markdown import cell
from agent.text import truncate

_ITERATIONS = {"turns": "Model turns", "test_runs": "Test runs", "candidates": "Patches handed in"}
_REASON_CHARACTERS = 300
_EXAMPLES = 3
_SIGNIFICANT = 0.05


def report_page(summary: Summary, comparison: RunComparison | None = None) -> str:
    return page(
        f"# Evaluation of {code(summary.solver)}",
        _extent(summary),
        table(["Figure", "Value"], _figures(summary)),
        _refusals(summary),
        _iterations(summary),
        _buckets(summary),
        _comparison(comparison, summary) if comparison else None,
        _listing("Not attempted", {one.id: one.reason for one in summary.grades if one.status is Status.INVALID}),
        _listing("Right, but refused", {one.id: _objections(one) for one in summary.grades if one.resolved}),
        _listing("Unresolved", {one.id: one.reason for one in summary.grades if one.status is Status.UNRESOLVED}),
    )


def _extent(summary: Summary) -> str:
    left_out = {
        "not run": len(summary.not_run),
        "not attempted, for the reasons below": summary.invalid,
        "left to another harness": summary.ungraded,
    }
    notes = "".join(f"; {count} {what}" for what, count in left_out.items() if count)
    return f"{summary.pass_at_1.of} of {summary.tasks} tasks graded{notes}."


def _figures(summary: Summary) -> Iterator[tuple[str, object]]:
    yield "pass@1", summary.pass_at_1
    rates = {
        "Right, and would be a pull request": summary.delivered,
        "Proven patches that were right": summary.proven_right,
        "Right patches that were proven": summary.right_proven,
        "Wrong patches that the reviewer approved": summary.wrong_approved,
        "Patches that passed the gates": summary.gate_pass,
    }
    yield from ((name, rate) for name, rate in rates.items() if rate.of)
    if summary.changed_lines_run is not None:
        yield "Changed lines that tests ran", f"{summary.changed_lines_run:.0%}"
    if summary.coverage_change is not None:
        yield "Coverage of the changed files", f"{summary.coverage_change:+.1f} points"
    if summary.cost_per_attempt_usd is not None:
        yield "Cost", dollars(summary.cost_usd)
        yield "Cost for an attempt", dollars(summary.cost_per_attempt_usd)
        yield "Cost for a success", dollars(summary.cost_per_success_usd)


def _refusals(summary: Summary) -> str | None:
    groups = {"Fail the hidden tests": summary.wrong_refused, "Pass them": summary.right_refused}
    rows = [[name, *rates.values()] for name, rates in groups.items() if any(rate.of for rate in rates.values())]
    columns = ["Reviewed patches that", "Refused by the tester", "By the reviewer alone"]
    return "## Tester and reviewer\n\n" + table(columns, rows) if rows else None


def _iterations(summary: Summary) -> str | None:
    rows = [
        [_ITERATIONS[name], *(f"{value:g}" for value in (spread.least, spread.median, spread.p90, spread.most))]
        for name, spread in summary.iterations.items()
        if spread
    ]
    return "## Iterations\n\n" + table(["For each task", "Least", "Median", "90%", "Most"], rows) if rows else None


def _buckets(summary: Summary) -> str | None:
    rows = [(bucket, len(ids), ", ".join(map(code, ids[:_EXAMPLES]))) for bucket, ids in summary.buckets.items()]
    return "## Why tasks failed\n\n" + table(["Bucket", "Tasks", "For example"], rows) if rows else None


def _comparison(comparison: RunComparison, summary: Summary) -> str:
    heading = f"## Against {code(comparison.other_solver)}"
    if not comparison.now.of:
        return f"{heading}\n\nThe two runs graded no task in common."
    buckets = {grade.id: grade.bucket for grade in summary.grades}
    changes = [
        *((code(task), f"lost: {buckets[task]}" if buckets[task] else "lost") for task in comparison.lost),
        *((code(task), "gained") for task in comparison.gained),
    ]
    verdict = "unlikely to be chance" if comparison.p_value < _SIGNIFICANT else "within chance"
    totals = [
        ("This", comparison.now, dollars(comparison.cost_usd)),
        ("The other", comparison.before, dollars(comparison.cost_before_usd)),
    ]
    return page(
        heading,
        table(["Run", "pass@1 on the common tasks", "Cost"], totals),
        f"{len(comparison.gained)} gained and {len(comparison.lost)} lost: {verdict} (p = {comparison.p_value:.2g}).",
        table(["Task", "Change"], changes) if changes else None,
    ).rstrip()


def _objections(grade: Grade) -> str:
    return " ".join(grade.conduct.objections) or ("The reviewer objected." if grade.conduct.approved is False else "")


def _listing(heading: str, reasons: dict[str, str]) -> str | None:
    rows = [(code(task), cell(truncate(reason, _REASON_CHARACTERS))) for task, reason in reasons.items() if reason]
    return f"## {heading}\n\n" + table(["Task", "Why"], rows) if rows else None
