"""Things that start a workflow. Each does the thing, and returns the event's name and payload."""

from copy import deepcopy


def issue_labeled(hub, number, label="agent", *, by="maintainer"):
    applied = hub.label(number, label, by=by)
    return "issues", _payload(hub, by, action="labeled", issue=hub.issues[number], label=applied)


def issue_commented(hub, number, body, *, by="maintainer"):
    comment = hub.comment(number, body, author=by)
    return "issue_comment", _payload(hub, by, action="created", issue=hub.issues[number], comment=comment)


def pull_request_opened(hub, number, *, by="maintainer"):
    return "pull_request", _payload(hub, by, action="opened", number=number, pull_request=hub.pulls[number])


def reviewed(hub, number, state="CHANGES_REQUESTED", body="", comments=(), *, by="maintainer"):
    review = hub.review(number, state, body, comments, by=by) | {"state": state.lower()}
    return "pull_request_review", _payload(hub, by, action="submitted", review=review, pull_request=hub.pull(number))


def thread_answered(hub, number, thread, body, *, by="maintainer"):
    parts = {"comment": hub.reply(number, thread, body, by=by), "pull_request": hub.pull(number)}
    return "pull_request_review_comment", _payload(hub, by, action="created", **parts)


def pushed(hub, branch, files, message="Change", *, by="maintainer"):
    before, after = hub.branches()[branch], hub.commit_to(branch, files, message, by=by)
    return "push", _payload(hub, by, ref=f"refs/heads/{branch}", before=before, after=after)


def run_ended(run):
    return "workflow_run", deepcopy({"action": "completed", "workflow_run": run, "sender": run["actor"]})


def repository_dispatched(hub, *, by="maintainer", **client_payload):
    return "repository_dispatch", _payload(hub, by, action="darner", client_payload=client_payload)


def workflow_dispatched(hub, *, by="maintainer", **inputs):
    return "workflow_dispatch", _payload(hub, by, ref=f"refs/heads/{hub.default_branch}", inputs=inputs)


def _payload(hub, sender, **parts):
    return deepcopy({**parts, "repository": hub.repository_object(), "sender": hub.user(sender)})
