"""Which files semgrep gets, and which rules."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from functools import cache
from importlib import resources

from ruamel.yaml import YAML

from gates.change import Change
from gates.grammars import language_of
from gates.semgrep.engine import Rule, ScannedFile, SemgrepFailed
from gates.text import decode

USUAL_RULE_PATHS = (".semgrep.yml", ".semgrep.yaml", ".semgrep")

# Language: the rule pack for it, and the suffix by which semgrep knows it.
_PACKS = {
    "python": ("python", ".py"),
    "javascript": ("javascript", ".js"),
    "typescript": ("javascript", ".ts"),
    "tsx": ("javascript", ".tsx"),
    "go": ("go", ".go"),
    "java": ("java", ".java"),
}
_SCRIPTS = {
    "python": r"\A#!.*(python|pypy|\buv\b)|\A(#(?!!).*\n|\s*\n)*(import [\w., ]+|from [\w.]+ import .+)$",
    "typescript": r"\A#!.*\b(deno|ts-node|tsx|bun)\b",
    "javascript": r"\A#!.*\b(node|nodejs|zx)\b|\A(const|let|var) .+ = require\(",
}
_ALIASES = {"py": "python", "python3": "python", "js": "javascript", "ts": "typescript", "golang": "go"}


def may_apply(rules: Sequence[Rule], path: str) -> bool:
    """Tell whether a repository's own rules may match the file. One for a language that we lack may match any."""
    languages = {_ALIASES.get(name, name) for rule in rules for name in rule.get("languages", [])}
    return bool(languages - _PACKS.keys()) or (bool(languages) and language_of(path) in _PACKS)


def language_for(path: str, text: str) -> str | None:
    """Tell a file's language from its name or else its first lines, if our rules cover it."""
    language = language_of(path) or {".pyw": "python"}.get(posixpath.splitext(path)[1])
    if language is None and (text.startswith("#!") or "." not in posixpath.basename(path)):
        language = next((name for name, sign in _SCRIPTS.items() if re.match(sign, text[:2000], re.MULTILINE)), None)
    return language if language in _PACKS else None


def source_for(path: str, text: str) -> ScannedFile:
    suffix = _PACKS[language][1] if (language := language_for(path, text)) else ""
    is_plain = path.endswith(suffix) and not path.endswith((".min.js", ".d.ts"))  # semgrep passes over these two.
    return ScannedFile(path, text, "" if is_plain else suffix)


def packs_for(sources: Iterable[ScannedFile]) -> list[Rule]:
    """Load only the rules that can match, because loading rules is most of a short scan."""
    languages = {language_for(source.path, source.text) for source in sources}
    names = sorted({_PACKS[language][0] for language in languages if language})
    folder = resources.files("gates.semgrep") / "rules"
    return [rule for name in names for rule in _rules_in((folder / f"{name}.yml").read_bytes())]


def own_rules(change: Change, configured: Sequence[str]) -> list[Rule]:
    """Load a repository's own rules, as they are in the base."""
    candidates = [path for path in change.policy_tree.paths() if re.search(r"(?<!\.test)\.ya?ml$", path)]
    paths: set[str] = set()
    for place in (*configured, *USUAL_RULE_PATHS):
        found = {path for path in candidates if f"{path}/".startswith(f"{posixpath.normpath(place)}/")}
        if not found and place in configured:
            raise SemgrepFailed(f"`gates.semgrep_rules` names {place}, but the base has no YAML file there")
        paths |= found
    return [rule for path in sorted(paths) for rule in _rules_in(change.policy_tree.read(path) or b"")]


@cache
def _rules_in(document: bytes) -> list[Rule]:
    return list(YAML(typ="safe").load(decode(document))["rules"])
