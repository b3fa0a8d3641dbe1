"""Just enough of the shell's grammar to find one program in a line and change its arguments."""

import posixpath
import re
import shlex
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

_WORD = r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\$\((?:[^()]|\([^()]*\))*\)|`[^`]*`|\\[^\n]|[^\s'"`\\;&|()<>])+"""
_TOKEN = re.compile(
    rf"(?P<comment>#[^\n]*)|\\\n|(?P<redirect>(?:\d*|&)[<>]+&?[ \t]*{_WORD})|(?P<operator>[;&|()\n])|(?P<word>{_WORD})"
)
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_KEYWORDS = frozenset({"{", "}", "!", "if", "then", "else", "do"})
_LAUNCHER = re.compile(
    r"python[\d.]*|pypy[\d.]*|uvx?|poetry|pipenv|pdm|hatch|rye|pixi|conda|micromamba|coverage|npx|npm|pnpm|yarn|bunx|node"
    r"|bundle|php|c8|nyc|env|cross-env|dotenv|exec|time|timeout|nice|xvfb-run"
)
_INSTALLS = frozenset({"install", "add", "i"})


@dataclass(frozen=True)
class Call:
    """One simple command of a line."""

    words: tuple[str, ...]
    """As written, quotes and all."""
    start: int
    end: int
    folder: str
    """Where it runs, after any `cd` before it."""

    @property
    def program(self) -> int:
        """The index of the first word that is not a variable's assignment."""
        return next((index for index, word in enumerate(self.words) if not _ASSIGNMENT.match(word)), len(self.words))

    def after(self, name: str) -> int | None:
        """The index after the word whose base name matches, if that is the program or what a launcher starts."""
        names = [posixpath.basename(unquote(word)) for word in self.words]
        for index in range(self.program, len(names)):
            if re.fullmatch(name, names[index]) and self.words[index - 1] != "--with":
                return index + 1
            if names[index] in _INSTALLS or not _LAUNCHER.fullmatch(names[self.program]):
                break
        return None


def calls(line: str, folder: str = ".") -> Iterator[Call]:
    outer: list[str] = []
    words: list[re.Match[str]] = []
    for token in [*_TOKEN.finditer(line), None]:
        if token and token["word"] and (words or token["word"] not in _KEYWORDS):
            words.append(token)
        elif token is None or token["operator"]:
            if len(words) == 2 and words[0][0] == "cd":
                folder = posixpath.normpath(posixpath.join(folder, unquote(words[1][0])))
            elif words:
                yield Call(tuple(word[0] for word in words), words[0].start(), words[-1].end(), folder)
            words = []
            if token and token[0] == "(":
                outer.append(folder)
            elif token and token[0] == ")" and outer:
                folder = outer.pop()


def splice(line: str, edits: Sequence[tuple[Call, str]]) -> str:
    """The line with each call replaced by its text."""
    for call, text in sorted(edits, key=lambda edit: -edit[0].start):
        line = line[: call.start] + text + line[call.end :]
    return line


def unquote(word: str) -> str:
    try:
        return " ".join(shlex.split(word))
    except ValueError:
        return word


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def quoted(*values: str) -> list[str]:
    return [shlex.quote(value) for value in values]


@dataclass(frozen=True)
class Arguments:
    """A runner's arguments as written: options with their values, and what is left."""

    options: tuple[tuple[str, ...], ...]
    operands: tuple[str, ...]

    @classmethod
    def parse(cls, words: Sequence[str], valued: Collection[str], counted: Collection[str] = ()) -> "Arguments":
        """`valued` options take the next word as their value; `counted` ones do so if it is a number."""
        options: list[tuple[str, ...]] = []
        operands: list[str] = []
        rest = deque(words)
        while rest:
            word = rest.popleft()
            if rest and (word in valued or (word in counted and re.fullmatch(r"\d+|auto", rest[0]))):
                options.append((word, rest.popleft()))
            elif word.startswith("-"):
                options.append((word,))
            else:
                operands.append(word)
        return cls(tuple(options), tuple(operands))

    def options_without(self, *names: str) -> list[str]:
        return [word for option in self.options if option[0].partition("=")[0] not in names for word in option]
