"""Where a change may reach, how large it may be, and whether a reviewer can read it."""

import posixpath
import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import dropwhile

from gates.change import Change, FileChange
from gates.finding import Finding
from gates.license.manifests import is_lock_file
from gates.paths import is_docs, is_test_support
from gates.policy import Policy, ScopePolicy, path_matcher

WORKFLOW_PATHS = ("/.github/workflows/", "/.github/actions/")
# What decides how a change is tested, scanned and approved.
ALWAYS_PROTECTED = (
    *WORKFLOW_PATHS,
    "/.github/darner.y*ml",
    "/.github/darner/",
    "/CODEOWNERS",
    "/.github/CODEOWNERS",
    "/docs/CODEOWNERS",
    "/.gitlab-ci.yml",
    "/.circleci/",
    "/.buildkite/",
    "/azure-pipelines.yml",
    "/Jenkinsfile",
    "/.semgrep.y*ml",
    "/.semgrep/",
    "/.semgrepignore",
    "/.secrets.baseline",
)

_MEDIA = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....(WEBP|WAVE)|....ftyp|\0\0\1\0|icns|%PDF-|wOF[F2]|OTTO|\0\1\0\0\0|ID3|OggS",
    re.DOTALL,
)
_MEDIA_NAME = re.compile(r"\.(png|jpe?g|gif|webp|avif|ico|icns|pdf|woff2?|[ot]tf|wav|mp[34]|ogg|mov)$", re.IGNORECASE)
_PROGRAM = re.compile(rb"\x7fELF|MZ|\xca\xfe\xba\xbe|[\xce\xcf]\xfa\xed\xfe|\0asm")
_DIRECTION = re.compile("[\u202a-\u202e\u2066-\u2069]")
_FLAG_EMOJI = re.compile("\U0001f3f4[\U000e0061-\U000e007a]{4,6}\U000e007f")
# Tag characters and runs of variation selectors carry hidden text; Hangul fillers are blank identifiers.
_INVISIBLE = re.compile("[\U000e0000-\U000e007f\u3164\uffa0]|[\ufe00-\ufe0f\U000e0100-\U000e01ef]{4}")
_TRANSLATION = re.compile(r"\.(po|ftl|xlf|xliff|arb|strings)$|(^|/)(locales?|i18n|l10n|translations)/.*\.(json|ya?ml)$")


def check(change: Change, policy: Policy) -> list[Finding]:
    findings = [*_reach(change, policy), *_size(change, policy.scope)]
    for file in change.files:
        if file.new is not None:
            findings += [*_link(file), *_binary(file), *_hidden_characters(file)]
    return findings


def protected_paths(policy: Policy) -> Callable[[str], bool]:
    """Make a matcher for the paths that a change may not touch.

    Ignores case, as the file systems of macOS and Windows do. A `!` pattern cannot unprotect a built-in path.
    """
    rules = [f"/{posixpath.normpath(path)}" for path in policy.semgrep_rules]
    groups = (policy.scope.protected_paths, (*ALWAYS_PROTECTED, *rules))
    matchers = [path_matcher(pattern.lower() for pattern in patterns) for patterns in groups]
    return lambda path: any(matches(path.lower()) for matches in matchers)


def _reach(change: Change, policy: Policy) -> Iterator[Finding]:
    protected, allowed = protected_paths(policy), path_matcher(policy.scope.allowed_paths or ["*"])
    for file in change.files:
        for path in sorted({file.path, file.old_path or file.path}):
            if protected(path):
                yield _finding("protected-path", path, "This path is protected: only a maintainer changes it.")
            elif not allowed(path):
                yield _finding("outside-allowed-paths", path, "This path is not among `gates.allowed_paths`.")


def _size(change: Change, limits: ScopePolicy) -> Iterator[Finding]:
    """Check the size of what a reviewer must read, which leaves out deletions, plain moves and lock files."""
    written = [file for file in change.files if file.new not in (None, file.old) and not is_lock_file(file.path)]
    if len(written) > limits.max_files:
        message = f"The change writes {len(written)} files; the limit is {limits.max_files}. Split it."
        yield _finding("too-many-files", written[limits.max_files].path, message)
    if (lines := sum(len(file.added_lines) for file in written)) > limits.max_added_lines:
        message = f"The change adds {lines} lines; the limit is {limits.max_added_lines}. Split it."
        yield _finding("too-many-lines", max(written, key=lambda file: len(file.added_lines)).path, message)
    for file in written:
        if (size := len(file.new or b"")) > limits.max_file_kb * 1024 >= len(file.old or b""):
            yield _finding(
                "large-file", file.path, f"The file has {size // 1024} KB; the limit is {limits.max_file_kb}."
            )


def _link(file: FileChange) -> Iterator[Finding]:
    if file.is_submodule:
        yield _finding("submodule", file.path, "The gates cannot see the code in this submodule.", blocking=False)
    elif file.is_symlink and _may_leave_tree(file.path, file.new_text):
        yield _finding("symlink", file.path, f"The link to {file.new_text!r} can lead out of the repository's files.")


def _may_leave_tree(path: str, target: str) -> bool:
    # In `name/..` the name may be another link, so where that leads cannot be told from the text.
    climbs_after_a_name = ".." in dropwhile(lambda part: part in ("..", "."), target.split("/"))
    first = posixpath.normpath(posixpath.join(posixpath.dirname(path), target)).split("/")[0]
    return climbs_after_a_name or first.lower() in ("", "..", ".git")


def _binary(file: FileChange) -> Iterator[Finding]:
    if not file.new or not file.is_binary or file.new == file.old:
        return
    if not (_MEDIA.match(file.new) and _MEDIA_NAME.search(file.path)):
        is_test_data = is_test_support(file.path) and not _PROGRAM.match(file.new)
        yield _finding("binary", file.path, "Nobody can review a binary file.", blocking=not is_test_data)


def _hidden_characters(file: FileChange) -> Iterator[Finding]:
    if file.path != file.old_path and _DIRECTION.search(file.path):
        yield _finding("direction-character", file.path, "The file's name holds an invisible direction character.")
    if file.new_text.isascii():
        return
    is_prose = is_docs(file.path) or bool(_TRANSLATION.search(file.path))
    for number, text in file.added_lines:
        if found := _DIRECTION.search(text):
            message = f"U+{ord(found[0]):04X} makes this line read differently from how it runs. Write it as an escape."
            blocking = not (is_prose and _is_right_to_left(text))
            yield Finding("scope", "direction-character", file.path, number, message, blocking)
        elif found := _INVISIBLE.search(_FLAG_EMOJI.sub("", text)):
            message = f"U+{ord(found[0][0]):04X} is invisible to a reviewer. Remove it, or write it as an escape."
            yield Finding("scope", "invisible-character", file.path, number, message)


def _is_right_to_left(text: str) -> bool:
    return any(character.isalpha() and unicodedata.bidirectional(character) in ("R", "AL") for character in text)


def _finding(rule: str, path: str, message: str, *, blocking: bool = True) -> Finding:
    return Finding("scope", rule, path, None, message, blocking)
