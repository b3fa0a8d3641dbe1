"""The manual's links lead somewhere, and its examples are accepted by the code that they show."""

import argparse
import importlib
import re
import shlex
from pathlib import Path

import pytest

from agent.action.inputs import OwnInputs, setting_keys
from agent.cli.commands import COMMANDS
from agent.config.load import load_settings
from agent.config.settings import Settings
from agent.config.yamlfile import plain, read_yaml

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/*.md")])
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, *languages):
    return re.findall(rf"(?ms)^```(?:{'|'.join(languages)})\n(.*?)^```", page.read_text())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@each_page
def test_settings_examples_load(page):
    for block in blocks(page, "yaml"):
        document = plain(read_yaml(block.encode(), page.name))
        if isinstance(document, dict) and set(document) & set(Settings.model_fields) - {"permissions"}:
            load_settings(block.encode(), source=page.name)


@each_page
def test_command_lines_are_accepted(page):
    lines = "\n".join(blocks(page, "sh", "console")).replace("\\\n", " ")
    for name, rest in re.findall(r"(?m)(?:^\$? ?|&& )darner ([a-z]+)\b((?:'[^']*'|\"[^\"]*\"|[^\n&|<>'\"])*)", lines):
        assert name in COMMANDS
        parser = argparse.ArgumentParser(prog=f"{page.name}: darner {name}")
        parser.add_argument("--json", action="store_true")
        importlib.import_module(f"agent.cli.{name}").configure(parser)
        parser.parse_args(shlex.split(rest, comments=True))


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.yml")), ids=lambda example: example.name)
def test_example_workflows_give_only_inputs_that_exist(example):
    jobs = plain(read_yaml(example.read_bytes(), example.name))["jobs"].values()
    steps = [step for job in jobs for step in job.get("steps", []) if "/darner@" in step.get("uses", "")]
    assert {name for step in steps for name in step.get("with", {})} <= {*OwnInputs.model_fields, *setting_keys()}


def test_the_readme_opens_with_the_first_workflow():
    first = (ROOT / "examples" / "issue.yml").read_text()
    assert blocks(ROOT / "README.md", "yaml")[0] == first
    assert len(first.splitlines()) <= 20


def test_troubleshooting_quotes_messages_that_darner_gives():
    quoted = re.findall("“(.*?)”", (ROOT / "docs/troubleshooting.md").read_text())
    source = "".join(path.read_text() for path in ROOT.glob("agent/**/*.py"))
    assert quoted
    assert [words for words in quoted if words not in source] == []
