from datetime import datetime

from tests.support.github.areas.uploads import as_accepted
from tests.support.github.routing import REPO, Refusal, Reply, Routes, found, page, required

routes = Routes()

MAX_BODY = 65_536
_READ = ("issues: read", "pull-requests: read")
_WRITE = ("issues: write", "pull-requests: write")


def checked_body(request):
    body = request.json.get("body") or ""
    if len(body) > MAX_BODY:
        raise Refusal(422, "Validation Failed", f"body is too long (maximum is {MAX_BODY} characters)")
    return body


@routes.add("POST", REPO + "/issues", "issues: write")
def create_issue(hub, request):
    number = hub.open_issue(required(request, "title")["title"], checked_body(request), author=request.token.login)
    return Reply(201, hub.issues[number])


@routes.add("GET", REPO + "/issues/comments", *_READ)
def list_all_comments(hub, request):
    return page(request, _since(request, hub.comments))


@routes.add("PATCH", REPO + "/issues/comments/{comment_id}", *_WRITE)
def edit_comment(hub, request, comment_id):
    comment = found(next((each for each in hub.comments if each["id"] == int(comment_id)), None))
    hub.edit_comment(comment, checked_body(request), by=request.token.login)
    return Reply(200, comment)


@routes.add("GET", REPO + "/issues/{issue_number}", *_READ)
def get_issue(hub, request, issue_number):
    return Reply(200, as_accepted(hub, request, _issue(hub, request, issue_number)))


@routes.add("GET", REPO + "/issues/{issue_number}/comments", *_READ)
def list_comments(hub, request, issue_number):
    comments = _since(request, hub.comments_on(_issue(hub, request, issue_number)["number"]))
    return page(request, [as_accepted(hub, request, comment) for comment in comments])


@routes.add("POST", REPO + "/issues/{issue_number}/comments", *_WRITE)
def add_comment(hub, request, issue_number):
    number = _issue(hub, request, issue_number)["number"]
    return Reply(201, hub.comment(number, checked_body(request), author=request.token.login))


@routes.add("GET", REPO + "/issues/{issue_number}/events", *_READ)
def list_events(hub, request, issue_number):
    number = _issue(hub, request, issue_number)["number"]
    return page(request, [event for its_number, event in hub.label_events if its_number == number])


def _since(request, comments):
    since = datetime.fromisoformat(request.query.get("since", "2000-01-01T00:00:00Z"))
    return [each for each in comments if datetime.fromisoformat(each["updated_at"]) >= since]


def _issue(hub, request, number):
    """These routes serve issues and pull requests, and each kind takes its own permission."""
    issue = found(hub.issues.get(int(number)))
    scope = "pull-requests" if issue["number"] in hub.pulls else "issues"
    if not request.token.grants(f"{scope}: {'read' if request.method == 'GET' else 'write'}"):
        raise Refusal(403, "Resource not accessible by integration")
    return issue
