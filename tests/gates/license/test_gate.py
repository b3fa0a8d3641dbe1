import json

import pytest

from gates.change import Change
from gates.license.dependency import Facts
from gates.license.gate import check
from gates.policy import LicensePolicy

REGISTRY = {
    "free": Facts("MIT"),
    "viral": Facts("GPL-3.0-only"),
    "weak": Facts("MPL-2.0"),
    "invented": Facts(missing=True, source="the package index"),
    "holed": Facts("MIT", advisories=("GHSA-1",)),
}
GPL_NOTICE = """\
Copyright 2020 Somebody
This program is free software: you can redistribute it and/or modify it under the terms of the GNU
General Public License as published by the Free Software Foundation, either version 3 of the License.
"""
GPL_TEXT = "    GNU GENERAL PUBLIC LICENSE\n    Version 3, 29 June 2007\n"


def look_up(dependencies):
    return {one: REGISTRY.get(one.name, Facts(source="the registry cannot be reached")) for one in dependencies}


def found(after, before=None, **policy):
    findings = check(Change.from_contents(before or {}, after), LicensePolicy(**policy), look_up)
    return [(f.rule, f.path, f.line, f.blocking) for f in findings]


def lock(**licenses):
    packages = {f"node_modules/{name}": {"version": "1.0.0", "license": stated} for name, stated in licenses.items()}
    return json.dumps({"packages": packages}, indent=1)


def test_each_new_dependency_is_judged_on_its_line():
    assert found({"requirements.txt": "free\nviral\nweak\ninvented\nholed\nsilent\n"}) == [
        ("denied", "requirements.txt", 2, True),
        ("weak-copyleft", "requirements.txt", 3, False),
        ("no-such-package", "requirements.txt", 4, True),
        ("advisory", "requirements.txt", 5, True),
        ("unknown", "requirements.txt", 6, False),
    ]


def test_a_monorepos_own_package_need_not_be_published():
    sibling = {"lib/package.json": '{"name": "invented"}'}
    assert found(sibling | {"app/package.json": '{"dependencies": {"invented": "*"}}'}, sibling) == []


def test_unknown_can_be_made_to_block():
    assert found({"requirements.txt": "silent\n"}, block_unknown=True) == [("unknown", "requirements.txt", 1, True)]


def test_a_dependency_that_stays_or_moves_is_not_judged_but_a_new_version_is():
    before = {"requirements.txt": "viral==1\n"}
    assert found({"requirements.txt": "free\nviral==1\n"}, before) == []
    assert found({"pyproject.toml": 'project.dependencies = ["viral==1"]'}, before) == []
    assert found({"requirements.txt": "viral==2\n"}, before) == [("denied", "requirements.txt", 1, True)]


def test_the_lock_file_speaks_for_the_manifest():
    after = {"package.json": '{"dependencies": {"a": "^1"}}', "package-lock.json": lock(a="AGPL-3.0", b="ISC")}
    assert found(after) == [("denied", "package-lock.json", 3, True)]


def test_a_package_that_changes_its_licence_is_judged_again():
    assert found({"package-lock.json": lock(a="BUSL-1.1")}, {"package-lock.json": lock(a="MIT")})[0][0] == "denied"


def test_a_broken_manifest_blocks_unless_it_is_test_data():
    assert found({"package.json": "{", "tests/fixtures/package.json": "{"}) == [
        ("unreadable", "package.json", None, True)
    ]


@pytest.mark.parametrize(
    ("path", "text", "blocked"),
    [
        ("a.py", "#!/usr/bin/env python\n# SPDX-License-Identifier: GPL-3.0-or-later\n", True),
        ("a.c", "/* SPDX-License-Identifier: MIT AND AGPL-3.0 */\n", True),
        ("a.js", "/*\n" + "".join(f" * {line}\n" for line in GPL_NOTICE.splitlines()) + " */\n", True),
        ("a.py", f'"""\n{GPL_NOTICE}"""\n', True),
        ("a.go", "// Licensed under the GPLv2.\npackage a\n", True),
        ("vendor/lib/COPYING", GPL_TEXT, True),
        ("a.rs", "// SPDX-License-Identifier: MIT OR GPL-2.0\n", False),
        ("A.java", "/* Licensed under the Apache License, Version 2.0 */\n", False),
        ("a.py", '"""Finds packages that use the GNU General Public License."""\n', False),
        ("a.py", 'import re\nTAG = "SPDX-License-Identifier: GPL-3.0"\n', False),
        ("docs/policy.md", f"# Licences\n{GPL_NOTICE}", False),
    ],
)
def test_headers(path, text, blocked):
    assert [(rule, blocking) for rule, _, _, blocking in found({path: text})] == [("header", True)] * blocked


def test_a_gpl_project_may_take_in_gpl_code_but_a_change_cannot_make_it_one():
    additions = {"COPYING": GPL_TEXT, "a.py": "# SPDX-License-Identifier: GPL-3.0-only\n", "requirements.txt": "viral"}
    assert found(additions, {"COPYING": GPL_TEXT}) == []
    assert len(found(additions)) == 3
