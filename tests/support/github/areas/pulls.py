from tests.support.github.areas.issues import checked_body
from tests.support.github.hub import ACTIONS_BOT
from tests.support.github.routing import REPO, Refusal, Reply, Routes, found, page, required

routes = Routes()


@routes.add("GET", REPO + "/pulls", "pull-requests: read")
def list_pulls(hub, request):
    state = request.query.get("state", "open")
    # GitHub ignores a head that does not name its owner.
    branch = request.query.get("head", "").partition(":")[2]
    pulls = [pull for pull in _own(hub, branch) if request.query.get("base") in (None, pull["base"]["ref"])]
    return page(request, [pull for pull in pulls if state in ("all", pull["state"])][::-1])


@routes.add("GET", REPO + "/pulls/{pull_number}", "pull-requests: read")
def get_pull(hub, request, pull_number):
    return Reply(200, pull_of(hub, pull_number))


@routes.add("PATCH", REPO + "/pulls/{pull_number}", "pull-requests: write")
def update_pull(hub, request, pull_number):
    pull = pull_of(hub, pull_number)
    if "body" in request.json:
        hub.edit_comment(pull, checked_body(request), by=request.token.login)
    if "title" in request.json:
        hub.rename(pull["number"], request.json["title"], by=request.token.login)
    return Reply(200, pull)


@routes.add("GET", REPO + "/pulls/{pull_number}/files", "pull-requests: read")
def list_files(hub, request, pull_number):
    pull = pull_of(hub, pull_number)
    span = f"{pull['base']['sha']}...{pull['head']['sha']}"
    files = []
    for name in hub.git("diff", "--name-only", span).splitlines():
        _, start, hunks = hub.git("diff", span, "--", name).partition("\n@@")
        files.append({"filename": name} | ({"patch": "@@" + hunks} if start else {}))
    return page(request, files)


@routes.add("POST", REPO + "/pulls", "pull-requests: write")
def create_pull(hub, request):
    sent = required(request, "head", "base")
    branch, target, draft = sent["head"], sent["base"], sent.get("draft", False)
    if request.token.login == ACTIONS_BOT and not hub.actions_may_open_pulls:
        raise Refusal(403, "GitHub Actions is not permitted to create or approve pull requests.")
    if draft and not hub.has_drafts:
        raise Refusal(422, "Draft pull requests are not supported in this repository.")
    if not {branch, target} <= set(hub.branches()):
        raise Refusal(422, "Validation Failed", "head or base is invalid")
    if any(pull["state"] == "open" and pull["base"]["ref"] == target for pull in _own(hub, branch)):
        raise Refusal(422, "Validation Failed", f"A pull request already exists for acme:{branch}.")
    number = hub.open_pull(
        branch, target, sent["title"], checked_body(request), author=request.token.login, draft=draft
    )
    return Reply(201, hub.pulls[number])


def pull_of(hub, number):
    return hub.pull(found(hub.pulls.get(int(number)))["number"])


def _own(hub, branch):
    """With a branch, those that come from that branch of the repository itself; with none, all."""
    for pull in hub.pulls.values():
        head = pull["head"]
        if not branch or (head["ref"] == branch and head["repo"]["id"] == hub.repository_id):
            yield hub.pull(pull["number"])
