"""Where package managers and other tools keep their logins. Any value there is a credential, however plain it looks."""

import re
from collections.abc import Iterator

_VALUE = r"""["']?(?P<value>[^\s"']+)"""


def _setting(names: str) -> str:
    return rf"""(?<![\w-])(?:{names})["']?[ \t]*[=: ][ \t]*{_VALUE}"""


# The end of a path, and what holds a credential in such a file.
_FILES = {
    r"\.npmrc|\.yarnrc|\.pnpmrc": _setting("_auth|_authToken|_password"),
    r"\.yarnrc\.ya?ml": _setting("npmAuthToken|npmAuthIdent"),
    r"\.?bunfig\.toml|\.pypirc|auth\.(?:toml|json)|\.?my\.cnf|\.wgetrc": _setting(r"(?:\w+_)?password|token"),
    r"[._]netrc|\.authinfo": _setting("password"),
    r"\.git-credentials": r"://[^\s:/@]*:(?P<value>[^\s/]+)@",
    r"\.pgpass|pgpass\.conf": r"^(?:[^:\n]*:){4}(?P<value>\S+)",
    r"\.dockercfg|\.docker/config\.json|\.dockerconfigjson": _setting("auth|password|identitytoken"),
    r"\.cargo/(?:credentials|config)(?:\.toml)?|\.terraformrc|credentials\.tfrc\.json": _setting("token"),
    r"\.gem/credentials": rf"^:?[\w:/.-]+:[ \t]+{_VALUE}",
    r"\.bundle/config": r"""^BUNDLE_\w+__\w+:[ \t]+["']?[^\s:"'/]+:(?P<value>[^\s"'/]+)""",
    r"settings\.xml": r"<(?:password|passphrase)>(?P<value>[^\s<]+)",
    r"nuget\.config": rf"""key=["']ClearTextPassword["']\s+value={_VALUE}""",
    r"\.aws/(?:credentials|config)|\.s3cfg|\.boto": _setting("aws_secret_access_key|aws_session_token|secret_key"),
    r"\.kube/config|kubeconfig(?:\.ya?ml)?": _setting("token|password"),
    r"\.curlrc": r"""^[ \t]*(?:-u|(?:--)?user)[ \t=:]+["']?[^\s:"']+:(?P<value>[^\s"']+)""",
    r"rclone\.conf": _setting("pass|password2?|secret_access_key"),
    r"\.vault-token": rf"^{_VALUE}",
}


def stored_logins(path: str, text: str) -> Iterator[re.Match[str]]:
    """Find what stands in the places where this file's tool reads a credential. Each match has a group `value`."""
    for name, pattern in _FILES.items():
        if re.search(rf"(?:^|/)(?:{name})$", path, re.IGNORECASE):
            yield from re.finditer(pattern, text, re.MULTILINE)
