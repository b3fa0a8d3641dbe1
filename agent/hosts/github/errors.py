from agent.errors import BadSettings, ServiceFailed


class BadToken(BadSettings):
    """There is no token, or GitHub does not know it."""


class Unreachable(ServiceFailed):
    """No useful answer came, retries included."""


class RateLimited(ServiceFailed):
    """The token's allowance is used up for longer than is worth waiting."""


class Refused(ServiceFailed):
    """GitHub understood the request and said no. `reason` is in GitHub's own words."""

    def __init__(self, message: str, reason: str = "") -> None:
        super().__init__(message)
        self.reason = reason


class NotFound(Refused):
    """It does not exist, or the token may not see it."""


class NotPermitted(Refused):
    """The token lacks a permission, or a setting of the repository forbids it."""
