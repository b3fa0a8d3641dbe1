"""What an area of the API is written with."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import unquote, urlencode

REPO = "/repos/{owner}/{repo}"
# These may hold slashes.
_LONG_PARAMETERS = {"ref", "basehead", "path"}


@dataclass
class Request:
    method: str
    # The address without its query, and the part of it below the API's root.
    url: str
    path: str
    query: dict
    headers: dict
    data: bytes
    # Filled in as the request is served.
    token: object = None
    route: "Route | None" = None
    reply: "Reply | None" = None

    @property
    def json(self):
        return json.loads(self.data) if self.data else None


@dataclass
class Reply:
    """A body of bytes is sent as it is, and any other as JSON."""

    status: int
    body: object = None
    headers: dict = field(default_factory=dict)


class Refusal(Exception):
    def __init__(self, status, message, detail=None):
        errors = {"errors": [{"code": "custom", "message": detail}]} if detail else {}
        self.reply = Reply(status, {"message": message, "documentation_url": "https://docs.github.com/rest", **errors})


@dataclass(frozen=True)
class Route:
    method: str
    # As in GitHub's API description.
    template: str
    # Any one of these permissions will do, such as `issues: write`.
    needs: tuple
    handler: Callable

    def match(self, request):
        pattern = re.sub(
            r"\{(\w+)\}", lambda m: f"(?P<{m[1]}>{'.+' if m[1] in _LONG_PARAMETERS else '[^/]+'})", self.template
        )
        match = re.fullmatch(pattern, request.path) if request.method == self.method else None
        return match and {name: unquote(value) for name, value in match.groupdict().items()}


class Routes(list):
    def add(self, method, template, *needs):
        """Registers `handler(hub, request, **path parameters)`, which returns a `Reply` or raises a `Refusal`."""

        def register(handler):
            self.append(Route(method, template, needs, handler))
            return handler

        return register


def found(thing):
    if thing is None:
        raise Refusal(404, "Not Found")
    return thing


def required(request, *fields):
    """The body. GitHub checks it after the permission, and refuses it as invalid if a field is missing."""
    sent = request.json or {}
    if missing := [name for name in fields if name not in sent]:
        raise Refusal(422, f"Invalid request. {', '.join(missing)} wasn't supplied.")
    return sent


def page(request, items, key=None):
    """One page of a list, with the link to the next. Some lists come wrapped in an object, under `key`."""
    size, number = min(100, int(request.query.get("per_page", 30))), int(request.query.get("page", 1))
    part = items[(number - 1) * size : number * size]
    following = f"{request.url}?{urlencode(request.query | {'page': number + 1})}"
    headers = {"Link": f'<{following}>; rel="next"'} if number * size < len(items) else {}
    return Reply(200, {"total_count": len(items), key: part} if key else part, headers)
