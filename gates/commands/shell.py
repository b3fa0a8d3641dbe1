"""Parses a shell line into its simple commands, so that one can be found and its arguments changed."""

import posixpath
import re
import shlex
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from tree_sitter import Node

from gates.commands.launchers import ASSIGNMENT, program_name, program_starts
from gates.grammars import parse

SHELLS = frozenset({"sh", "bash", "dash", "zsh", "ash"})

# The grammar trips over these. Each is parsed as a word of the same length, so an offset in bytes is one in the line.
_MASKED = re.compile(
    r"\$\{\{.*?\}\}"  # a workflow's expression
    r"|(?<![^\s;&|(])\{[\w:.,/-]+\}"  # a placeholder, such as {tests}
    r"|(?<=[/.*])[!@+*?]\([\w|.*-]+\)"  # an extended glob
    r"|(?<==~ \^)\([^\s()`$]+\)"  # the group that opens a regular expression
    r"|(?<!\S)\$(?!\S)"
    r"|[^\x01-\x7f]"
)
# After these the grammar reads a regular expression, even in a plain command. `!=` is at home there and in a test.
_COMPARISON = re.compile(r"(?<!\S)(?:==|=~)(?![^\s;])")
_COMMANDS = frozenset({"command", "declaration_command", "unset_command", "variable_assignments", "test_command"})
_SUBSTITUTIONS = frozenset({"command_substitution", "process_substitution"})
_REDIRECTS = frozenset({"file_redirect", "heredoc_redirect", "herestring_redirect"})
_BRANCHES = frozenset({"if_statement", "case_statement", "while_statement", "for_statement", "function_definition"})
# What these end with gives them their exit code.
_GROUPS = frozenset({"list", "pipeline", "redirected_statement", "negated_command", "subshell", "compound_statement"})
_OPERATORS = frozenset({"&&", "||", ";", "|", "|&", "&"})
_MAX_NESTING = 8


@dataclass(frozen=True)
class Call:
    """One simple command of a line."""

    words: tuple[str, ...]
    """As written, quotes and all."""
    start: int
    end: int
    folder: str
    """Where it runs, after any `cd` before it."""
    operator: str = ""
    """What joins it to the next command, such as `&&` or `|`. Empty at the end of a line."""
    is_nested: bool = False
    """It is inside `$(…)` or the text of `bash -c`."""
    is_conditional: bool = False
    """It is inside a branch, a loop or a function, or comes after `||`."""
    subshells: tuple[int, ...] = ()
    """Where the subshells around it start, outermost first."""
    piped_from: int | None = None
    """Where the pipeline that feeds it starts."""

    @property
    def program(self) -> int:
        """The index of the first word that is not a variable's assignment."""
        return next((index for index, word in enumerate(self.words) if not ASSIGNMENT.match(word)), len(self.words))

    @cached_property
    def values(self) -> tuple[str, ...]:
        """The words without their quotes."""
        return tuple(map(unquote, self.words))

    @property
    def argv(self) -> tuple[str, ...]:
        """The program and its arguments, without their quotes."""
        return self.values[self.program :]

    @cached_property
    def starts(self) -> tuple[int, ...]:
        """The index of the program and, if that is a launcher such as `uv run`, of each that it starts in turn."""
        return tuple(program_starts(self.values, self.program))

    def after(self, name: str) -> int | None:
        """The index after the word whose base name matches, if that is the program or what a launcher starts."""
        for index in self.starts:
            word = self.values[index]
            if re.fullmatch(name, posixpath.basename(word)) or re.fullmatch(name, program_name(word)):
                return index + 1
        return None

    def inline_script(self) -> int | None:
        """The index of the word that a shell is told to run, as in `bash -c 'make test'`."""
        start = self.after("|".join(SHELLS))
        for index in range(start or len(self.words), len(self.words) - 1):
            if re.fullmatch(r"-[a-z]*c[a-z]*", self.words[index]):
                return index + 1
            if not re.fullmatch(r"[-+].*|pipefail|errexit", self.words[index]):
                break
        return None


def calls(line: str, folder: str = ".", *, nested: bool = False) -> Iterator[Call]:
    """The line's commands in order, but for `cd`. With `nested`, also those in `$(…)` and `bash -c`."""
    return _calls(line, folder, _MAX_NESTING if nested else 0)


def _calls(line: str, folder: str, nesting: int) -> Iterator[Call]:
    folders: dict[tuple[int, ...], list[str]] = {(): [folder]}
    for call in _commands(line):
        scopes = (call.subshells[:depth] for depth in range(len(call.subshells), -1, -1))
        stack = next(folders[scope] for scope in scopes if scope in folders)
        if call.argv[:1] in (("cd",), ("pushd",), ("popd",)):
            folders[call.subshells] = _changed_folder(stack, call.argv)
        elif nesting or not call.is_nested:
            yield replace(call, folder=stack[-1])
            if nesting and (index := call.inline_script()):
                yield from _inline_calls(line, replace(call, folder=stack[-1]), call.words[index], nesting)


