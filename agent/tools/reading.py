"""Tools that look at files and history."""

import posixpath
from collections import Counter

from pathspec import GitIgnoreSpec
from pydantic import Field

from agent.tools.cutting import MAX_OUTPUT, cut_line, cut_list, cut_middle
from agent.tools.textfile import load_text_file, relative_path
from agent.tools.tool import Tool, ToolContext, ToolError

MAX_LINES = 300
MAX_PATHS = 150


class ListFiles(Tool):
    """List a folder, or with `glob` the matching files at any depth in it. Files that git ignores are left out."""

    name = "list_files"
    tier = "read"

    path: str = "."
    glob: str | None = None
    """As in .gitignore, such as `test_*.py`."""

    def run(self, context: ToolContext) -> str:
        working_copy = context.working_copy
        folder = relative_path(working_copy, self.path)
        prefix = "" if folder == "." else f"{folder}/"
        files = [path for path in working_copy.repo.list_files(working_copy.tree) if path.startswith(prefix)]
        if folder.startswith("/"):
            raise ToolError("refused", f"{self.path} is outside the repository. {working_copy.how_to_reach_outside}")
        if not files:
            raise ToolError("not_found", f"There is no folder {folder} in the repository.")
        if self.glob:
            names = sorted(_glob(self.glob).match_files(files))
        else:
            sizes = Counter(prefix + "".join(path.removeprefix(prefix).partition("/")[:2]) for path in files)
            names = [f"{name} ({count} files)" if name.endswith("/") else name for name, count in sizes.items()]
        return cut_list(names, MAX_PATHS, "Narrow `path` or `glob`.") or "No file matches."


class ReadFile(Tool):
    """Read a range of lines, at most 300 or 12,000 characters. Each line comes after its number and a tab."""

    name = "read_file"
    tier = "read"

    path: str
    first_line: int = Field(default=1, ge=1)
    last_line: int | None = Field(default=None, ge=1)

    def run(self, context: ToolContext) -> str:
        return show_lines(context, relative_path(context.working_copy, self.path), self.first_line, self.last_line)


class RecentChanges(Tool):
    """The latest commits that touched a file or folder, or with `commit` that commit's diff of it."""

    name = "recent_changes"
    tier = "read"

    path: str
    commit: str | None = Field(default=None, pattern="^[0-9a-f]{7,40}$")

    def run(self, context: ToolContext) -> str:
        working_copy = context.working_copy
        only = ("--", f":(literal){relative_path(working_copy, self.path)}")
        log = working_copy.repo.git("log", "-15", "--format=%H %as %s", working_copy.services.start, *only).decode(
            errors="replace"
        )
        if self.commit is None:
            return "\n".join(cut_line(line[:10] + line[40:]) for line in log.splitlines()) or "No commit touched it."
        # Only commits from the listing: any other id could be a later commit, or another branch's.
        commit = next((line[:40] for line in log.splitlines() if line.startswith(self.commit)), None)
        if commit is None:
            raise ToolError("not_found", f"{self.commit} is not among the latest commits of that path.")
        return cut_middle(working_copy.repo.git("show", "--format=%B", commit, *only).decode(errors="replace"))


def show_lines(context: ToolContext, path: str, first: int = 1, last: int | None = None) -> str:
    lines = load_text_file(context.working_copy, path).lines
    if not lines:
        return f"{path} is empty."
    last = min(last or len(lines), len(lines))
    if first > last:
        raise ToolError("bad_range", f"{path} has {len(lines)} lines, and first_line may not be after last_line.")
    window: dict[int, str] = {}
    size = 0
    for number in range(first, min(last, first + MAX_LINES - 1) + 1):
        window[number] = cut_line(lines[number - 1])
        size += len(window[number]) + 6
        if size > MAX_OUTPUT:
            break
    end = max(window)
    heading = f"{path}, lines {first}-{end} of {len(lines)}"
    rest = f"\n[{last - end:,} more lines dropped to keep this short. Go on from line {end + 1}.]" if end < last else ""
    if not context.shown.first_sight_of_lines(path, window):
        return f"{heading}: unchanged since they were shown above.{rest}"
    body = "\n".join(f"{number}\t{text}" for number, text in window.items())
    guides = context.working_copy.services.guides.for_path(posixpath.normpath(path), context.shown)
    return f"{heading}:\n{body}{rest}\n\n{guides}".rstrip("\n")


def _glob(pattern: str) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines([pattern])
    except ValueError as error:
        raise ToolError("bad_glob", str(error)) from error
