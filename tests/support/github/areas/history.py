import re
from datetime import datetime

from tests.support.github.areas.actions import ci_of
from tests.support.github.areas.pulls import pull_of
from tests.support.github.routing import REPO, Reply, Routes, found, page

routes = Routes()


@routes.add("GET", REPO + "/pulls/{pull_number}/commits", "pull-requests: read")
def list_pull_commits(hub, request, pull_number):
    pull = pull_of(hub, pull_number)
    return page(request, _commits(hub, f"{pull['base']['sha']}..{pull['head']['sha']}")[::-1])


@routes.add("GET", REPO + "/commits", "contents: read")
def list_commits(hub, request):
    since = datetime.fromisoformat(request.query.get("since", "2000-01-01T00:00:00Z"))
    commits = _commits(hub, found(hub.resolve(request.query.get("sha", hub.default_branch))))
    return page(
        request, [one for one in commits if datetime.fromisoformat(one["commit"]["committer"]["date"]) >= since]
    )


@routes.add("GET", REPO + "/commits/{ref}", "contents: read")
def get_commit(hub, request, ref):
    sha = found(hub.resolve(f"{ref}^{{commit}}"))
    files = [
        {"filename": name, "patch": "@@" + hub.git("diff", f"{sha}^", sha, "--", name).partition("\n@@")[2]}
        for name in hub.git("diff", "--name-only", f"{sha}^", sha).splitlines()
    ]
    return Reply(200, _commits(hub, sha)[0] | {"files": files})


@routes.add("GET", REPO + "/actions/artifacts", "actions: read")
def list_all_artifacts(hub, request):
    ci = ci_of(hub)
    artifacts = [
        artifact | {"workflow_run": {"repository_id": hub.repository_id, "head_repository_id": source["id"]}}
        for run, of_run in ci.artifacts.items()
        for source in [ci.runs[run]["head_repository"]]
        for artifact in of_run
        if request.query.get("name", artifact["name"]) == artifact["name"]
    ]
    return page(request, sorted(artifacts, key=lambda artifact: -artifact["id"]), key="artifacts")


def _commits(hub, revisions):
    """A commit's author has an account if they are a bot or have a role."""
    log = hub.git("log", "-z", "--format=%H|%T|%P|%an|%cI|%B", revisions)
    return [
        {
            "sha": sha,
            "commit": {"tree": {"sha": tree}, "message": message.strip(), "committer": {"date": date}},
            "author": hub.user(name) if name.endswith("[bot]") or name in hub.roles else None,
            "parents": [{"sha": parent} for parent in parents.split()],
        }
        for sha, tree, parents, name, date, message in re.findall(r"(\w+)\|(\w+)\|(.*?)\|(.*?)\|(.*?)\|([^\0]*)", log)
    ]
