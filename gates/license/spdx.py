"""Judges a licence expression against the policy."""

import re
from collections.abc import Iterable
from enum import IntEnum
from fnmatch import fnmatchcase
from typing import Any

from license_expression import AND, OR, ExpressionError, LicenseWithExceptionSymbol, Licensing

from gates.license.names import id_of_name, id_of_text
from gates.policy import LicensePolicy


class LicenseVerdict(IntEnum):
    """From best to worst, so that `OR` is the minimum and `AND` the maximum."""

    ALLOWED = 0
    WEAK_COPYLEFT = 1
    UNKNOWN = 2
    DENIED = 3


_DEFAULTS = {
    LicenseVerdict.ALLOWED: (
        "0BSD AFL-* Apache-* Artistic-2.0 BlueOak-* BSD-* BSL-1.0 CC-BY-[1-4].* CC0-1.0 CDLA-Permissive-* CNRI-Python "
        "curl HPND* ISC MIT MIT-* MS-PL NCSA OFL-* OpenSSL PostgreSQL PSF-* Python-* Unicode-* Unlicense UPL-1.0 W3C* "
        "WTFPL X11 Zlib ZPL-*"
    ),
    LicenseVerdict.WEAK_COPYLEFT: "CDDL-* CPL-1.0 EPL-* LGPL-* MPL-* MS-RL",
    LicenseVerdict.DENIED: (
        "AGPL-* BUSL-* CC-BY-NC* CC-BY-ND* CC-BY-SA-* CECILL-2* CPAL-* Elastic-* EUPL-* GPL-* OSL-* Parity-* "
        "PolyForm-* RPL-* Sleepycat SSPL-*"
    ),
}
_LINKING_EXCEPTION = re.compile(r"classpath|gcc|linking|foss|bootloader|syscall|bison|autoconf|libtool", re.IGNORECASE)
_LONGEST_NAME = 300  # Anything longer is the text of a licence, pasted into the field for its name.


def judge(stated: str | None, policy: LicensePolicy) -> LicenseVerdict:
    if not stated or not stated.strip():
        return LicenseVerdict.UNKNOWN
    if len(stated) > _LONGEST_NAME:
        return judge(id_of_text(stated), policy)
    # Cargo's old `MIT/Apache-2.0` is a choice.
    expression = re.sub(r"\s*/\s*", " OR ", stated) if "://" not in stated else stated
    try:
        return _judge_node(Licensing().parse(re.sub(r"\bor[ -]later\b", "+", expression).replace(" +", "+")), policy)
    except (ExpressionError, IndexError, TypeError):  # It raises the last two for a dangling operator.
        return judge(id_of_name(stated), policy)


def _judge_node(node: Any, policy: LicensePolicy) -> LicenseVerdict:
    if isinstance(node, OR | AND):
        choose = min if isinstance(node, OR) else max
        return choose(_judge_node(part, policy) for part in node.args)
    if isinstance(node, LicenseWithExceptionSymbol):
        verdict = _judge_name(node.license_symbol.key, policy)
        softened = verdict is LicenseVerdict.DENIED and _LINKING_EXCEPTION.search(node.exception_symbol.key)
        return (
            LicenseVerdict.WEAK_COPYLEFT if softened and not _among(node.license_symbol.key, policy.deny) else verdict
        )
    return _judge_name(node.key, policy)


def _judge_name(name: str, policy: LicensePolicy) -> LicenseVerdict:
    lists = [(LicenseVerdict.DENIED, policy.deny), (LicenseVerdict.ALLOWED, policy.allow)]
    lists += [(verdict, tuple(patterns.split())) for verdict, patterns in _DEFAULTS.items()]
    spelled = name if " " not in name else ""
    for verdict, patterns in lists:
        if _among(spelled, patterns):
            return verdict
    spdx = id_of_name(name)
    return judge(spdx, policy) if spdx and spdx != name else LicenseVerdict.UNKNOWN


def _among(spdx: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(_without_suffix(spdx), _without_suffix(pattern)) for pattern in patterns)


def _without_suffix(spdx: str) -> str:
    return re.sub(r"(-only|-or-later|-?\+)$", "", spdx.lower())
