"""The few queries that Darner sends, each known by a field that it asks for."""

from tests.support.github.routing import Reply, Routes

routes = Routes()


@routes.add("POST", "/graphql")
def graphql(hub, request):
    answer = next((answer for field, answer in ANSWERS.items() if field in request.json["query"]), None)
    if answer is None:
        return Reply(200, {"errors": [{"message": "The fake does not know this query."}]})
    return Reply(200, {"data": answer(hub, request)})


def _viewer(hub, request):
    return {"viewer": {"login": request.token.login}}


def _edits(hub, request):
    nodes = [
        {"editedAt": at, "editor": {"__typename": user["type"], "login": user["login"].removesuffix("[bot]")}}
        for user, at in reversed(hub.edits[request.json["variables"]["id"]])
    ]
    return {"node": {"userContentEdits": {"nodes": nodes[:100]}}}


def _threads(hub, request):
    variables = request.json["variables"]
    number = next(number for number, pull in hub.pulls.items() if pull["node_id"] == variables["id"])
    threads = [
        {"isResolved": first["id"] in hub.resolved_threads, "comments": {"nodes": [{"id": first["node_id"]}]}}
        for first in hub.review_comments[number]
        if "in_reply_to_id" not in first
    ]
    start = int(variables["after"] or 0)
    more = {"hasNextPage": len(threads) > start + 100, "endCursor": str(start + 100)}
    return {"node": {"reviewThreads": {"pageInfo": more, "nodes": threads[start : start + 100]}}}


ANSWERS = {"viewer": _viewer, "userContentEdits": _edits, "reviewThreads": _threads}
