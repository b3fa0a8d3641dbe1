"""Workflow runs with their jobs, logs and artifacts, and comments on commits."""

import io
import zipfile
from dataclasses import dataclass, field

from tests.support.github.areas.issues import checked_body
from tests.support.github.routing import REPO, Refusal, Reply, Routes, found, page

routes = Routes()


@dataclass
class Ci:
    runs: dict = field(default_factory=dict)
    # By the run's id.
    jobs: dict = field(default_factory=dict)
    artifacts: dict = field(default_factory=dict)
    # Logs and artifacts, by their own id.
    files: dict = field(default_factory=dict)
    reruns: list = field(default_factory=list)
    commit_comments: list = field(default_factory=list)


def ci_of(hub):
    return vars(hub).setdefault("ci", Ci())


def add_run(hub, branch, *, event="push", conclusion="failure", fork=False, by="maintainer", **more):
    """With no conclusion, the run is still going."""
    identifier, owner = hub.next_id(), hub.repository.partition("/")[0]
    repository = {"id": hub.repository_id, "full_name": hub.repository}
    ci_of(hub).runs[identifier] = {
        "id": identifier,
        "name": "CI",
        "path": ".github/workflows/ci.yml",
        "event": event,
        "status": "completed" if conclusion else "in_progress",
        "conclusion": conclusion,
        "run_attempt": 1,
        "head_branch": branch,
        "head_sha": hub.branches()[branch],
        "actor": hub.user(by),
        "repository": repository,
        "head_repository": {"id": hub.repository_id + 1, "full_name": f"{owner}-fan/shop"} if fork else repository,
    } | more
    return ci_of(hub).runs[identifier]


def add_job(hub, run, name, failed_step, log=None, *, running_on=None, conclusion="failure"):
    identifier = hub.next_id()
    steps = [{"name": "Set up job", "number": 1, "status": "completed", "conclusion": "success"}]
    steps += [{"name": failed_step, "number": 2, "status": "completed", "conclusion": "failure"}] if failed_step else []
    state = {"status": "in_progress", "runner_name": running_on} if running_on else {"conclusion": conclusion}
    job = {"id": identifier, "name": name, "status": "completed", "started_at": hub.now(), "steps": steps} | state
    job["run_attempt"] = run["run_attempt"]
    ci_of(hub).jobs.setdefault(run["id"], []).append(job)
    if log is not None:
        ci_of(hub).files[identifier] = log.encode()


def add_artifact(hub, run, name, files):
    """`files` maps names to bytes. Bytes alone are an artifact that was uploaded with no archive."""
    data = files
    if isinstance(files, dict):
        with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for path, content in files.items():
                archive.writestr(path, content)
        data = buffer.getvalue()
    identifier = hub.next_id()
    artifact = {"id": identifier, "name": name, "size_in_bytes": len(data), "expired": False, "created_at": hub.now()}
    ci_of(hub).artifacts.setdefault(run["id"], []).append(artifact)
    ci_of(hub).files[identifier] = data
    return artifact


def download(hub, request):
    """The storage that GitHub redirects to. It refuses a request that carries a token."""
    if "authorization" in request.headers:
        return Reply(403, b"Server failed to authenticate the request.")
    return Reply(200, ci_of(hub).files[int(request.path.rpartition("/")[2])])


@routes.add("GET", REPO + "/actions/runs/{run_id}/attempts/{attempt_number}/jobs", "actions: read")
def list_jobs(hub, request, run_id, attempt_number):
    found(ci_of(hub).runs.get(int(run_id)))
    jobs = ci_of(hub).jobs.get(int(run_id), [])
    own = [job for job in jobs if job["run_attempt"] == int(attempt_number)]
    return page(request, own or jobs, key="jobs")


@routes.add("GET", REPO + "/actions/runs/{run_id}/artifacts", "actions: read")
def list_artifacts(hub, request, run_id):
    return page(request, ci_of(hub).artifacts.get(int(run_id), []), key="artifacts")


@routes.add("GET", REPO + "/actions/workflows/{workflow_id}/runs", "actions: read")
def list_runs(hub, request, workflow_id):
    wanted = (workflow_id, request.query["branch"], request.query["status"])
    runs = ci_of(hub).runs.values()
    chosen = [run for run in runs if (run["path"].rpartition("/")[2], run["head_branch"], run["conclusion"]) == wanted]
    chosen = [run for run in chosen if request.query.get("head_sha") in (None, run["head_sha"])]
    return page(request, chosen[::-1], key="workflow_runs")


@routes.add("GET", REPO + "/actions/runs", "actions: read")
def list_all_runs(hub, request):
    runs = [run for run in ci_of(hub).runs.values() if request.query.get("head_sha") in (None, run["head_sha"])]
    return page(request, runs[::-1], key="workflow_runs")


@routes.add("GET", REPO + "/actions/jobs/{job_id}/logs", "actions: read")
def get_log(hub, request, job_id):
    return _redirect(hub, job_id)


@routes.add("GET", REPO + "/actions/artifacts/{artifact_id}/{archive_format}", "actions: read")
def get_artifact(hub, request, artifact_id, archive_format):
    return _redirect(hub, artifact_id)


@routes.add("POST", REPO + "/actions/runs/{run_id}/rerun-failed-jobs", "actions: write")
def rerun(hub, request, run_id):
    if found(ci_of(hub).runs.get(int(run_id)))["status"] != "completed":
        raise Refusal(403, "This workflow is already running")
    ci_of(hub).reruns.append(int(run_id))
    return Reply(201, {})


@routes.add("GET", REPO + "/commits/{commit_sha}/comments", "contents: read")
def list_commit_comments(hub, request, commit_sha):
    return page(request, [comment for comment in ci_of(hub).commit_comments if comment["commit_id"] == commit_sha])


@routes.add("GET", REPO + "/comments", "contents: read")
def list_all_commit_comments(hub, request):
    return page(request, ci_of(hub).commit_comments)


@routes.add("POST", REPO + "/commits/{commit_sha}/comments", "contents: write")
def add_commit_comment(hub, request, commit_sha):
    identifier, now = hub.next_id(), hub.now()
    comment = {
        "id": identifier,
        "commit_id": found(hub.resolve(commit_sha)),
        "body": checked_body(request),
        "user": hub.user(request.token.login),
        "html_url": f"{hub.web}/commit/{commit_sha}#commitcomment-{identifier}",
        "created_at": now,
        "updated_at": now,
    }
    ci_of(hub).commit_comments.append(comment)
    return Reply(201, comment)


@routes.add("PATCH", REPO + "/comments/{comment_id}", "contents: write")
def edit_commit_comment(hub, request, comment_id):
    comment = found(next((one for one in ci_of(hub).commit_comments if one["id"] == int(comment_id)), None))
    comment.update(body=checked_body(request), updated_at=hub.now())
    return Reply(200, comment)


def _redirect(hub, identifier):
    found(ci_of(hub).files.get(int(identifier)))
    return Reply(302, headers={"Location": f"{hub.server_url}/downloads/{identifier}"})
