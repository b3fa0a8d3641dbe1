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


def workflow_dispatched(hub, *, by="maintainer"):
    return "workflow_dispatch", _payload(hub, by, ref=f"refs/heads/{hub.default_branch}", inputs={})


def _payload(hub, sender, **parts):
    return deepcopy({**parts, "repository": hub.repository_object(), "sender": hub.user(sender)})
