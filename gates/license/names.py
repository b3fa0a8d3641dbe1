"""From the many ways to name or quote a licence to its SPDX id."""

import re
from collections.abc import Iterable

_VERSION = re.compile(r"(?<![\d.])([1-4])(?:\.(\d))?(?!\d)")

# Family, the version meant when none is given, and how people write it. The first match wins.
_FAMILIES = (
    ("AGPL", "3.0", r"affero|\bagpl"),
    ("LGPL", "2.1", r"lesser|library general|\blgpl"),
    ("GPL", "2.0", r"general public licen|\bgpl"),
    ("SSPL", "1.0", r"server side public|\bsspl"),
    ("BUSL", "1.1", r"business source"),
    ("EUPL", "1.2", r"european union public|\beupl"),
    ("MPL", "2.0", r"mozilla public|\bmpl"),
    ("EPL", "2.0", r"eclipse public|\bepl"),
    ("CDDL", "1.0", r"common development and distribution|\bcddl"),
    ("Apache", "2.0", r"apache|\basl\b"),
    ("Artistic", "2.0", r"artistic"),
)
_UNVERSIONED = (
    ("BSD-2-Clause", r"simplified bsd|bsd.*\b2.clause|\b2.clause.*bsd"),
    ("BSD-3-Clause", r"\bbsd|eclipse distribution|\bedl\b"),
    ("MIT", r"\bmit\b|\bexpat\b|bouncy castle"),
    ("ISC", r"\biscl?\b"),
    ("PSF-2.0", r"python software foundation|\bpsfl?\b"),
    ("BSL-1.0", r"boost software"),
    ("Zlib", r"\bzlib"),
    ("ZPL-2.1", r"zope public"),
    ("HPND", r"historical permission"),
    ("CC0-1.0", r"\bcc0|public domain"),
    ("Unlicense", r"\bunlicense\b"),
)

# Wording that only a grant of that licence has, as opposed to a mention of it.
_GNU = r"gnu (?:affero |lesser |library )?general public license"
_GRANT = re.compile(
    rf"(?:under (?:the terms (?:and conditions )?of )?(?:version \d(?:\.\d)? of )?(?:the )?|^\W*)"
    rf"((?:{_GNU}|server side public license|business source license|mozilla public license|eclipse public license"
    r"|apache license)(?:.{0,90}?(?:version|v\.?) ?\d(?:\.\d)?)?)"
    r"|(?:licen[sc]ed|released|distributed) under (?:the )?(?:terms of the )?(?:gnu )?"
    r"([al]?gpl\b[ -]?v?[\d.]*|[al]?gplv\d)"
    r"|subject to the terms of the (mozilla public license, v\. 2\.0)"
)
_TEXTS = (
    ("MIT", "permission is hereby granted, free of charge"),
    ("BSD-3-Clause", "redistribution and use in source and binary forms"),
    ("ISC", "distribute this software for any purpose with or without fee"),
    ("Unlicense", "free and unencumbered software released into the public domain"),
)


def id_of_name(name: str) -> str | None:
    """Find the SPDX id for a name such as `Apache 2.0`, `GPLv3+` or a trove classifier's last part."""
    lowered = name.lower()
    for family, default, pattern in _FAMILIES:
        if re.search(pattern, lowered):
            found = _VERSION.search(lowered)
            spdx = f"{family}-{found[1]}.{found[2] or 0}" if found else f"{family}-{default}"
            return f"{spdx} WITH Classpath-exception-2.0" if re.search(r"classpath|\bcpe\b", lowered) else spdx
    return next((spdx for spdx, pattern in _UNVERSIONED if re.search(pattern, lowered)), None)


def any_of(names: Iterable[str]) -> str | None:
    """Make one expression of a list of licences to choose from."""
    return " OR ".join(dict.fromkeys(id_of_name(name) or name for name in names if name)) or None


def id_of_text(text: str) -> str | None:
    """Find the SPDX id for a licence file or header. The earliest wording decides, as licences quote each other."""
    prose = " ".join(re.sub(r"^\W+", "", line) for line in text[:3000].lower().splitlines())
    prose = " ".join(prose.split())
    candidates = [(prose.index(wording), spdx) for spdx, wording in _TEXTS if wording in prose]
    if grant := _GRANT.search(prose):
        exception = " classpath" if re.search(r'classpath"? exception', prose) else ""
        candidates.append((grant.start(), id_of_name(grant[grant.lastindex or 0] + exception) or ""))
    return min(candidates)[1] if candidates else None
