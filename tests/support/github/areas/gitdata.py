"""The git data API, on the same repository that the remote serves."""

import base64
import subprocess
import tempfile

from tests.support.github.routing import REPO, Refusal, Reply, Routes, found, required

routes = Routes()


@routes.add("POST", REPO + "/git/blobs", "contents: write")
def create_blob(hub, request):
    sent = request.json
    content = base64.b64decode(sent["content"]) if sent.get("encoding") == "base64" else sent["content"].encode()
    sha = _store(hub, content)
    return Reply(201, {"sha": sha, "url": f"{hub.api}/git/blobs/{sha}"})


@routes.add("POST", REPO + "/git/trees", "contents: write")
def create_tree(hub, request):
    base = request.json.get("base_tree")
    lines = [_index_line(hub, request, base, entry) for entry in request.json["tree"]]
    with tempfile.TemporaryDirectory() as folder:
        index = {"GIT_INDEX_FILE": f"{folder}/index"}
        hub.git("read-tree", base or "--empty", env=index)
        hub.git("update-index", "-z", "--index-info", stdin="".join(lines).encode(), env=index)
        sha = hub.git("write-tree", env=index)
    return Reply(201, {"sha": sha, "url": f"{hub.api}/git/trees/{sha}", "truncated": False})


@routes.add("POST", REPO + "/git/commits", "contents: write")
def create_commit(hub, request):
    sent, login = request.json, request.token.login
    identity = {"NAME": login, "EMAIL": "bot@example.invalid", "DATE": hub.now()}
    variables = {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in identity.items()}
    parents = [word for parent in sent.get("parents", []) for word in ("-p", parent)]
    sha = hub.git("commit-tree", "--no-gpg-sign", sent["tree"], *parents, stdin=sent["message"].encode(), env=variables)
    if login.endswith("[bot]") and not {"author", "committer", "signature"} & set(sent):
        hub.signed.add(sha)
    return Reply(201, _commit(hub, sha))


@routes.add("GET", REPO + "/git/commits/{commit_sha}", "contents: read")
def get_commit(hub, request, commit_sha):
    return Reply(200, _commit(hub, found(hub.resolve(commit_sha + "^{commit}"))))


@routes.add("GET", REPO + "/git/ref/{ref}", "contents: read")
def get_ref(hub, request, ref):
    branch = ref.removeprefix("heads/")
    return Reply(200, _ref(hub, branch, found(hub.branches().get(branch))))


@routes.add("GET", REPO + "/git/matching-refs/{ref}", "contents: read")
def matching_refs(hub, request, ref):
    branches = hub.branches().items()
    return Reply(200, [_ref(hub, branch, sha) for branch, sha in branches if f"heads/{branch}".startswith(ref)])


@routes.add("POST", REPO + "/git/refs", "contents: write")
def create_ref(hub, request):
    sent = required(request, "ref", "sha")
    branch, sha = sent["ref"].removeprefix("refs/heads/"), sent["sha"]
    if branch in hub.branches():
        raise Refusal(422, "Reference already exists")
    hub.git("update-ref", f"refs/heads/{branch}", sha)
    return Reply(201, _ref(hub, branch, sha))


@routes.add("PATCH", REPO + "/git/refs/{ref}", "contents: write")
def update_ref(hub, request, ref):
    branch, sha = ref.removeprefix("heads/"), request.json["sha"]
    head = found(hub.branches().get(branch))
    if not request.json.get("force") and hub.git("merge-base", head, sha) != head:
        raise Refusal(422, "Update is not a fast forward")
    hub.git("update-ref", f"refs/heads/{branch}", sha)
    return Reply(200, _ref(hub, branch, sha))


@routes.add("GET", REPO + "/compare/{basehead}", "contents: read")
def compare(hub, request, basehead):
    base, head = (found(hub.resolve(name + "^{commit}")) for name in basehead.split("..."))
    behind, ahead = map(int, hub.git("rev-list", "--left-right", "--count", f"{base}...{head}").split())
    return Reply(200, {"url": request.url, "ahead_by": ahead, "behind_by": behind, "total_commits": ahead})


@routes.add("GET", REPO + "/contents/{path}", "contents: read")
def get_contents(hub, request, path):
    name = found(hub.resolve(f"{request.query['ref']}:{path}"))
    if hub.git("cat-file", "-t", name) == "tree":
        return Reply(200, [])
    content = subprocess.check_output(["git", "--git-dir", hub.git_dir, "cat-file", "blob", name])
    return Reply(
        200, {"type": "file", "encoding": "base64", "path": path, "content": base64.encodebytes(content).decode()}
    )


def _store(hub, content):
    return hub.git("hash-object", "-w", "--stdin", stdin=content)


def _index_line(hub, request, base, entry):
    path = entry["path"]
    if path.startswith(".github/workflows/") and not request.token.grants("workflows: write"):
        raise Refusal(403, "Resource not accessible by integration")
    if ("sha" in entry) == ("content" in entry):
        raise Refusal(422, "Must supply either tree.sha or tree.content.")
    sha = _store(hub, entry["content"].encode()) if "content" in entry else entry["sha"]
    if sha is not None:
        return f"{entry['mode']} {sha}\t{path}\0"
    if hub.resolve(f"{base}:{path}") is None:
        raise Refusal(422, "GitRPC::BadObjectState")
    return f"0 {'0' * 40}\t{path}\0"


def _commit(hub, sha):
    tree, parents, message = hub.git("show", "--no-patch", "--format=%T%n%P%n%B.", sha).split("\n", 2)
    return {
        "sha": sha,
        "url": f"{hub.api}/git/commits/{sha}",
        "message": message.removesuffix(".").strip(),
        "tree": {"sha": tree},
        "parents": [{"sha": parent} for parent in parents.split()],
        "verification": {"verified": sha in hub.signed},
    }


def _ref(hub, branch, sha):
    name = f"refs/heads/{branch}"
    return {"ref": name, "url": f"{hub.api}/git/{name}", "object": {"type": "commit", "sha": sha}}
