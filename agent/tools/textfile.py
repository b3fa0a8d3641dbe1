"""A source file as text that can be written back byte for byte."""

import posixpath
from dataclasses import dataclass

from agent.errors import BadInput
from agent.tools.tool import ToolError
from agent.tools.working_copy import WorkingCopy
from gates.text import encoding_of

MAX_FILE_BYTES = 5_000_000


@dataclass(frozen=True)
class TextFile:
    # With its own line ends.
    text: str
    encoding: str = "utf-8"
    mark: bytes = b""

    @classmethod
    def decode(cls, data: bytes) -> "TextFile | None":
        """The file's text, or None if it is not text."""
        encoding = encoding_of(data)
        # Python would write the byte order of this machine, so the file's own mark is kept apart.
        mark = data[: len("".encode(encoding))]
        if mark:
            encoding = "utf-8" if encoding == "utf-8-sig" else f"{encoding}-{'le' if mark[0] == 0xFF else 'be'}"
        try:
            text = data[len(mark) :].decode(encoding, "surrogateescape" if encoding == "utf-8" else "strict")
        except UnicodeDecodeError:
            return None
        return None if "\0" in text else cls(text, encoding, mark)

    def encode(self) -> bytes:
        try:
            return self.mark + self.text.encode(self.encoding, "surrogateescape")
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            raise ToolError("encoding", f"The file is {self.encoding}, which has no {character!a}.") from error

    @property
    def lines(self) -> list[str]:
        # Not `splitlines`: it also splits at form feeds, and so would disagree with every other tool's line numbers.
        return [line.removesuffix("\r") for line in self.text.removesuffix("\n").split("\n")] if self.text else []


def relative_path(working_copy: WorkingCopy, path: str) -> str:
    """Make a path relative to the repository. The model sees absolute paths in tracebacks, and may use them."""
    return posixpath.normpath(f"{posixpath.normpath(path)}/".removeprefix(f"{working_copy.copy.path}/"))


def load_text_file(working_copy: WorkingCopy, path: str) -> TextFile:
    files = working_copy.files_at(path)
    if not files.exists(path):
        name = posixpath.basename(path)
        namesakes = [
            each for each in working_copy.repo.list_files(working_copy.tree) if posixpath.basename(each) == name
        ]
        hint = f"Files of that name: {', '.join(namesakes[:5])}" if namesakes else "Use list_files to find it."
        raise ToolError("not_found", f"There is no file {path}. {hint}")
    try:
        with files.open(path) as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
    except (OSError, BadInput) as error:
        raise ToolError("unreadable", str(error)) from error
    if len(data) > MAX_FILE_BYTES:
        raise ToolError("too_large", f"{path} is over {MAX_FILE_BYTES // 1_000_000} MB. Use search.")
    if (file := TextFile.decode(data)) is None:
        raise ToolError("binary", f"{path} is not text ({len(data):,} bytes).")
    return file
