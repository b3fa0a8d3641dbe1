"""Shadow runs publish nothing, so their results are read from workflows' artifacts."""

import zlib
from datetime import datetime
from zipfile import BadZipFile, ZipFile

from pydantic import ValidationError

from agent.domain.result import RESULT_FORMAT, Result
from agent.evals.stats.shadows import ShadowRun
from agent.hosts.github.actions import Actions
from agent.hosts.github.client import GitHub
from agent.hosts.github.errors import NotPermitted, Refused
from agent.hosts.github.history import HistoryApi

NAMES = ("darner-shadow", "darner")
# A workflow's token has 1,000 requests an hour.
MOST_ARTIFACTS = 200

_MOST_BYTES = 20_000_000
_UNREADABLE = (Refused, BadZipFile, KeyError, ValidationError, zlib.error, RuntimeError, EOFError)


def shadow_runs_on(github: GitHub, since: datetime) -> tuple[list[ShadowRun], list[str]]:
    """Download the shadow runs, and return them with warnings about those that could not be read."""
    history, actions = HistoryApi(github.connection), Actions(github)
    try:
        found = [identifier for name in NAMES for identifier in history.artifacts(name, since, MOST_ARTIFACTS + 1)]
    except NotPermitted:
        return [], ["Shadow runs are left out: the token lacks the permission `actions: read`."]
    runs, unreadable = [], 0
    for identifier in found[:MOST_ARTIFACTS]:
        try:
            with actions.artifact(identifier) as file, ZipFile(file) as archive:
                result = Result.model_validate_json(_member(archive, "result.json"))
                unreadable += result.format != RESULT_FORMAT
                if result.format == RESULT_FORMAT and result.task.rollout == "shadow":
                    runs.append(ShadowRun(result, _member(archive, "change.patch") if result.tree else b""))
        except _UNREADABLE:
            unreadable += 1
    warnings = [f"Only the newest {MOST_ARTIFACTS} artifacts were read."] if len(found) > MOST_ARTIFACTS else []
    return runs, warnings + ([f"Artifacts that hold no readable result: {unreadable}."] if unreadable else [])


def _member(archive: ZipFile, name: str) -> bytes:
    with archive.open(name) as member:
        return member.read(_MOST_BYTES)
