"""The geometry of the page's two charts, in percent of the plot, so that text keeps its size on a phone."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent.journal.events import Entry, ModelCalled, ModelFailed, TestsRan
from agent.trace.story import of_kind


@dataclass(frozen=True)
class Bar:
    x: float
    width: float
    # From the bottom: the first height, then the second on top of it.
    good: float
    bad: float
    label: str


@dataclass(frozen=True)
class Chart:
    top: str
    bars: Sequence[Bar]


def cost_chart(entries: Sequence[Entry]) -> Chart:
    """Chart what had been spent after each request."""
    total, rows = 0.0, []
    for entry in entries:
        if isinstance(event := entry.event, ModelCalled | ModelFailed):
            total += event.cost_usd
            rows.append((total, 0.0, f"{event.role}: ${event.cost_usd:.4f}, ${total:.4f} in all"))
    return Chart(f"${total:.2f}", _bars(rows if total else []))


def tests_chart(entries: Sequence[Entry]) -> Chart:
    """Chart the coder's test runs and each run of a whole suite, without a proof's many repeats of single tests."""
    runs = [run for run in of_kind(entries, TestsRan) if run.subject == "attempt" or not run.selection]
    rows = [(run.passed, run.failed, f"{run.subject}: {run.passed} passed, {run.failed} failed") for run in runs]
    return Chart(str(max((run.passed + run.failed for run in runs), default=0)), _bars(rows))


def _bars(rows: Sequence[tuple[float, float, str]]) -> list[Bar]:
    scale = 100 / (max((good + bad for good, bad, _ in rows), default=0) or 1)
    slot = 100 / max(len(rows), 8)
    # One failure among thousands of tests must still show.
    heights = ((good * scale, max(bad * scale, 3) if bad else 0, label) for good, bad, label in rows)
    return [
        Bar(number * slot, slot * 0.8, min(good, 100 - bad), bad, label)
        for number, (good, bad, label) in enumerate(heights)
    ]
