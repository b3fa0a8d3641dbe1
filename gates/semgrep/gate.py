"""What semgrep finds in the change and did not find in the base."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher

from gates.change import Change, FileChange
from gates.finding import Finding
from gates.grammars import parse
from gates.paths import is_snapshot
from gates.policy import path_matcher
from gates.semgrep.engine import Gap, Match, scan
from gates.semgrep.selection import language_for, may_apply, own_rules, packs_for, source_for
from gates.text import decode

_OUR_RULE = re.compile(r"darner\.\w+\.([\w-]+)(\..+)?")
_ADVISORY_SEVERITIES = ("INFO", "LOW")
# How alike two matches in one file must be to count as one that was edited.
_SAME_CODE = 0.8


def check(change: Change, rule_paths: Sequence[str] = ()) -> list[Finding]:
    own = own_rules(change, rule_paths)
    ignored = path_matcher(decode(change.policy_tree.read(".semgrepignore") or b"").splitlines())

    def is_code(path: str, text: str) -> bool:
        return bool(text) and not ignored(path) and bool(language_for(path, text) or may_apply(own, path))

    files = {file.path: file for file in change.files if not file.is_symlink and is_code(file.path, file.new_text)}
    if not files:
        return []
    sources = [source_for(path, file.new_text) for path, file in files.items()]
    rules = packs_for(sources) + own
    after = scan(sources, rules)
    # Most changes match nothing, and then the base needs no scan. Code may have moved, so shrunken files count too.
    suspects = {match.path for match in after.matches}
    old_sources = [
        source_for(file.old_path, file.old_text)
        for file in change.files
        if file.old_path and is_code(file.old_path, file.old_text) and (file.path in suspects or file.removed_lines)
    ]
    before = scan(old_sources, rules).matches if suspects and old_sources else []
    return [*_introduced(after.matches, before, files), *_unscanned(after.gaps, files)]


def _introduced(after: list[Match], before: list[Match], files: Mapping[str, FileChange]) -> Iterator[Finding]:
    """Yield the matches that are new. Each old match excuses one, so a copy of old bad code is still new."""
    unclaimed = list(before)
    new = []
    for match in sorted(after, key=lambda match: _is_on_added_line(match.lines, files[match.path])):
        if same := next((old for old in unclaimed if _identity(old) == _identity(match)), None):
            unclaimed.remove(same)
        else:
            new.append(match)
    reported = set()
    for match in new:
        edited = next((old for old in unclaimed if _is_edit_of(match, old, files[match.path])), None)
        if edited:
            unclaimed.remove(edited)
        rule = ours[1] if (ours := _OUR_RULE.fullmatch(match.rule)) else match.rule
        message = match.message + (" The base has this too, in other words." if edited else "")
        blocking = not edited and match.severity not in _ADVISORY_SEVERITIES
        if (place := (rule, match.path, match.lines.start, blocking)) not in reported:
            reported.add(place)
            yield Finding("semgrep", rule, match.path, match.lines.start, message, blocking)


def _identity(match: Match) -> tuple[str, str]:
    """Key a match in a way that a formatter does not change."""
    return match.rule, re.sub(r"""[\s"',;]""", "", match.code)


def _is_edit_of(match: Match, old: Match, file: FileChange) -> bool:
    if (old.rule, old.path) != (match.rule, file.old_path):
        return False
    return SequenceMatcher(None, _identity(old)[1][:2000], _identity(match)[1][:2000], False).ratio() >= _SAME_CODE


def _unscanned(gaps: list[Gap], files: Mapping[str, FileChange]) -> Iterator[Finding]:
    """Report new code that semgrep could not read, since a syntax error would hide what follows it."""
    relevant = [gap for gap in gaps if gap.lines is None or _is_on_added_line(gap.lines, files[gap.path])]
    for gap in {gap.path: gap for gap in reversed(relevant)}.values():
        file = files[gap.path]
        language = language_for(file.path, file.new_text)
        # semgrep's parsers lag behind the languages. A stretch that a second parser accepts is not the change's fault.
        is_broken = gap.lines is None or (language is not None and _has_errors(language, file.new_text))
        was_broken = language is not None and _has_errors(language, file.old_text)
        message = f"semgrep could not scan all of the new code ({gap.reason})."
        line = gap.lines.start if gap.lines else None
        blocking = is_broken and not was_broken and not is_snapshot(file.path)  # Recorded output need not be valid.
        yield Finding("semgrep", "unscanned", file.path, line, message, blocking)


def _has_errors(language: str, text: str) -> bool:
    return parse(language, text.encode(errors="replace")).root_node.has_error


def _is_on_added_line(lines: range, file: FileChange) -> bool:
    return any(max(lines.start, hunk.added.start) < min(lines.stop, hunk.added.stop) for hunk in file.hunks)
