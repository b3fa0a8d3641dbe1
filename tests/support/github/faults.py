"""Ways for a request to go wrong."""

from dataclasses import dataclass

from tests.support.github.routing import Reply

# These refuse a request without carrying it out.
REFUSALS = {
    "5xx": Reply(502, {"message": "Server Error"}),
    "429": Reply(429, {"message": "Too many requests"}, {"Retry-After": "0"}),
    "secondary_limit": Reply(403, {"message": "You have exceeded a secondary rate limit."}, {"Retry-After": "0"}),
    "primary_limit": Reply(
        403, {"message": "API rate limit exceeded"}, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "4102444800"}
    ),
}
# These carry it out, and the client never learns so.
AFTER_SUCCESS = ("lost", "lost_as_5xx")
# What a client must get over by trying again. `timeout` says nothing until the client leaves; `cut` hangs up.
PASSING = ("5xx", "429", "secondary_limit", "timeout", "cut", *AFTER_SUCCESS)


@dataclass
class Fault:
    kind: str
    # A piece of "METHOD /path". Of the API requests that have it, the first `skip` are served, and `times` fail.
    on: str
    skip: int
    times: float

    def strikes(self, request):
        if self.on not in f"{request.method} {request.path}":
            return False
        self.skip -= 1
        return -self.times <= self.skip < 0


class FirstTries:
    """Strikes every request but the repetition of one that it struck."""

    def __init__(self, kind):
        self.kind, self._struck = kind, set()

    def strikes(self, request):
        key = (request.method, request.path)
        self._struck ^= {key}
        return key in self._struck
