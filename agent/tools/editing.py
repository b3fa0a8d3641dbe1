"""Tools that change files."""

import ast
from contextlib import suppress
from dataclasses import replace

from pydantic import Field

from agent.index.facts import Symbol
from agent.tools.cutting import cut_list
from agent.tools.replacing import replace_once
from agent.tools.syntax import new_syntax_error
from agent.tools.textfile import TextFile, load_text_file, relative_path
from agent.tools.tool import Arguments, Tool, ToolContext, ToolError
from gates.grammars import language_of


class Replacement(Arguments):
    path: str
    old: str = Field(min_length=1)
    """Text that occurs exactly once in the file, without line numbers."""
    new: str


class Edit(Tool):
    """Replace text in existing files. Either every replacement is made, in order, or none is.
    An edit that breaks a file's syntax is refused."""

    name = "edit"
    tier = "write"

    edits: list[Replacement] = Field(min_length=1)
    root_cause: str | None = None
    """If your last attempt failed its tests: why it did. This is kept with the record of that attempt."""
    allow_syntax_errors: bool = False
    """Only for a file that is meant to be broken, or that the checker misjudges."""

    def run(self, context: ToolContext) -> str:
        working_copy = context.working_copy
        paths = [relative_path(working_copy, each.path) for each in self.edits]
        before = {path: load_text_file(working_copy, path) for path in paths}
        after = dict(before)
        for number, (path, each) in enumerate(zip(paths, self.edits, strict=True), 1):
            try:
                after[path] = replace(after[path], text=replace_once(after[path].text, each.old, each.new))
            except ToolError as error:
                raise ToolError(error.code, f"Nothing was changed. Edit {number}, {path}: {error.message}") from error
        if after == before:
            raise ToolError("no_change", "`new` is the same as `old`.")
        for path in () if self.allow_syntax_errors else after:
            _refuse_broken(path, before[path].text, after[path].text)

        outlines = {path: working_copy.index.outline(path) for path in after}
        _write_all(context, before, after)
        changed = working_copy.sync()
        notes = [_note(context, path, changed) for path in after if after[path] != before[path]]
        notes += [_callers(context, old, working_copy.index.outline(path)) for path, old in outlines.items()]
        return "\n".join([f"Edited {', '.join(after)}.", *filter(None, notes)])


class CreateFile(Tool):
    """Create a file, with its folders. To change an existing file, use edit. A scratch file belongs in /tmp."""

    name = "create_file"
    tier = "write"

    path: str
    content: str
    allow_syntax_errors: bool = False

    def run(self, context: ToolContext) -> str:
        working_copy = context.working_copy
        path = _new_path(context, self.path)
        files = working_copy.files_at(path)
        if not path.startswith("/") and files.exists(path) and load_text_file(working_copy, path).text.strip():
            raise ToolError("exists", f"{path} exists. Edit it, or delete it first.")
        if not self.allow_syntax_errors:
            _refuse_broken(path, None, self.content)
        files.write(path, TextFile(self.content).encode())
        return f"Created {path}.\n{_note(context, path, working_copy.sync())}".strip()


class MoveFile(Tool):
    """Move or rename a file."""

    name = "move_file"
    tier = "write"

    path: str
    to: str

    def run(self, context: ToolContext) -> str:
        working_copy = context.working_copy
        source, target = _existing(context, self.path), _new_path(context, self.to)
        if working_copy.copy.files.exists(target):
            raise ToolError("exists", f"{target} exists. Delete it first.")
        working_copy.copy.files.move(source, target)
        return f"Moved {source} to {target}.\n{_note(context, target, working_copy.sync())}".strip()


class DeleteFile(Tool):
    """Delete a file."""

    name = "delete_file"
    tier = "write"

    path: str

    def run(self, context: ToolContext) -> str:
        path = _existing(context, self.path)
        context.working_copy.files_at(path).delete(path)
        context.working_copy.sync()
        return f"Deleted {path}."


def _existing(context: ToolContext, given: str) -> str:
    path = relative_path(context.working_copy, given)
    if not context.working_copy.files_at(path).exists(path):
        raise ToolError("not_found", f"There is no file {path}.")
    return path


def _new_path(context: ToolContext, given: str) -> str:
    path = relative_path(context.working_copy, given)
    if path != path.strip():
        raise ToolError("invalid_arguments", f"{path!r} starts or ends with white space.")
    return path


def _refuse_broken(path: str, before: str | None, after: str) -> None:
    if error := new_syntax_error(path, before, after):
        raise ToolError("syntax", f"Nothing was changed: {path} would have a syntax error ({error}).")


def _write_all(context: ToolContext, before: dict[str, TextFile], after: dict[str, TextFile]) -> None:
    files_at = context.working_copy.files_at
    encoded = {path: file.encode() for path, file in after.items()}
    written = []
    try:
        for path, data in encoded.items():
            files_at(path).write(path, data)
            written.append(path)
    except Exception:
        for path in written:
            files_at(path).write(path, before[path].encode())
        raise


def _note(context: ToolContext, path: str, changed: list[str]) -> str:
    if path.startswith("/"):
        return ""
    if path not in changed and context.working_copy.repo.read(context.working_copy.tree, path) is None:
        return f"git ignores {path}, so it is not part of your change, and the proof will run without it."
    return context.working_copy.services.guides.for_path(path, context.shown)


def _callers(context: ToolContext, before: list[Symbol], after: list[Symbol]) -> str:
    kept = set(map(_as_called, after))
    notes = []
    for symbol in before:
        if _as_called(symbol) not in kept and (calls := context.working_copy.index.callers(symbol)):
            places = cut_list([f"{call.path}:{call.line}: {call.text}" for call in calls], 15, "Use find_references.")
            what = f"The signature of `{symbol.qualified_name}` changed, or it is gone."
            notes.append(f"{what} Possible callers, found by name:\n{places}")
    # Overloads share a name, and would each say the same.
    return "\n".join(dict.fromkeys(notes))


def _as_called(symbol: Symbol) -> tuple[str, str]:
    """Give what a call depends on. In Python that leaves out the annotations."""
    if language_of(symbol.path) == "python" and symbol.kind in ("function", "method"):
        with suppress(SyntaxError, ValueError):
            match ast.parse(f"{symbol.signature}: ...").body:
                case [ast.FunctionDef(args=arguments) | ast.AsyncFunctionDef(args=arguments) as function]:
                    for each in ast.walk(arguments):
                        if isinstance(each, ast.arg):
                            each.annotation = None
                    return symbol.qualified_name, f"{type(function).__name__}({ast.unparse(arguments)})"
    return symbol.qualified_name, symbol.signature
