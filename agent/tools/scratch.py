"""Tells the files that a coder made only for its own use from those that belong to its change."""

import posixpath
import re
from collections.abc import Collection

from agent.workspace.repository import Repository
from gates.commands.shell import calls
from gates.grammars import language_of
from gates.paths import is_docs, is_test_file

_NAME = re.compile(
    r"(?i)(?:[._]*(?:test[_-])?(?:repro|reproduce|reproduction|reproducer|scratch|tmp)(?:[\d_.-].*)?"
    r"|.*\.(?:bak|orig|rej|tmp|swp)|.*~|nohup\.out|\.coverage(?:\..*)?)"
)
# These are ordinary names further down.
_NAME_IN_ROOT = re.compile(r"(?i)(?:debug|temp)(?:[\d_.-].*)?|.*\.(?:log|out|patch|diff)")
_OUTPUT = re.compile(
    r"(?!requirements|constraints|CMakeLists|LICEN[CS]E|pom\.)[^/]*\.(?:txt|xml|csv|db|sqlite3?|prof|pkl)"
)
_INTERPRETER = re.compile(r"python[\d.]*|node|bash|sh|ruby|php|perl|tsx|ts-node|deno|bun|go|npx|uv|run|-.*")


def scripts_run_by(line: str, root: str) -> list[str]:
    """List the files that a shell line runs as scripts, from the repository's root."""
    found = []
    for command in calls(line):
        word = next((word for word in command.argv if not _INTERPRETER.fullmatch(posixpath.basename(word))), "")
        if "/" in word or "." in word:
            found.append(posixpath.normpath(posixpath.join(command.folder, word)).removeprefix(f"{root}/"))
    return found


def is_output(path: str) -> bool:
    """Tell whether a file that a command left looks like its output, and not like something that it was to write."""
    return bool(_OUTPUT.fullmatch(path)) and not is_docs(path)


def find_scratch(
    repo: Repository, start: str, tree: str, suspects: Collection[str], wanted: Collection[str], task_text: str
) -> list[str]:
    """List the new files that look like scratch files, unless they are `wanted` or the rest of the change names them.

    `suspects` were run as scripts, or left by a command.
    """
    changes = repo.changes(start, tree)
    test_folders = {posixpath.dirname(path) for path in repo.list_files(start) if is_test_file(path)}
    added = [change.path for change in changes if change.status == "added" and change.path not in wanted]
    found = [path for path in added if looks_like_scratch(path, suspects, test_folders)]
    if not found:
        return []
    rest = repo.patch(start, repo.graft(tree, start, found)).decode(errors="replace")
    new_lines = "\n".join(line for line in rest.splitlines() if line.startswith("+") and not line.startswith("+++ "))
    # An issue often holds a script to reproduce with, so its word does not save a file that has such a name.
    return [
        path for path in found if not _is_named(path, new_lines) and (_has_scratch_name(path) or path not in task_text)
    ]


def looks_like_scratch(path: str, suspects: Collection[str], test_folders: Collection[str]) -> bool:
    if is_test_file(path):
        # One in the root, when all the others are elsewhere, would never be run again. Go keeps them by the source.
        return bool(test_folders) and "/" not in path and "" not in test_folders and not path.endswith("_test.go")
    return path in suspects or _has_scratch_name(path)


def _has_scratch_name(path: str) -> bool:
    return bool(_NAME.fullmatch(posixpath.basename(path)) or ("/" not in path and _NAME_IN_ROOT.fullmatch(path)))


def _is_named(path: str, text: str) -> bool:
    """Tell whether the text has the file's name, or imports it by its stem."""
    name = posixpath.basename(path)
    stem = posixpath.splitext(name)[0]
    imported = rf"\b(import|from|require|require_relative|mod|use)\b.*(?<![\w-]){re.escape(stem)}(?![\w-])"
    return name in text or (language_of(path) is not None and re.search(imported, text) is not None)
