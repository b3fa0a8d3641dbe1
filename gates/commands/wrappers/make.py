"""Follows make's targets through their prerequisites to the lines of their recipes."""

import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from gates.commands.launchers import ASSIGNMENT
from gates.commands.programs import Purpose, purpose_of_name
from gates.commands.shell import ShellArguments, unquote, word_set
from gates.commands.table import VALUED_OPTIONS
from gates.commands.wrappers.base import NotFollowable, Sources, TaskBody, WrapperCall, WrapperUse, in_turn, join
from gates.commands.wrappers.makefile import UNSURE, Makefile, MakeRule, stem
from gates.manifests import MAKEFILES

_HARMLESS_OPTIONS = re.compile(
    r"-[sCfwk]|-j\d*|--(?:silent|directory|file|makefile|jobs|no-print-directory|keep-going)"
)
_RUNS_NOTHING = word_set("-n --dry-run -q --question -v --version -h --help")
# Targets that are folders though their names do not look it.
_FOLDERS = word_set("node_modules venv env vendor bin dist lib out")
_MAX_DEPTH = 30


def offered(folder: str, sources: Sources) -> Iterator[WrapperCall]:
    if path := sources.first(folder, MAKEFILES):
        for name in Makefile(sources, path, folder, {}, {}).rules:
            if re.fullmatch(r"\w[\w:/-]*", name):
                yield WrapperCall("make", name, path, f"make {name}", folder, _declared(name))


def targets(use: WrapperUse) -> list[TaskBody]:
    given = ShellArguments.parse(use.words, VALUED_OPTIONS["make"], counted=("-j", "--jobs"))
    folder = join(use.folder, *given.values_of("-C", "--directory"))
    path = use.sources.first(folder, given.values_of("-f", "--file", "--makefile") or MAKEFILES)
    if path is None or given.has(*_RUNS_NOTHING):
        return []
    settings = [word for word in given.operands if ASSIGNMENT.match(word)]
    # What the shell would fill in is left for the recipe's shell to fill in.
    overrides = {word.partition("=")[0]: unquote(word).partition("=")[2].replace("$", "$$") for word in settings}
    makefile = Makefile(use.sources, path, folder, overrides, use.variables)
    # `-j $(nproc)` names no target.
    goals = [unquote(word) for word in given.operands if word not in settings and "nproc" not in word]
    goals = goals or [makefile.default_goal]
    options = [word for name in given.values_of("-f", "--file", "--makefile") for word in ("-f", shlex.quote(name))]
    walk = _TargetWalk(use, makefile, path, folder, " ".join(["make", *options, *settings]))
    if not all(walk.rule(goal) for goal in goals):
        return []
    bodies = [body for goal in goals for body in walk.bodies(goal, {}, 0)]
    if len(goals) == 1 and bodies and bodies[-1].wrapper.task == goals[0]:
        bodies[-1] = replace(bodies[-1], wrapper=use.running(goals[0], path, _declared(goals[0])))
    if not all(_HARMLESS_OPTIONS.fullmatch(option[0].partition("=")[0]) for option in given.options):
        bodies = [replace(body, is_exact=False) for body in bodies]
    return bodies


def _declared(target: str) -> Purpose | None:
    """`check` is GNU's name for the tests."""
    return Purpose.TEST if target == "check" else None


