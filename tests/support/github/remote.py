"""The git remote: git's own smart HTTP server, behind a check of the token."""

import base64
import os
import subprocess

from tests.support.github.routing import Reply


def serve_git(hub, request):
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    password = base64.b64decode(credentials).decode().partition(":")[2] if scheme.lower() == "basic" else credentials
    request.token = hub.tokens.get(password)
    if request.token is None:
        return Reply(401, b"", {"WWW-Authenticate": 'Basic realm="GitHub"'})
    service = request.query.get("service") or request.path.rpartition("/")[2]
    if not request.token.grants("contents: write" if service == "git-receive-pack" else "contents: read"):
        return Reply(403, b"")
    variables = {
        "GIT_PROJECT_ROOT": str(hub.git_dir),
        "GIT_HTTP_EXPORT_ALL": "1",
        "PATH_INFO": request.path.removeprefix(f"/{hub.repository}").removeprefix(".git"),
        "QUERY_STRING": f"service={service}" if request.query else "",
        "REQUEST_METHOD": request.method,
        "REMOTE_USER": request.token.login,
        "CONTENT_TYPE": request.headers.get("content-type", ""),
        "CONTENT_LENGTH": str(len(request.data)),
        "HTTP_CONTENT_ENCODING": request.headers.get("content-encoding", ""),
        "GIT_PROTOCOL": request.headers.get("git-protocol", ""),
    }
    done = subprocess.run(["git", "http-backend"], input=request.data, env=os.environ | variables, capture_output=True)
    head, _, body = done.stdout.partition(b"\r\n\r\n")
    headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
    return Reply(int(headers.pop("Status", "200")[:3]), body, headers)
