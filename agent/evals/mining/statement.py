"""The words that the agent gets for a commit."""

import re
from collections.abc import Iterable, Sequence

from gates.change import FileChange

_MOST_CHARACTERS = 20_000
_NO_MESSAGE = "Something is wrong, and the commit that mended it has no message. Find it and mend it."
_BOOKKEEPING = re.compile(
    r"^(?:Merge (?:pull request|branch|remote-tracking branch|tag|commit) .*|See merge request .*"
    r"|[A-Z][\w-]*-[bB]y: .*|Change-Id: .*|git-svn-id: .*|\(cherry picked from commit .*|# ?(?:Conflicts:|\t.*))$\n?",
    re.MULTILINE,
)
_DEFINITION = re.compile(
    r"\b(?:def|class|func(?: \([^)]*\))?|fn|function|struct|enum|interface|trait|type|const)\s+([A-Za-z_]\w*)"
    r"|^([A-Z][A-Z0-9_]+)\s*[:=]|\bpublic\b[^=(]*\s(\w+)\("
)


def statement(messages: Iterable[str], names: Sequence[str] = ()) -> str:
    cleaned = (_BOOKKEEPING.sub("", message.replace("\r\n", "\n")).strip() for message in messages)
    text = "\n\n".join(dict.fromkeys(filter(None, cleaned)))[:_MOST_CHARACTERS] or _NO_MESSAGE
    if not names:
        return text
    return f"{text}\n\nThe change is expected to define {', '.join(f'`{name}`' for name in names)}."


def new_names(source: Sequence[FileChange], test_patch: bytes) -> list[str]:
    """List the names that the fix defines and the hidden tests use, since nobody could guess them."""
    added = (line for line in test_patch.decode(errors="replace").split("\n") if line.startswith("+"))
    used = {word for line in added for word in re.findall(r"\w+", line)}
    known = {word for file in source for word in re.findall(r"\w+", file.old_text)}
    found = (match for file in source for _, line in file.added_lines for match in _DEFINITION.finditer(line[:500]))
    return sorted({"".join(match.groups("")) for match in found} & used - known)
