import subprocess

import pytest

from gates.change import Change
from gates.semgrep.engine import SemgrepFailed
from gates.semgrep.gate import check

BAD = "def run(text):\n    return eval(text)\n"
OWN_RULES = """
rules:
  - {id: no-print, languages: [python], severity: ERROR, message: Log it., pattern: print(...), paths: {include: [src]}}
  - {id: no-sleep, languages: [python], severity: INFO, message: Wait for the event., pattern: time.sleep(...)}
  - {id: no-fixme, languages: [regex], severity: WARNING, message: Finish it., pattern-regex: FIX+ME}
"""

HIDING_PLACES = {
    "comment.py": BAD.replace("(text)\n", "(text)  # nosemgrep\n"),
    "in_semgrepignore.py": BAD,
    "in_gitignore.py": BAD,
    "tests/helper.py": BAD,
    "vendor/lib.py": BAD,
    "node_modules/pkg/index.js": "eval(text)\n",
    "dist/app.min.js": "eval(text)\n",
    "module.mjs": "eval(text)\n",
    "view.jsx": "const view = <a onClick={() => eval(text)} />\n",
    "view.tsx": "const view = <a onClick={() => eval(text as string)} />\n",
    "module.cts": "eval(text as string)\n",
    "large.py": BAD + ("# " + "padding " * 100 + "\n") * 1400,
    "bin/tool": "#!/usr/bin/env python3\n" + BAD,
    "bin/plain": "import os\n" + BAD,
    "bin/tool.sh": "#!/usr/bin/env node\neval(text)\n",
    "broken.py": '$$$ ((( "\n' + BAD,
    "wide.py": BAD.encode("utf-16"),
    "nul.py": "# \0\n" + BAD,
    "carriage.py": "# harmless\r" + BAD.replace("\n", "\r"),
    "--config=x.py": BAD,
    "odd name/ü*.py": BAD,
    "odd name/ö*.py": BAD,
    ".hidden/.lib.py": BAD,
}


def test_nothing_in_the_change_silences_a_finding():
    ignores = {".semgrepignore": "*\n", ".gitignore": "*\n"}
    snapshot = {"tests/__snapshots__/output.py": 'def (:\n    eval("1")\n'}
    findings = check(Change.from_contents({}, HIDING_PLACES | ignores | snapshot))
    assert {f.path for f in findings if f.blocking} == set(HIDING_PLACES)
    assert [f.rule for f in findings if f.path in snapshot] == ["unscanned"]


def test_only_what_the_change_introduces_blocks():
    guarded = "import os, shlex\ndef show(name):\n    name = shlex.quote(name)\n    os.system('cat ' + name)\n"
    loader = "import pickle\ndef load(blob):\n    return pickle.loads(blob)\n"
    before = {
        "shifted.py": BAD,
        "copied.py": BAD.replace("text", "formula"),
        "unguarded.py": guarded,
        "from.py": "A = 1\n" + loader,
        "reformatted.js": "eval( 'a' + b )\n",
        "renamed_variable.py": "import requests\nrequests.get(url, verify=False)\n",
        "old_name.py": BAD.replace("text", "source"),
    }
    after = {
        "shifted.py": "import os\n\n" + BAD,
        "copied.py": BAD.replace("text", "formula") + BAD.replace("text", "formula").replace("run", "again"),
        "unguarded.py": guarded.replace("    name = shlex.quote(name)\n", ""),
        "from.py": "A = 1\n",
        "to.py": loader,
        "reformatted.js": 'eval("a" + b);\n',
        "renamed_variable.py": "import requests\nrequests.get(link, verify=False)\n",
        "new_name.py": before["old_name.py"],
    }

    findings = check(Change.from_contents(before, after))

    assert {(f.path, f.line, f.rule, f.blocking) for f in findings} == {
        ("copied.py", 4, "code-injection", True),
        ("unguarded.py", 3, "shell-injection", True),
        ("renamed_variable.py", 2, "tls-disabled", False),
    }


def test_own_rules_and_the_ignore_file_come_from_the_base():
    before = {"policy/rules.yml": OWN_RULES, ".semgrepignore": "generated/\n"}
    after = {
        "policy/rules.yml": "rules: []\n",
        "src/a.py": "print(1)\ntime.sleep(1)\n",
        "scripts/b.py": "print(1)\n",
        "notes.txt": "FIXME\n",
        "generated/c.py": BAD,
    }

    findings = check(Change.from_contents(before, after), ["policy"])

    assert {(f.path, f.rule, f.blocking) for f in findings} == {
        ("src/a.py", "no-print", True),
        ("src/a.py", "no-sleep", False),
        ("notes.txt", "no-fixme", True),
    }


def test_a_broken_rule_is_an_error_and_not_a_pass():
    before = {".semgrep.yml": "rules: [{id: half, languages: [python]}]\n"}
    with pytest.raises(SemgrepFailed, match="half"):
        check(Change.from_contents(before, before | {"a.py": "x = 1\n"}))


def test_missing_rules_are_an_error():
    with pytest.raises(SemgrepFailed, match="policy"):
        check(Change.from_contents({}, {"a.py": "x = 1\n"}), ["policy"])


def test_semgrep_is_not_started_without_code_for_it(monkeypatch):
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: pytest.fail("started"))
    after = {"README.md": BAD, "lib.rs": "fn main() {}\n", "run.sh": "#!/bin/sh\n", "Makefile": "all:\n"}
    assert check(Change.from_contents({"deleted.py": "x = 1\n"}, after)) == []
