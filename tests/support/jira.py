"""A Jira on loopback. With an e-mail address and a token it answers as Cloud does, and with a bearer as Data Center."""

import base64
import json
import re
import secrets
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.support.github.faults import Fault

EMAIL = "darner@example.invalid"
DARNER = {"accountId": "712020:darner", "displayName": "Darner"}
MAX_CHARACTERS = 32_767
# Jira gives fewer than are asked for, when it likes.
PAGE_SIZE = 3
# From each status: the id and name of a transition, and where it leads.
WORKFLOW = {"To Do": [("21", "Ask for review", "In Review"), ("31", "Finish", "Done")], "In Review": [], "Done": []}


def document(*content):
    nodes = [paragraph(each) if isinstance(each, str) else each for each in content]
    return {"type": "doc", "version": 1, "content": nodes}


def paragraph(text):
    return {"type": "paragraph", "content": [{"type": "text", "text": text}]}


def person(name):
    return {"accountId": f"712020:{name.lower()}", "displayName": name}


def leaves(node):
    yield from [node] if node["type"] == "text" else (leaf for child in node["content"] for leaf in leaves(child))


class Refusal(Exception):
    def __init__(self, status, message):
        self.answer = status, {"errorMessages": [message], "errors": {}}


@dataclass
class Request:
    method: str
    path: str
    query: dict
    body: object


class JiraServer:
    def __init__(self):
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.stand_in = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        self.token = "ATATT" + secrets.token_hex(20)
        self.environ = {"JIRA_BASE_URL": self.url, "JIRA_USER_EMAIL": EMAIL, "JIRA_API_TOKEN": self.token}
        self.tickets, self.comments, self.moved = {}, {}, {}
        self.requests, self.faults = [], []

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    def file(self, key, summary, description=None, *, labels=(), status="To Do"):
        self.tickets[key] = {"summary": summary, "description": description, "labels": list(labels), "status": status}
        self.comments[key] = []
        return key

    def comment(self, key, body, *, by=None, **more):
        author = by or person("Reporter")
        identifier = str(10_000 + sum(map(len, self.comments.values())))
        self.comments[key].append({"id": identifier, "author": author, "updateAuthor": author, "body": body, **more})
        return self.comments[key][-1]

    def said(self, key):
        """The text of Darner's comments, with the addresses of their links."""
        own = [each["body"] for each in self.comments[key] if each["author"] == DARNER]
        return [body if isinstance(body, str) else json.dumps(list(leaves(body)), ensure_ascii=False) for body in own]

    def fail(self, kind, *, on="", times=1):
        """`5xx` and `429` refuse, `html` answers as a login page does, and `lost` hangs up after doing the work."""
        self.faults.append(Fault(kind, on, 0, times))

    # Jira's description does not promise `expand=properties` for a list of comments.
    expands = True

    def answer(self, request, authorization):
        basic = "Basic " + base64.b64encode(f"{EMAIL}:{self.token}".encode()).decode()
        version = {basic: "3", f"Bearer {self.token}": "2"}.get(authorization)
        if version is None:
            raise Refusal(401, "Client must be authenticated to access this resource.")
        path = re.sub(r"^/ex/jira/[\w-]+", "", request.path).removeprefix(f"/rest/api/{version}/")
        if path in ("myself", "serverInfo"):
            return 200, DARNER if path == "myself" else {"baseUrl": self.url}
        if wanted := re.fullmatch(r"comment/(\d+)/properties/(\w+)", path):
            return 200, self._property(*wanted.groups())
        match = re.fullmatch(r"issue/([\w-]+)(?:/(comment|transitions)(?:/(\d+))?)?", path)
        key = match and self.moved.get(match[1], match[1])
        if key not in self.tickets:
            raise Refusal(404, "Issue does not exist or you do not have permission to see it.")
        if match[2] == "comment":
            return self._list(key, request) if request.method == "GET" else self._write(key, match[3], request, version)
        return self._transitions(key, request) if match[2] else self._ticket(key)

    def _property(self, identifier, name):
        comment = next(each for comments in self.comments.values() for each in comments if each["id"] == identifier)
        for each in comment["properties"]:
            if each["key"] == name:
                return each
        raise Refusal(404, "The property was not found.")

    def _ticket(self, key):
        name = self.tickets[key]["status"]
        status = {"name": name, "statusCategory": {"key": "done" if name == "Done" else "new"}}
        return 200, {"key": key, "fields": self.tickets[key] | {"status": status}}

    def _list(self, key, request):
        start, hidden = int(request.query["startAt"]), {"properties"} - {self.expands and request.query.get("expand")}
        part = self.comments[key][start : start + PAGE_SIZE]
        shown = [{name: value for name, value in each.items() if name not in hidden} for each in part]
        return 200, {"startAt": start, "maxResults": PAGE_SIZE, "total": len(self.comments[key]), "comments": shown}

    def _write(self, key, identifier, request, version):
        body, properties = request.body["body"], request.body["properties"]
        if not (isinstance(body, str) if version == "2" else all(leaf["text"] for leaf in leaves(body))):
            raise Refusal(400, "Comment body is not valid!")
        sizes = [
            len(each if isinstance(each, str) else json.dumps(each, ensure_ascii=False)) for each in (body, properties)
        ]
        if max(sizes) > MAX_CHARACTERS:
            raise Refusal(400, "CONTENT_LIMIT_EXCEEDED")
        if identifier is None:
            return 201, self.comment(key, body, by=DARNER, properties=properties)
        comment = next(each for each in self.comments[key] if each["id"] == identifier)
        comment.update(body=body, properties=properties, updateAuthor=DARNER)
        return 200, comment

    def _transitions(self, key, request):
        offered = WORKFLOW[self.tickets[key]["status"]]
        if request.method == "GET":
            return 200, {"transitions": [{"id": each, "name": name, "to": {"name": to}} for each, name, to in offered]}
        status = next((to for each, _, to in offered if each == request.body["transition"]["id"]), None)
        if status is None:
            raise Refusal(400, "The transition is not valid for this issue.")
        self.tickets[key]["status"] = status
        return 204, None


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        stand_in, address = self.server.stand_in, urlsplit(self.path)
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, address.path, dict(parse_qsl(address.query)), json.loads(data or "null"))
        stand_in.requests.append(request)
        fault = next(iter([fault.kind for fault in stand_in.faults if fault.strikes(request)]), None)
        if fault in ("5xx", "429", "html"):
            return self._send({"5xx": 503, "429": 429, "html": 200}[fault], b"<html>Not now</html>")
        try:
            status, body = stand_in.answer(request, self.headers.get("Authorization"))
        except Refusal as refusal:
            status, body = refusal.answer
        return None if fault == "lost" else self._send(status, b"" if body is None else json.dumps(body).encode())

    do_GET = do_POST = do_PUT = serve  # noqa: N815

    def _send(self, status, data):
        self.send_response(status)
        self.send_header("Content-Length", len(data))
        self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
