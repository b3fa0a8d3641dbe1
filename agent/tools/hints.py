"""Says what to do instead, when a shell line relies on something that the sandbox lacks."""

import re
from collections.abc import Collection, Iterator
from itertools import takewhile

from gates.commands.shell import Call, calls

_INSTALLS = re.compile(
    r"(python[\d.]* -m |uv )?pip[\d.]* install|(npm|pnpm|yarn|bun) (install|add|ci|i)\b|uv (add|sync|venv)"
    r"|(apt|apt-get|conda|gem|bundle|cargo|poetry) (-\S+ )*(install|update|add)|apt-cache|add-apt-repository|go get"
)
_NETWORK = re.compile(r"(curl|wget|gh)\b(?!.*(localhost|127\.0\.0\.1))|git (clone|fetch|pull|push)")
_SHELL_STATE = ("export", "source", ".", "alias", "unset")
_LOOKS = ("pwd", "ls", "echo", "which")
_MISSING_FOLDER = re.compile(r"\bcd: .*(No such file or directory|can't cd)")


def hints_for(line: str, output: str, *, root: str, permissions: Collection[str]) -> list[str]:
    # A `cd` shows only as the folder of what follows it.
    return list(dict.fromkeys(_hints(list(calls(f"{line}\npwd")), output, root, permissions)))


def cleans_ignored_files(line: str) -> bool:
    """Tell whether the line has a `git clean` that deletes ignored files, and with them what was installed or built."""
    cleans = (each.argv for each in calls(line) if each.argv[:2] == ("git", "clean"))
    flags = ("".join(word for word in argv if re.fullmatch(r"-[a-zA-Z]+", word)) for argv in cleans)
    return any("x" in each.lower() and "n" not in each for each in flags)


def _hints(commands: list[Call], output: str, root: str, permissions: Collection[str]) -> Iterator[str]:
    for command in commands:
        words = " ".join(command.argv).removeprefix("sudo ")
        if _INSTALLS.match(words):
            instead = "For a new one, use add_package." if "network" in permissions else "Work with those."
            yield f"Nothing can be installed from the shell. The project and its dependencies already are. {instead}"
        elif _NETWORK.match(words):
            yield f"There is no network. The repository is checked out at {root}, and Darner publishes the change."
        elif command.argv[:1] == ("sudo",):
            yield "There is no sudo. The repository and /tmp are yours to write."
        if command.operator == "&" and not any(later.argv[:1] in (("wait",), ("kill",)) for later in commands):
            yield "A background process ends with the call that started it. Start it and use it in one line."
    if _MISSING_FOLDER.search(output):
        yield f"Each call starts in the repository's root, which is {root}."
    elif _sets_up_the_shell(commands):
        yield f"Files last from call to call, but the folder and variables do not: each call starts afresh in {root}."


def _sets_up_the_shell(commands: list[Call]) -> bool:
    """Tell whether the line ends by changing the folder or the variables, and does no more than look at the result."""
    last = list(takewhile(lambda each: not each.argv or each.argv[0] in (*_SHELL_STATE, *_LOOKS), reversed(commands)))
    folder = commands[-len(last) - 1].folder if len(last) < len(commands) else "."
    return any(each.folder != folder or (each.argv and each.argv[0] in _SHELL_STATE) for each in last)
