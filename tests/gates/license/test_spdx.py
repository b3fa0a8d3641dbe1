import pytest

from gates.license.spdx import LicenseVerdict, judge
from gates.policy import LicensePolicy

CASES = {
    LicenseVerdict.ALLOWED: [
        "MIT",
        "Apache 2.0",
        "Apache License, Version 2.0",
        "The Apache Software License, Version 2.0",
        "BSD",
        "MIT/Apache-2.0",
        "(MIT OR GPL-3.0-or-later)",
        "GPL-2.0 or mit",
        "(GPL-2.0 OR MIT) AND Zlib",
        "Apache-2.0 WITH LLVM-exception",
        "Copyright 2020\n\nPermission is hereby granted, free of charge, to any person" + " and so on" * 40,
    ],
    LicenseVerdict.WEAK_COPYLEFT: [
        "LGPL-2.1-only",
        "MPL-2.0 AND MIT",
        "GPL-2.0-only WITH Classpath-exception-2.0",
        "GNU Lesser General Public License v2 or later (LGPLv2+)",
        "Eclipse Public License - v 1.0",
    ],
    LicenseVerdict.UNKNOWN: [
        None,
        " ",
        "UNLICENSED",
        "SEE LICENSE IN LICENSE.txt",
        "MIT AND LicenseRef-Ours",
        "AND",
        "()",
    ],
    LicenseVerdict.DENIED: [
        "GPL-3.0",
        "GPL-2.0+",
        "GPLv3",
        "GPL v2 or later",
        "AGPL-3.0-or-later",
        "SSPL-1.0",
        "MIT AND GPL-3.0-only",
        "(MIT OR Apache-2.0) AND GPL-2.0",
        "GPL-2.0 OR AGPL-3.0",
        "GNU General Public License v3 (GPLv3)",
        "Dual Licensed - GNU AFFERO GPL 3.0",
    ],
}


@pytest.mark.parametrize(("stated", "verdict"), [(one, verdict) for verdict, names in CASES.items() for one in names])
def test_the_default_policy(stated, verdict):
    assert judge(stated, LicensePolicy()) is verdict


def test_a_repository_can_allow_and_deny():
    policy = LicensePolicy(allow=("GPL-*", "LicenseRef-Ours"), deny=("GPL-2.0", "WTFPL"))
    verdicts = {name: judge(name, policy) for name in ("GPLv3", "LicenseRef-Ours", "GPL-2.0-only", "WTFPL", "MIT")}
    assert [name for name, verdict in verdicts.items() if verdict is LicenseVerdict.ALLOWED] == [
        "GPLv3",
        "LicenseRef-Ours",
        "MIT",
    ]
    assert verdicts["GPL-2.0-only"] is verdicts["WTFPL"] is LicenseVerdict.DENIED
