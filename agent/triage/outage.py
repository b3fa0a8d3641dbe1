"""Recognises the words with which networks, disks, runners and rate limits fail."""

import re
from typing import NamedTuple

_NO_NETWORK = (
    r"failure in name resolution|name or service not known|nodename nor servname|getaddrinfo (?:failed|E)|gaierror"
    r"|could(?:n't| not) resolve (?:host|proxy)|no such host|lookup \S+ on \S+:53|dns error|NameResolutionError"
    r"|failed to lookup address|UnknownHostException|network is unreachable|\bE(?:NOTFOUND|AI_AGAIN|NETUNREACH)\b"
    r"|GOPROXY=off|\bENOTCACHED\b|in offline mode|--offline was specified"
    r"|network (?:connectivity|access) (?:is )?disabled"
)
_STATUS = r"(?:HTTP\S*(?: error)?|HTTPError|status(?: code)?|response(?: code)?|returned error|responded with)\W{1,3}"
_CAUSES = {
    "runner": r"runner has received a shutdown signal|lost communication with the server|hosted runner encountered an "
    r"error|was not acquired by runner|failed to download action|cannot connect to the docker daemon|could not get lock"
    r" /var/lib|failed to initialize container|cannot allocate memory|\bE(?:NOMEM|MFILE)\b|too many open files"
    r"|OOMKilled|exit code (?:137|143)\b",
    "disk": r"no space left on device|\bE(?:NOSPC|DQUOT)\b|disk quota exceeded|not enough space on the disk"
    r"|disk (?:is )?full|(?:running )?out of disk space|input/output error",
    "rate limit": r"rate[ -]?limit(?:ed\b| (?:was |has been )?(?:exceeded|reached|hit))|(?:secondary|pull) rate limit"
    rf"|too ?many ?requests|{_STATUS}429\b|\bE429\b|RateLimit\w*(?:Error|Exception)",
    "network": rf"{_NO_NETWORK}|connection (?:was )?(?:refused|reset|timed out|aborted|closed by)|no route to host"
    r"|\bE(?:CONNREFUSED|CONNRESET|CONNABORTED|TIMEDOUT|HOSTUNREACH|50[234])\b|socket hang up|\bi/o timeout"
    r"|\b(?:API)?Connect(?:ion)?(?:Refused|Reset|Aborted)?(?:Error|Exception)\b|\b(?:Connect|Read)Timeout(?:Error)?\b"
    r"|SocketTimeoutException|read timed out|urlopen error|handshake (?:operation )?(?:timeout|timed out)"
    r"|max retries exceeded with url|RemoteDisconnected|remote end (?:hung up|closed)|could not connect to server"
    r"|socket\.timeout|SSLEOFError|SSL_ERROR_SYSCALL"
    r"|failed to connect to|spurious network error|could not transfer artifact|hash sum mismatch"
    rf"|bad gateway|service (?:temporarily )?unavailable|gateway time-?out|{_STATUS}50[234]\b",
}
_PATTERNS = {cause: re.compile(pattern, re.IGNORECASE) for cause, pattern in _CAUSES.items()}
_NEEDS_NETWORK = re.compile(_NO_NETWORK, re.IGNORECASE)
_ASSERTION = re.compile(
    r"\bassert|(?<!un)expect(?:ed\b|\()|\bwant\b|did not raise|not raised|^\W*(?:received|actual|left|right)\b", re.I
)
_MERE_MENTION = re.compile(r"\bwarn(?:ing)?\b|\bPASS(?:ED)?\b|\bretrying\b|^(?:Command|Failed step|Job): ", re.I)


class Outage(NamedTuple):
    cause: str
    line: str
    certain: bool
    """The words are the error itself. Otherwise they stand in an assertion or a warning, and may be mere data."""

    @property
    def finds_no_network(self) -> bool:
        return bool(_NEEDS_NETWORK.search(self.line))


def find_outage(text: str) -> Outage | None:
    """The most telling sign in an error's message or a log's digest."""
    lines = [line.strip()[:1000] for line in text.strip().splitlines()]
    is_assertion = bool(lines and _ASSERTION.search(lines[0]))
    signs = [
        Outage(cause, line, not (is_assertion or _ASSERTION.search(line) or _MERE_MENTION.search(line)))
        for line in lines
        for cause, pattern in _PATTERNS.items()
        if pattern.search(line)
    ]
    return max(signs, key=lambda sign: (sign.certain, sign.finds_no_network), default=None)
