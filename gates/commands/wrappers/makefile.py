"""Reads a makefile's rules and variables, without running any of it."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import takewhile

from gates.commands.wrappers.base import MAX_TEXT, NotFollowable, Sources, join

UNSURE = "\0"
"""Marks a text of which some part is known only when make runs."""

_ASSIGNMENT = re.compile(
    r"((?:(?:export|override|private)\s+)*)([^\s:=#]+?)\s*(=|:{1,3}=|\?=|\+=|!=)\s*(.*)", re.DOTALL
)
_CONDITION = re.compile(r"(else\s+)?(ifn?(?:eq|def))\b\s*(.*)|else|endif")
_DEFAULTS = {"MAKE": "make", "CC": "cc", "CXX": "g++", "AR": "ar", "RM": "rm -f", "CURDIR": "$$PWD", "CI": "true"}
_INHERITED = re.compile(r"HOME|PATH|PWD|USER|TMPDIR|GOPATH|VIRTUAL_ENV|(?:GITHUB|RUNNER)_\w+")
_MAX_DEPTH = 40
_MAX_STEPS = 200_000
_MAX_FILES = 30

_FUNCTIONS: dict[str, tuple[int, Callable[..., str]]] = {
    "strip": (1, lambda text: " ".join(text.split())),
    "sort": (1, lambda text: " ".join(sorted(set(text.split())))),
    "firstword": (1, lambda text: "".join(text.split()[:1])),
    "lastword": (1, lambda text: "".join(text.split()[-1:])),
    "notdir": (1, lambda text: " ".join(map(posixpath.basename, text.split()))),
    "subst": (3, lambda old, new, text: text.replace(old, new[:1000], 1000)),
    "patsubst": (3, lambda old, new, text: " ".join(_replaced(old, new[:1000], word) for word in text.split())),
    "findstring": (2, lambda part, text: part if part in text else ""),
    "addprefix": (2, lambda prefix, text: " ".join(prefix[:1000] + word for word in text.split())),
    "addsuffix": (2, lambda suffix, text: " ".join(word + suffix[:1000] for word in text.split())),
    "filter": (2, lambda patterns, text: " ".join(word for word in text.split() if _fits(word, patterns))),
    "filter-out": (2, lambda patterns, text: " ".join(word for word in text.split() if not _fits(word, patterns))),
    "if": (3, lambda condition, yes, no: yes if condition.strip(f" {UNSURE}") else no),
    "or": (3, lambda *texts: next((text for text in texts if text.strip()), "")),
    "info": (1, lambda _: ""),
    "warning": (1, lambda _: ""),
}


@dataclass
class MakeRule:
    prerequisites: list[str] = field(default_factory=list)
    recipe: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    """Those set for this target and what it needs."""


class Makefile:
    """`overrides` are the variables of make's command line, and `environment` those that it inherits."""

    def __init__(
        self, sources: Sources, path: str, folder: str, overrides: Mapping[str, str], environment: Mapping[str, str]
    ) -> None:
        self.rules: dict[str, MakeRule] = {}
        self.exported: list[str] = [*overrides]
        self.is_complete = True
        """Every file that it includes was read."""
        self._sources, self._folder, self._overrides = sources, folder, overrides
        self._variables = _DEFAULTS | {name: value.replace("$", "$$") for name, value in environment.items()}
        self._variables |= overrides
        self._steps = self._files = 0
        self._read(path)

    @property
    def default_goal(self) -> str:
        ordinary = (name for name in self.rules if not name.startswith(".") and "%" not in name)
        return self.value(".DEFAULT_GOAL") or next(ordinary, "")

    def value(self, name: str, local: Mapping[str, str] | None = None) -> str:
        return self.expand(f"$({name})", local).strip()

    def expand(self, text: str, local: Mapping[str, str] | None = None, depth: int = 0) -> str:
        """The text as the shell gets it. `$(shell …)` becomes the shell's own `$(…)`."""
        self._steps += 1
        if depth > _MAX_DEPTH or self._steps > _MAX_STEPS:
            raise NotFollowable
        result, index = "", 0
        while 0 <= (dollar := text.find("$", index)) < len(text) - 1:
            end = _closing(text, dollar + 1) if text[dollar + 1] in "({" else dollar + 1
            inner = text[dollar + 2 : end] if end > dollar + 1 else text[end]
            result += text[index:dollar] + ("$" if inner == "$" else self._reference(inner, local or {}, depth + 1))
            index = end + 1
            if len(result) > MAX_TEXT:
                raise NotFollowable
        return result + text[index:]

    def _reference(self, inner: str, local: Mapping[str, str], depth: int) -> str:
        if function := re.match(r"([a-z-]+)\s+(.*)", inner, re.DOTALL):
            return self._function(function[1], function[2], local, depth)
        name, _, change = self.expand(inner, local, depth).partition(":")
        if name not in local and name not in self._variables:
            return f"${{{name}}}" if _INHERITED.fullmatch(name) else UNSURE * (UNSURE in name or "MAKE" in name)
        value = self.expand(local[name] if name in local else self._variables[name], local, depth)
        old, _, new = change.partition("=")
        return (
            _FUNCTIONS["patsubst"][1](*((old, new) if "%" in old else (f"%{old}", f"%{new}")), value) if old else value
        )

    def _function(self, name: str, text: str, local: Mapping[str, str], depth: int) -> str:
        if name == "shell":
            return f"$({self.expand(text, local, depth)}){UNSURE}"
        if name == "foreach":
            variable, words, body = _arguments(text, 3)
            items = self.expand(words, local, depth).split()
            return " ".join(self.expand(body, {**local, variable.strip(): item}, depth) for item in items[:200])
        count, function = _FUNCTIONS.get(name, (10 if name == "call" else 1, None))
        values = [self.expand(argument, local, depth) for argument in _arguments(text, count)]
        if name == "call":
            given = {str(number): value.replace("$", "$$") for number, value in enumerate(values)}
            return self._reference(values[0].strip(), {**local, **given}, depth)
        unsure = UNSURE * any(UNSURE in value for value in values)
        if name == "wildcard":
            return " ".join(self._existing(values[0])) + UNSURE
        return function(*values) + unsure if function else values[0] * (name in ("abspath", "realpath")) + UNSURE

    def _existing(self, patterns: str) -> Iterator[str]:
        """A pattern stays for the shell to match."""
        return (each for each in patterns.split() if "*" in each or self._sources.has(join(self._folder, each)))

    def _read(self, path: str) -> None:
        self._files += 1
        if self._files > _MAX_FILES:
            raise NotFollowable
        rules: list[MakeRule] = []
        lines = self._active(re.sub(r"[ \t]*\\\n[ \t]*", " ", self._sources.text(path)).split("\n"))
        for line, mark in lines:
            if line.startswith("\t") and rules:
                for rule in rules:
                    rule.recipe.append(line[1:] + mark)
            elif defined := re.match(r"\s*(?:export\s+)?define\s+([^\s:=]+)", line):
                body = takewhile(lambda text: text != "endef", (text.strip() for text, _ in lines))
                self._variables[defined[1]] = "\n".join(body) + mark
            elif statement := _uncommented(line):
                rules = self._statement(statement, mark)

    def _active(self, lines: list[str]) -> Iterator[tuple[str, str]]:
        """The lines that the conditions let through, each marked if one of those was a guess."""
        # For each open condition: whether this branch is taken, whether one has been, and its mark.
        open_conditions: list[tuple[bool, bool, str]] = []
        for line in lines:
            found = _CONDITION.fullmatch(_uncommented(line))
            if found is None or (line.startswith("\t") and not found[2] and not open_conditions):
                if all(is_taken for is_taken, _, _ in open_conditions):
                    yield line, "".join(mark for _, _, mark in open_conditions)[:1]
                continue
            is_new = found[2] and not found[1]
            _, was_taken, mark = open_conditions.pop() if open_conditions and not is_new else (False, False, "")
            if found[0] != "endif":
                holds, guess = self._holds(found[2], found[3]) if found[2] else (True, "")
                open_conditions.append((holds and not was_taken, holds or was_taken, mark or guess))

    def _holds(self, keyword: str, text: str) -> tuple[bool, str]:
        if keyword.endswith("def"):
            return bool(self._variables.get(self.expand(text))) == (keyword == "ifdef"), ""
        sides = _arguments(text[1:-1], 2) if text.startswith("(") else [*re.findall(r"""["'](.*?)["']""", text), "", ""]
        left, right = (self.expand(side).strip() for side in sides[:2])
        is_equal = left.replace(UNSURE, "") == right.replace(UNSURE, "")
        return is_equal == (keyword == "ifeq"), UNSURE * (UNSURE in left + right)

    def _statement(self, line: str, mark: str) -> list[MakeRule]:
        """Takes in a line that is not part of a recipe. Gives the rules that a recipe after it belongs to."""
        keyword, _, rest = line.replace("\t", " ").partition(" ")
        if assignment := _ASSIGNMENT.fullmatch(line):
            self._assign(assignment, mark, self._variables)
        elif keyword == "export":
            self.exported += self.expand(rest).split()
            self.is_complete &= bool(rest)
        elif keyword in ("include", "-include", "sinclude"):
            for path in (join(self._folder, name) for name in self.expand(rest).split()):
                self.is_complete &= self._sources.has(path)
                self._read(path)
        elif colon := _outside_references(line, ":"):
            return self._rule(line[: colon[0]], line[colon[0] :].lstrip(":").strip(), mark)
        else:
            self.is_complete &= "$(eval" not in line
        return []

    def _assign(self, assignment: re.Match[str], mark: str, variables: dict[str, str]) -> None:
        keywords, name, operator, value = assignment.groups()
        name = self.expand(name)
        if "export" in keywords or name == "PATH":
            self.exported.append(name)
        if (name in self._overrides and "override" not in keywords) or (operator == "?=" and name in self._variables):
            return
        if operator == "!=":
            value = f"$(shell {value})"
        elif operator == "+=":
            value = f"{variables.get(name, self._variables.get(name, ''))} {value}".strip()
        elif operator.startswith(":"):
            value = self.expand(value).replace("$", "$$")
        variables[name] = value + mark

    def _rule(self, targets: str, rest: str, mark: str) -> list[MakeRule]:
        names = self.expand(targets).replace(UNSURE, "").split()
        rules = [self.rules.setdefault(name, MakeRule()) for name in names]
        needs, _, inline = rest.partition(";")
        if assignment := _ASSIGNMENT.fullmatch(rest):
            for rule in rules:
                self._assign(assignment, mark, rule.variables)
            return []
        prerequisites = self.expand(needs.rpartition(":")[2] if _outside_references(needs, ":") else needs).split()
        for rule in rules:
            rule.prerequisites += [word + mark for word in prerequisites if word != "|"]
            rule.recipe += [inline + mark] if inline.strip() else []
        return rules


