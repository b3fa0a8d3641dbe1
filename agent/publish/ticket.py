"""The answer on a Jira ticket: the pull request, or the questions, the plan or what was tried."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from pydantic import ValidationError

from agent.domain.plan import Plan
from agent.domain.proof_facts import all_facts
from agent.domain.result import Outcome, Result
from agent.hosts.jira.client import Jira, TicketComment
from agent.hosts.jira.formats import Block
from agent.publish.ending import shows_patch
from agent.publish.marker import Marker
from agent.publish.render import render
from agent.publish.status import RunLink
from agent.text import truncate_counting

# Jira takes 32,767 characters, markup included, and escaping can make five of one.
_MAX_CHARACTERS = 30_000
_TEXT_CHARACTERS = 1000
_PATCH_CHARACTERS = 8000
_ITEMS = 10
_NEXT_STEP = {
    Outcome.NEEDS_ANSWERS: "Answer in a comment, then send the ticket to Darner again.",
    Outcome.PLANNED: "To have this carried out, send the ticket to Darner again with approval.",
}


@dataclass(frozen=True)
class Unpublished:
    """Why a proven change has no pull request, and where its branch is."""

    problem: str | None = None
    branch_url: str | None = None


def ticket_marker(comment: TicketComment) -> Marker | None:
    try:
        return Marker.model_validate(comment.state)
    except ValidationError:
        return None


def comment_on_ticket(
    jira: Jira, key: str, result: Result, patch: bytes, run: RunLink, unpublished: Unpublished
) -> None:
    """Safe to repeat: a workflow run has one comment."""
    redactor = jira.connection.redactor
    marker = Marker.of(result, run.id, redactor, pushed=bool(result.pull_request), with_text=False)
    markers = ((comment.id, ticket_marker(comment)) for comment in jira.comments(key))
    earlier = next((its_id for its_id, found in markers if found and found.run == run.id), None)
    # Redacting comes first: once cut short, a secret is no longer recognised.
    redacted = Result.model_validate(redactor.data(result.model_dump()))
    shown = redactor.text(patch.decode(errors="replace")) if shows_patch(result) else ""
    footer = Block("paragraph", f"Darner, ${result.cost_usd:,.2f}" + (": log and result" if run.url else ""), run.url)
    blocks = [*_fitting(ticket_blocks(redacted, shown, unpublished)), footer]
    jira.write_comment(key, blocks, marker.data(), replacing=earlier)


def ticket_blocks(result: Result, patch: str, unpublished: Unpublished) -> Iterator[Block]:
    heading = render("_heading", outcome=result.outcome, problem=unpublished.problem)
    yield Block("heading", heading.strip("# \n"))
    if unpublished.problem or not (result.plan and result.plan.understanding == result.message):
        yield Block("paragraph", unpublished.problem or result.message)
    if result.pull_request:
        yield Block("paragraph", "Review the pull request", result.pull_request)
    elif unpublished.branch_url:
        yield Block("paragraph", f"Open a pull request from the branch {result.branch}", unpublished.branch_url)
    yield from _items(None, result.questions)
    yield Block("paragraph", _NEXT_STEP.get(result.outcome, ""))
    if result.outcome.is_accepted and result.description:
        yield Block("paragraph", f"Cause: {result.description.cause}")
        yield Block("paragraph", f"Change: {result.description.change}")
        if result.proof:
            yield Block("heading", "Proof")
            for fact in all_facts(result.proof, _ITEMS):
                yield Block("item", " ".join([f"{fact.label}: {fact.sentence()}", *fact.detail]))
    elif not result.outcome.is_accepted:
        if result.plan:
            yield from _plan(result.plan, in_full=result.outcome is Outcome.PLANNED)
        tried = [f"{each.change} — {each.error} {each.root_cause} ({each.outcome})" for each in result.failures]
        yield from _items("What was tried", tried)
    if patch:
        yield Block("heading", f"The best patch, on {result.task.start[:12]}")
        yield Block("code", patch)


def _plan(plan: Plan, *, in_full: bool) -> Iterator[Block]:
    yield Block("paragraph", f"Understanding: {plan.understanding}")
    yield Block("paragraph", f"Approach: {plan.approach}")
    if in_full:
        yield Block("paragraph", f"Proof ({plan.kind}): {plan.verification}")
        yield from _items("Existing tests that may be rewritten", plan.expect_changes)
        yield from _items("Files", [f"{file.path}: {file.why}" for file in plan.files])
        yield from _items("Steps", plan.steps)
        yield from _items("Risks", plan.risks)


def _items(heading: str | None, texts: list[str]) -> Iterator[Block]:
    if heading and texts:
        yield Block("heading", heading)
    yield from (Block("item", text) for text in texts[:_ITEMS])
    if len(texts) > _ITEMS:
        yield Block("item", f"… and {len(texts) - _ITEMS:,} more.")


def _fitting(blocks: Iterable[Block]) -> Iterator[Block]:
    room = _MAX_CHARACTERS
    for block in blocks:
        limit = _PATCH_CHARACTERS if block.kind == "code" else _TEXT_CHARACTERS
        text = truncate_counting(block.text, limit)
        # Each block brings some markup, and each character that is no letter may be written as an escape.
        room -= 150 + len(text) + (1 if block.kind == "code" else 4) * len(re.findall(r"[^A-Za-z0-9 ]", text))
        if room < 0:
            yield Block("paragraph", "The rest is in the run's result.")
            return
        yield replace(block, text=text.encode(errors="replace").decode())
