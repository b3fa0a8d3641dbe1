"""Probed source behaves as before, and reports the lines that ran. Lines that must not run are marked `never`."""

import shutil
import subprocess
import sys

import pytest

from agent.proof.probes import add_probes

PYTHON = '''\
"""Docstring."""
from __future__ import annotations
import enum

class Colour(enum.Enum):
    """Kept."""
    RED = 1

@staticmethod
def sign(n):
    if n < 0: return -1  # shared line
    elif m := n:
        total = sum([
            m,
            1,
        ])
    elif n == "never":
        raise ValueError("never")
    try:
        match total:
            case 3:
                a = 1; b = 2
            case _:
                print("never")
    except KeyError:
        print("never")
    return a + b

print(__doc__, Colour.__doc__, list(Colour), sign(2))
'''
JAVASCRIPT = """\
#!/usr/bin/env node
"use strict"
const unused = (n) =>
  n + "never"
const pair = (a) => (b) => ({a, b})
function sign(n) {
  if (n < 0)
    return "never"
  else if (n > 5)
    throw new Error("never")
  else n += 1
  outer: for (const m of [1]) continue outer
  switch (n) {
    case 3:
      break
    default:
      console.log("never")
  }
  return n
}
;[1].forEach((n) => console.log(sign(2), pair(n)(2), (function () { return this })()))
"""
node = pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")


@pytest.mark.parametrize(
    ("name", "source"),
    [
        pytest.param("a.py", PYTHON, id="python"),
        pytest.param(
            "a.py", "\ufeff" + PYTHON.replace("\n", "\r\n").replace("    ", "\t"), id="python with BOM, CRLF and tabs"
        ),
        pytest.param("a.cjs", JAVASCRIPT, id="CommonJS", marks=node),
        pytest.param("a.mjs", JAVASCRIPT, id="ES module", marks=node),
    ],
)
def test_probes_report_exactly_the_lines_that_ran(tmp_path, name, source):
    def output(data):
        (tmp_path / name).write_bytes(data)
        program = sys.executable if name.endswith(".py") else "node"
        return subprocess.run([program, tmp_path / name], capture_output=True, check=True).stdout

    probed = add_probes(name, source.encode(), file=7, log=str(tmp_path / "log"))
    assert output(probed.source) == output(source.encode())
    fired = {int(line.removeprefix("7 ")) for line in (tmp_path / "log").read_text().splitlines()}
    missed = {line for line, probe in probed.probe_of_line.items() if probe not in fired}
    assert missed == {number for number, line in enumerate(source.splitlines(), 1) if "never" in line}


def test_types_hold_no_lines_to_run():
    source = b'import "a";\nexport interface B { a: A }\nexport type C = B;\ndeclare module "x" { const y: 1; }\n'
    assert add_probes("a.ts", source, file=0, log="log").probe_of_line == {}


def test_source_that_cannot_be_parsed_gets_no_probes():
    assert add_probes("a.py", b"def (", file=0, log="log") is None