@dataclass
class _TargetWalk:
    use: WrapperUse
    makefile: Makefile
    path: str
    folder: str
    command: str
    """Calls make again with the same file and variables."""
    done: set[str] = field(default_factory=set)

    def rule(self, target: str) -> tuple[MakeRule, str] | None:
        """The target's own rule or a pattern's, with what `%` stands for."""
        if target in self.makefile.rules:
            own = self.makefile.rules[target]
            if own.recipe or own.prerequisites or target in self._phony:
                return own, ""
        patterns = ((rule, stem(target, name)) for name, rule in self.makefile.rules.items() if "%" in name[1:])
        return next(((rule, found) for rule, found in patterns if found and rule.recipe), None)

    def bodies(self, target: str, inherited: Mapping[str, str], depth: int) -> Iterator[TaskBody]:
        """What the target needs, and then its own recipe. No target comes twice."""
        if depth > _MAX_DEPTH:
            raise NotFollowable
        if target in self.done or target == "FORCE":
            return
        self.done.add(target)
        call = f"{self.command} {shlex.quote(target)}"
        wrapper = WrapperCall("make", target, self.path, call, self.folder, _declared(target))
        found = self.rule(target)
        if found is None:
            if target not in self.makefile.rules and not self.use.sources.has(join(self.folder, target)):
                yield TaskBody(wrapper, "", self.folder)
            return
        rule, matched = found
        needs = [name.replace("%", matched) for name in rule.prerequisites]
        local = {**inherited, **rule.variables}
        own = self._recipe(wrapper, rule, local | {"*": matched}, [name.replace(UNSURE, "") for name in needs])
        if depth and not own.is_exact and not inherited:
            # make itself can still run this part, while the rest is written out.
            yield TaskBody(replace(wrapper, task="", declared=wrapper.purpose), call, self.folder, is_exact=True)
            return
        for name in needs:
            if UNSURE in name or "*" in name:
                yield TaskBody(wrapper, "", self.folder)
            if not re.search(r"[$*()]", name) and name.strip(UNSURE):
                yield from self.bodies(name.replace(UNSURE, ""), local, depth + 1)
        if own.text or not own.is_exact:
            yield own

    def _recipe(self, wrapper: WrapperCall, rule: MakeRule, local: dict[str, str], needs: list[str]) -> TaskBody:
        makefile = self.makefile
        automatic = {"@": wrapper.task, "<": "".join(needs[:1]), "^": " ".join(needs), "?": " ".join(needs)}
        automatic["@D"] = wrapper.task.rpartition("/")[0] or "."
        local = local | {name: value.replace("$", "$$") for name, value in automatic.items()}
        lines = [line for written in rule.recipe for line in makefile.expand(written, local).split("\n")]
        steps = list(filter(None, map(_step, lines)))
        exports = {name: makefile.value(name, local) for name in makefile.exported if name.isidentifier()}
        setup = [f'export {name}="{_in_double_quotes(value)}"' for name, value in exports.items() if value]
        is_one_shell = ".ONESHELL" in makefile.rules
        is_exact = (
            makefile.is_complete
            and not self._is_file(wrapper.task)
            and not any(UNSURE in text for text in (*lines, *setup))
            and not (is_one_shell or ".EXPORT_ALL_VARIABLES" in makefile.rules or makefile.value(".SHELLFLAGS"))
            and re.fullmatch(r"(?:\S*/)?(?:env )?(?:ba)?sh|", makefile.value("SHELL")) is not None
        )
        text = "\n".join(steps) if is_one_shell or not steps else in_turn(steps)
        if self._is_file(wrapper.task) and purpose_of_name(wrapper.task) is not Purpose.INSTALL:
            wrapper = replace(wrapper, declared=Purpose.BUILD)
        return TaskBody(wrapper, text, self.folder, tuple(line.replace(UNSURE, "") for line in setup), is_exact)

    @property
    def _phony(self) -> list[str]:
        return self.makefile.rules.get(".PHONY", MakeRule()).prerequisites

    def _is_file(self, target: str) -> bool:
        """make runs the recipe of such a target only if the file is out of date."""
        found = self.rule(target)
        makes_itself = found and any(re.search(r"(?:-o|>|touch|mkdir(?: -p)?) *\$@", line) for line in found[0].recipe)
        looks_like_one = target in _FOLDERS or re.search(r"[./]", target) or makes_itself
        return target not in self._phony and bool(looks_like_one or self.use.sources.has(join(self.folder, target)))


def _step(line: str) -> str:
    """A recipe's line without make's prefixes. After `-`, a failure does not count."""
    line = line.replace(UNSURE, "")
    command = line.lstrip("@-+ \t").rstrip()
    if command.startswith("#"):
        return ""
    return f"{{ {command}\n}} || true" if command and "-" in line[: line.index(command)] else command


def _in_double_quotes(value: str) -> str:
    return value if "$(" in value else re.sub(r'["`\\]', r"\\\g<0>", value)
