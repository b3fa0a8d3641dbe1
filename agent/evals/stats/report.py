"""The live figures as Markdown."""

from collections.abc import Iterator
from urllib.parse import quote

from agent.evals.page import code, dollars, page, table
from agent.evals.stats.figures import Stats
from agent.evals.stats.pull_outcomes import Fate
from agent.evals.stats.shadows import Shadow
from agent.safety.markdown import cell
from agent.text import truncate

_FATES = {
    Fate.AS_IT_WAS: "Merged as it was",
    Fate.EDITED: "Merged with edits",
    Fate.CLOSED: "Closed without merging",
    Fate.OPEN: "Still open",
}
_TITLE_CHARACTERS = 80
_HOURS_IN_TWO_DAYS = 48


def stats_page(stats: Stats) -> str:
    reverted = [(_link(f"#{pull.number}", pull.url), _title(pull.title)) for pull in stats.pulls if pull.reverted]
    return page(
        f"# Darner in {code(stats.repository)}, {stats.since:%Y-%m-%d} to {stats.until:%Y-%m-%d}",
        table(["Figure", "Value"], _figures(stats)) if stats.pulls or stats.runs else "No run was published.",
        "## Reverted\n\n" + table(["Pull request", "Title"], reverted) if reverted else None,
        _shadows(stats.shadows) if stats.shadows else None,
        *map(cell, stats.warnings),
    )


def _figures(stats: Stats) -> Iterator[tuple[str, object]]:
    outcomes = ", ".join(f"{count} {outcome.replace('_', ' ')}" for outcome, count in stats.runs.items())
    yield "Runs", f"{sum(stats.runs.values())}" + (f" ({outcomes})" if outcomes else "")
    yield "Pull requests", len(stats.pulls)
    yield from ((_FATES[fate], count) for fate, count in stats.fates.items())
    if stats.merged.of:
        yield "Merged, of those decided", stats.merged
    if spread := stats.hours_to_merge:
        yield "Time to merge", f"median {_duration(spread.median)}; 90% within {_duration(spread.p90)}"
        young = f"; {stats.merged_recently} merged too recently to be sure" if stats.merged_recently else ""
        yield "Reverted within 30 days", f"{stats.reverted}{young}"
    yield "Cost of all runs", dollars(stats.cost_usd)
    if stats.cost_per_merged_usd is not None:
        yield "Cost for each merged pull request", dollars(stats.cost_per_merged_usd)


def _shadows(shadows: list[Shadow]) -> str:
    fixed = [shadow for shadow in shadows if shadow.fix_url]
    same_place = sum(not set(shadow.files).isdisjoint(shadow.fix_files) for shadow in fixed)
    headings = ["Task", "Darner", "A person", "Their source files that Darner changed", "Lines in common"]
    return page(
        "## Shadow runs",
        f"{len(shadows)} in all, for {dollars(sum(shadow.cost_usd for shadow in shadows))}. People have since fixed "
        f"{len(fixed)}, and in {same_place} of those Darner changed a file that they did.",
        table(headings, map(_shadow_row, shadows)),
    ).rstrip()


def _shadow_row(shadow: Shadow) -> list[str]:
    row = [f"#{shadow.issue} " * bool(shadow.issue) + _title(shadow.title), shadow.outcome.replace("_", " ")]
    if shadow.fix_url is None:
        return [*row, "no fix yet", "", ""]
    common = f"{len(set(shadow.files) & set(shadow.fix_files))} of {len(shadow.fix_files)}"
    return [*row, _link("the fix", shadow.fix_url), common, "" if shadow.likeness is None else f"{shadow.likeness:.0%}"]


def _title(text: str) -> str:
    return cell(truncate(text, _TITLE_CHARACTERS))


def _link(label: str, url: str) -> str:
    return f"[{label}]({quote(url, safe=':/')})"


def _duration(hours: float) -> str:
    if hours < 1:
        return f"{hours * 60:.0f} min"
    return f"{hours:.1f} h" if hours < _HOURS_IN_TWO_DAYS else f"{hours / 24:.1f} days"
