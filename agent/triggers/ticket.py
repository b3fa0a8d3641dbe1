"""A Jira ticket, named by a `repository_dispatch` or at the command line."""

from collections.abc import Mapping

from agent.config.settings import Settings
from agent.domain.result import Outcome
from agent.domain.rollout import Rollout
from agent.domain.task import Comment, Task
from agent.errors import BadInput
from agent.hosts.jira.client import Jira, Ticket, connect_jira, ticket_key
from agent.publish.marker import Marker
from agent.publish.ticket import ticket_marker
from agent.triggers.event import Ignored, TriggerContext
from agent.triggers.issue import ANSWERED
from agent.triggers.rollout import is_bolder, rollout_labels, under_rollout
from agent.workspace.repository import Repository


def applies(occasion: TriggerContext) -> bool:
    return occasion.event.name == "repository_dispatch" and "ticket" in _payload(occasion)


def build(occasion: TriggerContext) -> Task:
    payload, repo = _payload(occasion), occasion.repo
    jira = connect_jira(occasion.environ)
    ticket = read_ticket(jira, payload["ticket"], occasion.settings)
    if ticket.is_done:
        raise Ignored(f"{ticket.key} is {ticket.status}. Reopen it, then send it again.")
    return ticket_task(
        jira,
        repo,
        ticket,
        occasion.settings,
        target=repo.branch() or occasion.default_branch,
        # An Automation rule may well send it as a string.
        approve=str(payload.get("approve")).lower() == "true",
        run=occasion.environ.get("GITHUB_RUN_ID"),
    )


def task_from_ticket(
    environ: Mapping[str, str], repo: Repository, named: str, settings: Settings, *, approve: bool = False
) -> Task:
    jira, target = connect_jira(environ), repo.branch() or repo.default_branch() or "main"
    return ticket_task(jira, repo, read_ticket(jira, named, settings), settings, target=target, approve=approve)


def read_ticket(jira: Jira, named: object, settings: Settings) -> Ticket:
    key = ticket_key(named)
    _require_project(key, settings)
    ticket = jira.ticket(key)
    _require_project(ticket.key, settings)
    return ticket


def ticket_task(
    jira: Jira,
    repo: Repository,
    ticket: Ticket,
    settings: Settings,
    *,
    target: str,
    approve: bool = False,
    run: str | None = None,
) -> Task:
    """Make a task of a ticket and its comments.

    Restricted comments are left out: what the model reads can find its way into a pull request.
    """
    readable = (each for each in jira.comments(ticket.key) if each.state is not None or not each.restricted)
    marked = [(each, ticket_marker(each)) for each in readable]
    marked = [(comment, marker) for comment, marker in marked if not (marker and marker.run == run)]
    latest = next((marker for _, marker in reversed(marked) if marker and marker.outcome is not Outcome.SKIPPED), None)
    earlier = latest.task if latest else None
    head = repo.resolve("HEAD")
    task = Task(
        key=f"jira-{ticket.key}",
        origin="jira",
        title=ticket.summary,
        body=ticket.description,
        comments=[
            Comment(author=comment.author, text=comment.text)
            for comment, marker in marked
            if marker is None or marker.outcome in ANSWERED
        ],
        start=head,
        base=head,
        target=target,
        plan=_waiting(ticket, latest).plan if approve else None,
        failures=earlier.failures if earlier else [],
        ticket=ticket.key,
        url=ticket.url,
    )
    return under_rollout(task, settings, _cautious_labels(ticket, settings))


def _waiting(ticket: Ticket, latest: Marker | None) -> Task:
    if latest and latest.awaiting_approval:
        return latest.awaiting_approval
    raise BadInput(f"No plan of Darner's is waiting for approval on {ticket.key}. Send it without approval first.")


def _cautious_labels(ticket: Ticket, settings: Settings) -> list[Rollout]:
    """List the rollouts that a ticket's labels ask for.

    Whoever labels a ticket may have no access to the repository, so a label can only hold Darner back.
    """
    known = rollout_labels(settings)
    asked = (known[name] for label in ticket.labels if (name := label.lower()) in known)
    return [rollout for rollout in asked if not is_bolder(rollout, than=settings.rollout)]


def _require_project(key: str, settings: Settings) -> None:
    if settings.jira_projects and key.rpartition("-")[0] not in map(str.upper, settings.jira_projects):
        raise BadInput(f"{key} is in none of the `jira_projects`: {', '.join(settings.jira_projects)}.")


def _payload(occasion: TriggerContext) -> Mapping[str, object]:
    payload = occasion.event.payload.get("client_payload")
    return payload if isinstance(payload, Mapping) else {}
