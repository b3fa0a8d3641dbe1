import re

from tests.support.github.areas.issues import checked_body
from tests.support.github.areas.pulls import pull_of
from tests.support.github.areas.uploads import as_accepted
from tests.support.github.hub import ACTIONS_BOT
from tests.support.github.routing import REPO, Refusal, Reply, Routes, found, page

routes = Routes()

_PULL = REPO + "/pulls/{pull_number}"


@routes.add("GET", _PULL + "/reviews", "pull-requests: read")
def list_reviews(hub, request, pull_number):
    return page(request, [as_accepted(hub, request, each) for each in hub.reviews[int(pull_number)]])


@routes.add("POST", _PULL + "/reviews", "pull-requests: write")
def submit_review(hub, request, pull_number):
    pull, comments = pull_of(hub, pull_number), request.json.get("comments", [])
    for each in comments:
        diff = hub.git("diff", f"{pull['base']['sha']}...{request.json['commit_id']}", "--", each["path"])
        hunks = [(int(start), int(length or 1)) for start, length in re.findall(r"(?m)^@@ \S+ \+(\d+),?(\d*)", diff)]
        first = each.get("start_line", each["line"])
        if not any(start <= first <= each["line"] < start + length for start, length in hunks):
            raise Refusal(422, "Unprocessable Entity", "Line could not be resolved")
    threads = [(each["path"], each["line"], each["body"]) for each in comments]
    return Reply(200, hub.review(pull["number"], "COMMENTED", checked_body(request), threads, by=request.token.login))


@routes.add("GET", _PULL + "/comments", "pull-requests: read")
def list_review_comments(hub, request, pull_number):
    return page(request, [as_accepted(hub, request, each) for each in hub.review_comments[int(pull_number)]])


@routes.add("POST", _PULL + "/comments/{comment_id}/replies", "pull-requests: write")
def reply(hub, request, pull_number, comment_id):
    number = int(pull_number)
    first = found(next((each for each in hub.review_comments[number] if each["id"] == int(comment_id)), None))
    if "in_reply_to_id" in first:
        raise Refusal(422, "Validation Failed", "Replies to replies are not supported")
    return Reply(201, hub.reply(number, first["id"], checked_body(request), by=request.token.login))


@routes.add("POST", _PULL + "/requested_reviewers", "pull-requests: write")
def request_reviewers(hub, request, pull_number):
    pull = pull_of(hub, pull_number)
    people, teams = request.json.get("reviewers", []), request.json.get("team_reviewers", [])
    if pull["user"]["login"] in people:
        raise Refusal(422, "Review cannot be requested from pull request author.")
    # A workflow's own token cannot see an organisation's teams.
    visible = set() if request.token.login == ACTIONS_BOT else hub.teams
    if not (set(people) <= set(hub.roles) and set(teams) <= visible):
        raise Refusal(422, "Reviews may only be requested from collaborators.")
    asked = hub.reviewers[pull["number"]]
    asked += [name for name in people + teams if name not in asked]
    return Reply(201, pull)
