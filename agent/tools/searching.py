"""Text search with ripgrep."""

import re
import shutil
import subprocess
import sysconfig
from collections import Counter
from pathlib import Path

from pydantic import Field

from agent.errors import DarnerError
from agent.text import listed
from agent.tools.cutting import MAX_LINE, cut_line, cut_list
from agent.tools.textfile import relative_path
from agent.tools.tool import Tool, ToolContext, ToolError

MAX_MATCHES = 80
MAX_FILES_NAMED = 15
SECONDS = 20
# A line of context has hyphens where a match has colons.
_MATCH = re.compile(r"((?:(?!-\d+-)[^:])+):\d+:")

# This runs outside the sandbox, on files that the sandbox wrote. It follows no link, reads nothing above the copy,
# and quotes no ignore file in a message.
_CONFINED = ("--no-config", "--no-follow", "--no-ignore-parent", "--no-ignore-global", "--no-ignore-exclude")
# A `.gitignore` may be a link to something endless.
_BOUNDED = ("/bin/sh", "-c", 'ulimit -d 1000000 2>&-; exec "$@"', "sh")
_QUIET = ("--no-messages", "--no-ignore-messages")
_FORM = ("--line-number", "--with-filename", "--no-heading", "--color=never", "--max-columns-preview")
_FILES = ("--hidden", "--no-require-git", "--no-ignore-dot", "--max-filesize=5M", "--sort=path")


class Search(Tool):
    """Search the contents of files with ripgrep. Files that git ignores are left out."""

    name = "search"
    tier = "read"

    pattern: str = Field(min_length=1, max_length=1000)
    """A regular expression in Rust's syntax. Start it with (?i) to ignore case."""
    path: str = "."
    """A folder or file."""
    glob: str | None = None
    """Only files whose name matches, such as `*.py`."""
    context_lines: int = Field(default=0, ge=0)

    def run(self, context: ToolContext) -> str:
        working_copy = context.working_copy
        path = relative_path(working_copy, self.path)
        root = working_copy.copy.root.resolve()
        if not _is_plainly_inside(root, path):
            raise ToolError(
                "refused", f"{self.path} is outside the repository, or a link. {working_copy.how_to_reach_outside}"
            )
        if not (root / path).is_dir() and not (root / path).is_file():
            raise ToolError("not_found", f"There is no folder or file {path}.")
        around = min(self.context_lines, MAX_MATCHES - 1)  # More would push the match itself out of the answer.
        options = [f"--regexp={self.pattern}", f"--context={around}", f"--max-columns={MAX_LINE}"]
        options += ["--multiline"] if "\\n" in self.pattern or "\n" in self.pattern else []
        options += [f"--glob={self.glob}"] if self.glob else []
        lines = [line.removeprefix("./") for line in _ripgrep(root, [*options, "--glob=!.git", "--", path])]
        limit = MAX_MATCHES * (2 if self.context_lines else 1)
        shown = cut_list(lines, limit, "Narrow `pattern`, `path` or `glob`.")
        return shown + _dropped_files(lines, shown) or "No match."


def _dropped_files(lines: list[str], shown: str) -> str:
    """Name the files whose matches were dropped, so that the next search can go straight to one."""
    kept = shown.split("\n")
    dropped = [] if kept[-1:] == [cut_line(line) for line in lines[-1:]] else lines[len(kept) - 1 :]
    counts = Counter(match[1] for line in dropped if (match := _MATCH.match(line)))
    files = [f"{path} ({count})" for path, count in counts.most_common()]
    return f"\nThe dropped matches are in: {listed(files, MAX_FILES_NAMED)}" if files else ""


def _is_plainly_inside(root: Path, path: str) -> bool:
    """Tell whether a path is inside the root with no link on the way: ripgrep follows a link that it is given."""
    return "\0" not in path and (root / path).is_relative_to(root) and (root / path).resolve() == root / path


def _ripgrep(root: Path, arguments: list[str]) -> list[str]:
    program = shutil.which("rg", path=sysconfig.get_path("scripts")) or shutil.which("rg")
    if program is None:
        raise DarnerError("ripgrep is missing from Darner's environment. Install Darner again.")
    command = [*_BOUNDED, program, *_CONFINED, *_QUIET, *_FORM, *_FILES, "--max-count=500", *arguments]
    try:
        done = subprocess.run(command, cwd=root, env={}, stdin=subprocess.DEVNULL, capture_output=True, timeout=SECONDS)
    except subprocess.TimeoutExpired as error:
        raise ToolError("timeout", f"The search took over {SECONDS} seconds. Narrow it.") from error
    except ValueError as error:
        raise ToolError("bad_pattern", str(error)) from error
    complaint = done.stderr.decode(errors="replace").strip()
    if done.returncode > 1 and not done.stdout and complaint:
        raise ToolError("bad_pattern", complaint[:500])
    return re.findall(r"[^\n]+", done.stdout.decode(errors="replace").replace("\r\n", "\n"))
