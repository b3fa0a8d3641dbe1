"""Decides whether a check is easier to bypass than it was."""

import re

from gates.tamper.model import Bypass
from gates.tamper.reading.values import negate, operands
from gates.tamper.rules import Rule
from gates.tamper.syntax.node import NOTHING, Node

_PLATFORMS = (r"win(?:32|dows)?|nt", r"darwin|mac(?:os)?|osx", r"linux", r"posix|unix", r"cygwin", r"pypy")


def new_obstacle(before: tuple[Bypass, ...], after: tuple[Bypass, ...], row: Node = NOTHING) -> Bypass | None:
    """Find a way to bypass a check that is neither an old one nor an old one respelled, or asked of an edited row."""
    if always := next((obstacle for obstacle in after if obstacle.condition is None), None):
        return always
    old = {obstacle.condition.code: obstacle for obstacle in before if obstacle.condition}
    new = {obstacle.condition.code: obstacle for obstacle in after if obstacle.condition}
    gone = [obstacle for code, obstacle in old.items() if code not in new]
    for code, obstacle in new.items():
        if code not in old:
            earlier = next((candidate for candidate in gone if _is_respelled(candidate, obstacle, row)), None)
            if earlier is None:
                return obstacle
            gone.remove(earlier)
    return None


def _is_respelled(old: Bypass, new: Bypass, row: Node) -> bool:
    before, after = old.condition or NOTHING, new.condition or NOTHING
    if any(part.code == before.code for part in operands(after, "and")):
        return True
    if negate(before).code == after.code or (new.rule is Rule.TEST_HIDDEN) != (old.rule is Rule.TEST_HIDDEN):
        return False
    if after.text not in ("and", "or") and _platforms(before) and _platforms(before) == _platforms(after):
        return True
    if after.name == "missing":  # `importorskip` of the package that the old condition was about.
        return (after.body.string or after.code) in before.code
    return new.rule is not Rule.TEST_SKIPPED or not before.literals or after.literals <= before.literals | row.literals


def _platforms(condition: Node) -> set[tuple[str, bool]]:
    """Collect the platforms that a condition names, each with whether it is denied."""
    is_denied = condition.text in ("not", "!=", "not in")
    words = re.findall(r"[a-z0-9]+", " ".join(condition.literals | condition.names).lower())
    return {(platform, is_denied) for platform in _PLATFORMS for word in words if re.fullmatch(platform, word)}
