"""Each example marks the lines that a rule must report `bad: RULE`. No other line may be reported."""

import re
from pathlib import Path

import pytest

from gates.change import Change
from gates.semgrep.gate import check
from gates.semgrep.selection import packs_for, source_for

EXAMPLES = {path.stem: path.read_text() for path in sorted(Path(__file__).with_name("examples").iterdir())}


def marked(name, mark):
    lines = enumerate(EXAMPLES[name].splitlines(), 1)
    return {(number, found[1]) for number, line in lines if (found := re.search(rf"{mark}: (\S+)$", line))}


@pytest.fixture(scope="module")
def findings():
    return check(Change.from_contents({}, EXAMPLES))


@pytest.mark.parametrize("name", EXAMPLES)
def test_exactly_the_bad_lines_block(findings, name):
    assert {(f.line, f.rule) for f in findings if f.path == name and f.blocking} == marked(name, "bad")


@pytest.mark.parametrize("name", ["app.py", "app.js", "app.go", "App.java"])
def test_every_rule_has_a_bad_and_a_good_example(findings, name):
    rules = packs_for([source_for(name, "")])
    classes = {rule["id"].split(".")[2] for rule in rules}

    assert len(classes) == 10
    assert {rule for _, rule in marked(name, "good")} == classes
    assert {f.message for f in findings if f.path == name} == {rule["message"] for rule in rules}