def _uncommented(line: str) -> str:
    return re.split(r"(?<!\\)#", line, maxsplit=1)[0].strip()


def _closing(text: str, opening: int) -> int:
    """The index of the bracket that closes this one, or the text's end."""
    depth = 0
    for bracket in re.compile("[()]" if text[opening] == "(" else "[{}]").finditer(text, opening):
        depth += 1 if bracket[0] == text[opening] else -1
        if not depth:
            return bracket.start()
    return len(text)


def _outside_references(text: str, character: str) -> list[int]:
    """Where the character stands outside all brackets."""
    depth, found = 0, []
    for each in re.finditer(rf"[(){{}}{character}]", text):
        depth += (each[0] in "({") - (each[0] in ")}")
        if each[0] == character and not depth:
            found.append(each.start())
    return found


def _arguments(text: str, count: int) -> list[str]:
    """Exactly `count` arguments of a function. The last takes any further commas."""
    commas = _outside_references(text, ",")[: count - 1]
    parts = [text[start + 1 : end] for start, end in zip([-1, *commas], [*commas, len(text)], strict=True)]
    return parts + [""] * (count - len(parts))


def stem(word: str, pattern: str) -> str | None:
    """What the pattern's `%` stands for in the word, if the word fits it."""
    start, percent, end = pattern.partition("%")
    if not percent:
        return "" if word == pattern else None
    fits = word.startswith(start) and word.endswith(end) and len(word) >= len(start) + len(end)
    return word[len(start) : len(word) - len(end)] if fits else None


def _fits(word: str, patterns: str) -> bool:
    return any(stem(word, pattern) is not None for pattern in patterns.split()[:200])


def _replaced(old: str, new: str, word: str) -> str:
    found = stem(word, old.strip())
    return word if found is None else new.strip().replace("%", found, 1)
