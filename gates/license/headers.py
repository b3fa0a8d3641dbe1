"""Licences that files declare for themselves."""

import posixpath
import re
from dataclasses import replace

from gates.change import FileChange, Tree
from gates.license.names import id_of_text
from gates.paths import is_docs
from gates.policy import LicensePolicy
from gates.text import decode, line_at

_LICENSE_FILE = re.compile(r"(un)?(licen[sc]e|copying)([.-](?!(py|js|ts|go|rs|java)$)[\w.-]+)?", re.IGNORECASE)
# The comments and the docstring that open a file.
_HEADER = re.compile(
    r'''(?:\s+|(?:\#|//|--|;|%|<\?).*|/\*(?s:.*?)\*/|<!--(?s:.*?)-->|"""(?s:.*?)"""|\'\'\'(?s:.*?)\'\'\''''
    r"""|package\ .*|["']use\ strict["'];?)*+""",
    re.VERBOSE,
)
_TAG = re.compile(r"(?:SPDX-License-Identifier:|@license|^\W*Licen[sc]e:)[ \t]*([\w.+() -]*[\w+)])", re.MULTILINE)
_HEADER_SIZE = 6000


def is_license_file(path: str) -> bool:
    return bool(_LICENSE_FILE.fullmatch(posixpath.basename(path)))


def newly_declared(file: FileChange) -> tuple[str, int] | None:
    """Return the licence that the file declares now and did not before, with its line."""
    declared = _declared(file.path, file.new_text)
    before = _declared(file.path, file.old_text)
    return None if declared and before and declared[0] == before[0] else declared


def with_own_licenses(policy: LicensePolicy, base: Tree) -> LicensePolicy:
    """Extend the policy to allow the base's own licence: a GPL project may take in GPL code."""
    paths = [path for path in base.paths() if "/" not in path and is_license_file(path)]
    own = (spdx for path in paths if (spdx := id_of_text(decode(base.read(path) or b""))))
    return replace(policy, allow=(*policy.allow, *own))


def _declared(path: str, text: str) -> tuple[str, int] | None:
    if is_license_file(path):
        header = text
    elif is_docs(path) or not (opening := _HEADER.match(text[:_HEADER_SIZE])):
        return None
    else:
        header = opening[0]
    if tag := _TAG.search(header):
        return tag[1], line_at(header, tag.start(1))
    return (spdx, 1) if (spdx := id_of_text(header)) else None