def _changed_folder(stack: list[str], argv: Sequence[str]) -> list[str]:
    """The folders visited so far, the present one last."""
    target = next((word for word in argv[1:] if word not in ("--", "-P", "-L")), "~")
    if argv[0] == "popd" or target == "-":
        return stack[:-1] or stack
    return [*stack[-_MAX_NESTING:], posixpath.normpath(posixpath.join(stack[-1], target))]


def _inline_calls(line: str, outer: Call, word: str, nesting: int) -> Iterator[Call]:
    script = word[1:-1] if word[0] in "'\"" else word
    shift = line.index(script, line.index(word, outer.start))
    for call in _calls(script, outer.folder, nesting - 1):
        subshells = (*outer.subshells, shift)
        yield replace(
            call, start=call.start + shift, end=call.end + shift, is_nested=True, subshells=subshells, piped_from=None
        )


def _commands(line: str) -> Iterator[Call]:
    """Walks the tree with a stack, since a long `&&` chain is as deep as it is long."""
    masked = _COMPARISON.sub("!=", _MASKED.sub(lambda found: "_" * len(found[0]), line))
    # Each node comes with what its place says of the commands in it, and with the words that follow its redirections.
    pending: list[tuple[Node, Call, list[Node]]] = [(parse("bash", masked.encode()).root_node, Call((), 0, 0, "."), [])]
    while pending:
        node, place, late = pending.pop()
        if words := _words(node):
            words += late
            spans = [(word.start_byte, word.end_byte) for word in words if word.end_byte > word.start_byte]
            texts = [line[start:end] for start, end in spans]
            if texts:
                written = tuple(texts[0].split() if node.type == "test_command" else texts)
                yield replace(place, words=written, start=spans[0][0], end=spans[-1][1])
        pending += reversed(list(_children(node, place, late)))


def _words(node: Node) -> list[Node]:
    """Empty if the node is not a simple command."""
    if node.type == "test_command":
        return [node]
    if node.type == "variable_assignment":
        return [node] if node.parent is None or node.parent.type not in _COMMANDS else []
    if node.type not in _COMMANDS:
        return []
    return [child for child in node.children if child.type not in {*_REDIRECTS, "subshell", "comment", "ERROR"}]


def _children(node: Node, place: Call, late: list[Node]) -> Iterator[tuple[Node, Call, list[Node]]]:
    if node.type == "subshell" or node.type in _SUBSTITUTIONS:
        is_nested = place.is_nested or node.type != "subshell"
        place = replace(place, subshells=(*place.subshells, node.start_byte), is_nested=is_nested)
    elif node.type in _BRANCHES:
        place = replace(place, is_conditional=True)
    if node.type == "redirected_statement":
        # The grammar takes the `-x` of `pytest > log -x` for a second file.
        late = [*(word for each in node.children for word in each.children_by_field_name("destination")[1:]), *late]
    children = [child for child in node.children if child.type != "comment"]
    statements = [child for child in children if child.is_named and child.type not in _REDIRECTS]
    for index, child in enumerate(children):
        if not child.is_named or not child.child_count:
            continue
        before = children[index - 1].type if index else ""
        after = children[index + 1].type if index + 1 < len(children) else ""
        is_last = node.type in _GROUPS and child in statements[-1:]
        inner = replace(
            place,
            operator=place.operator if is_last else after if after in _OPERATORS else "",
            is_conditional=place.is_conditional or before == "||",
            piped_from=node.start_byte if before in ("|", "|&") else place.piped_from if is_last else None,
        )
        yield child, inner, late if is_last else []


def splice(line: str, edits: Sequence[tuple[Call, str]]) -> str:
    """The line with each call replaced by its text."""
    for call, text in sorted(edits, key=lambda edit: -edit[0].start):
        line = line[: call.start] + text + line[call.end :]
    return line


def unquote(word: str) -> str:
    if not re.search(r"""['"\\]""", word):
        return word
    try:
        return " ".join(shlex.split(word))
    except ValueError:
        return word


def split_words(text: str) -> list[str]:
    """Words as a shell splits them, or at spaces if a quote is left open."""
    try:
        return shlex.split(text)
    except ValueError:
        return text.split()


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def quoted(*values: str) -> list[str]:
    return [shlex.quote(value) for value in values]


@dataclass(frozen=True)
class ShellArguments:
    """A program's arguments as written: options with their values, and what is left."""

    options: tuple[tuple[str, ...], ...]
    operands: tuple[str, ...]

    @classmethod
    def parse(cls, words: Sequence[str], valued: Collection[str], counted: Collection[str] = ()) -> "ShellArguments":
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

    def has(self, *names: str) -> bool:
        return any(option[0].partition("=")[0] in names for option in self.options)

    def values_of(self, *names: str) -> list[str]:
        """The values given to any of these options, without their quotes."""
        given = (option for option in self.options if option[0].partition("=")[0] in names)
        return [unquote(option[1] if len(option) > 1 else option[0].partition("=")[2]) for option in given]
