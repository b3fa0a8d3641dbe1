import ast
import re
from pathlib import Path

from agent.config.load import load_settings
from gates.semgrep.selection import packs_for, source_for
from gates.tamper.rules import Rule

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs/gates.md").read_text()
# Where a rule's id stands among the arguments of each call that makes a finding.
ID_POSITIONS = {"Finding": 1, "Secret": 0, "_finding": 0}


def rule_ids_in(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Call) and (position := ID_POSITIONS.get(ast.unparse(node.func))) is not None:
            named = node.args[position]
        elif isinstance(node, ast.Yield) and isinstance(node.value, ast.Tuple):
            named = node.value.elts[0]
        else:
            continue
        if isinstance(named, ast.Constant):
            yield named.value


def test_the_manual_has_a_row_for_every_rule_and_for_no_other():
    sources = [path for path in (ROOT / "gates").rglob("*.py") if "tamper" not in path.parts]
    in_code = {rule for path in [*sources, ROOT / "agent/workspace/filters.py"] for rule in rule_ids_in(path)}
    packs = packs_for(source_for(f"a.{suffix}", "") for suffix in ("py", "js", "go", "java"))
    in_packs = {rule["id"].split(".")[2] for rule in packs}

    assert {"crashed", *re.findall(r"^\| `([a-z-]+)` \|", MANUAL, re.MULTILINE)} == in_code | in_packs


def test_the_manuals_settings_load():
    [example] = re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)
    assert load_settings(example.encode()).gates.licenses.unknown == "block"


def test_each_tamper_rule_stands_under_the_heading_that_says_what_it_does():
    blocking, warning = (ROOT / "docs/tamper.md").read_text().split("## Rules that warn")
    for text, blocks in ((blocking, True), (warning, False)):
        assert set(re.findall(r"^\| `([a-z-]+)` \|", text, re.MULTILINE)) == {r for r in Rule if r.blocks == blocks}
