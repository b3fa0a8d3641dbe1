"""Serves a `Hub` on loopback, at the addresses of an Enterprise Server: the API is under /api/v3."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.support.github.areas import (
    accounts,
    actions,
    checks,
    dependencies,
    gitdata,
    graphql,
    history,
    issues,
    pulls,
    reviews,
    uploads,
    workflows,
)
from tests.support.github.faults import AFTER_SUCCESS, REFUSALS, Fault
from tests.support.github.hub import WRITE_ALL, Hub
from tests.support.github.remote import serve_git
from tests.support.github.routing import Refusal, Request

AREAS = (accounts, actions, checks, dependencies, gitdata, issues, pulls, graphql, reviews, workflows, history)


class GitHubServer:
    """`requests` holds every request to the API, each with its reply."""

    def __init__(self, folder):
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.fake = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        self.hub = Hub(folder / "remote.git", self.url, f"{self.url}/api/v3")
        self.requests = []
        self.faults = []
        self.lock = threading.RLock()

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    def environ(self, permissions=WRITE_ALL):
        return {
            "GITHUB_TOKEN": self.hub.token(permissions),
            "GITHUB_REPOSITORY": self.hub.repository,
            "GITHUB_SERVER_URL": self.url,
            "GITHUB_API_URL": self.hub.api_url,
        }

    def push(self, project, *branches):
        """Brings branches of a project to the remote, as its developer would."""
        project.git("push", "--quiet", "--force", self.hub.git_dir, *(branches or ["main"]))

    def fail(self, kind, *, on="", call=1, times=1):
        """From now on, the `call`th request that has `on` in its "METHOD /path" goes wrong. See `faults`."""
        self.faults.append(Fault(kind, on, call - 1, times))

    def writes(self):
        return [each for each in self.requests if each.method != "GET" and each.path != "/graphql"]

    def answer(self, request):
        try:
            request.token = self.hub.tokens.get(request.headers.get("authorization", "").partition(" ")[2])
            if request.token is None:
                raise Refusal(401, "Bad credentials")
            request.route, parameters = self._route(request)
            if request.route.needs and not any(map(request.token.grants, request.route.needs)):
                raise Refusal(403, "Resource not accessible by integration")
            reply = request.route.handler(self.hub, request, **parameters)
        except Refusal as refusal:
            return refusal.reply
        # What is recorded must not change when the hub does.
        reply.body = reply.body if isinstance(reply.body, bytes) else json.loads(json.dumps(reply.body))
        return reply

    def _route(self, request):
        for route in (route for area in AREAS for route in area.routes):
            if (parameters := route.match(request)) is not None:
                named = f"{parameters.pop('owner')}/{parameters.pop('repo')}" if "owner" in parameters else None
                if named in (None, self.hub.repository):
                    return route, parameters
        raise Refusal(404, "Not Found")


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        fake = self.server.fake
        address = urlsplit(self.path)
        request = Request(
            method=self.command,
            url=fake.url + address.path,
            path=address.path.removeprefix("/api/v3").removeprefix("/api"),
            query=dict(parse_qsl(address.query)),
            headers={name.lower(): value for name, value in self.headers.items()},
            data=self.rfile.read(int(self.headers.get("Content-Length", 0))),
        )
        with suppress(ConnectionError):
            if address.path.startswith("/api/"):
                self._serve_api(fake, request)
            elif address.path.startswith("/downloads/"):
                self._send(actions.download(fake.hub, request))
            elif address.path.startswith(("/user-attachments/", "/media/")):
                self._send(uploads.serve_upload(fake.hub, request))
            else:
                self._send(serve_git(fake.hub, request))

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = serve  # noqa: N815

    def _serve_api(self, fake, request):
        with fake.lock:
            fake.requests.append(request)
            fault = next(iter([fault.kind for fault in fake.faults if fault.strikes(request)]), None)
            if fault in (None, *AFTER_SUCCESS):
                request.reply = fake.answer(request)
        if fault is None:
            self._send(request.reply)
        elif fault == "timeout":
            self.rfile.read()
        elif refusal := REFUSALS.get(fault.removeprefix("lost_as_")):
            self._send(refusal)

    def _send(self, reply):
        raw = isinstance(reply.body, bytes)
        data = reply.body if raw else b"" if reply.body is None else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        headers = {} if raw else {"Content-Type": "application/json; charset=utf-8"}
        for name, value in {**headers, **reply.headers, "Content-Length": len(data)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
