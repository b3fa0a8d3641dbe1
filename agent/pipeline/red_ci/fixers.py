"""For each formatter and linter, the command that fixes what its check complains of."""

import re
from dataclasses import dataclass

from agent.domain.proof import Check
from gates.commands.shell import Call, calls
from gates.commands.wrappers import Read, expand

# What a package manager does for a script.
_NODE_PROGRAMS = 'PATH="$PWD/node_modules/.bin:$(git rev-parse --show-toplevel)/node_modules/.bin:$PATH"'


@dataclass(frozen=True)
class Fixer:
    program: str
    subcommand: str = ""
    checking: str = ""
    """The options that make it only report."""
    mending: str = ""
    """The options that make it write."""
    sign: str = ""
    """A pattern for what it prints when it could fix something, for a check that hides it behind tox or make."""
    everything: str = "."
    writing_subcommand: str = ""
    """What takes the place of a subcommand that can only report."""

    def instead_of(self, call: Call) -> str | None:
        start = call.after(self.program)
        if start is None:
            return None
        start += call.words[start : start + 1] != () and call.words[start].startswith("+")  # a Rust toolchain
        if self.subcommand and call.words[start : start + 1] != (self.subcommand,):
            return None
        subcommand = (self.writing_subcommand or self.subcommand).split()
        kept = [word for word in call.words[start + len(subcommand) :] if word not in self.checking.split()]
        return " ".join([*call.words[:start], *subcommand, *self.mending.split(), *kept])


# Linters come first, because what they rewrite may need formatting.
FIXERS = (
    Fixer("ruff", "check", "--diff --no-fix", "--fix", r"\[\*\] \d+ fixable with"),
    Fixer("eslint", "", "--fix-dry-run", "--fix", r"potentially fixable with the `--fix`"),
    Fixer("biome", "check", "", "--write"),
    Fixer("biome", "ci", "", "--write", writing_subcommand="check"),
    Fixer("biome", "lint", "", "--write"),
    Fixer("isort", "", "--check --check-only -c --diff", "", r"Imports are incorrectly sorted"),
    Fixer("ruff", "format", "--check --diff", "", r"Would reformat: |unformatted: File would be reformatted"),
    Fixer("black", "", "--check --diff", "", r"\bwould reformat "),
    Fixer("prettier", "", "--check -c --list-different -l", "--write", r"Code style issues found"),
    Fixer("biome", "format", "", "--write"),
    Fixer("oxfmt", "", "--check --list-different"),
    Fixer("gofmt", "", "-l -d", "-w"),
    Fixer("goimports", "", "-l -d", "-w"),
    Fixer("gofumpt", "", "-l -d", "-w"),
    Fixer("cargo", "fmt", "--check", "", r"Diff in \S+\.rs", everything="--all"),
    Fixer("rustfmt", "", "--check"),
    Fixer("deno", "fmt", "--check"),
    Fixer("dprint", "check", writing_subcommand="fmt"),
    Fixer("cog", "", "--check --diff", "-r"),
    Fixer("pre-commit", "run", "--show-diff-on-failure", "", r"files were modified by this hook", "--all-files"),
)


def fixers_for(check: Check, output: str, read: Read) -> list[Check]:
    """Each keeps the check's own launcher, options and paths. `output` is what the check printed."""
    found = list(calls(expand(check.command, check.folder, read), check.folder, nested=True))
    commands = [(command, call.folder) for fixer in FIXERS for call in found if (command := fixer.instead_of(call))]
    commands = commands or [
        (" ".join(filter(None, [fixer.program, fixer.subcommand, fixer.mending, fixer.everything])), check.folder)
        for fixer in FIXERS
        if fixer.sign and re.search(fixer.sign, output)
    ]
    return [Check(command=command, folder=folder, env=check.env) for command, folder in dict.fromkeys(commands)]


def name_of(fix: Check) -> str:
    known = (fixer for call in calls(fix.command) for fixer in FIXERS if fixer.instead_of(call))
    return next((f"{fixer.program} {fixer.subcommand}".strip() for fixer in known), "the generator")


def with_node_programs(command: str) -> str:
    return f"export {_NODE_PROGRAMS}\n{command}"
