"""Follows tox's environments to their commands, in any of the files and formats that configure it."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from gates.commands.programs import Purpose, classify
from gates.commands.shell import ShellArguments, split_words
from gates.commands.table import VALUED_OPTIONS
from gates.commands.wrappers.base import (
    MAX_TEXT,
    NotFollowable,
    Sources,
    TaskBody,
    ToolEnvironment,
    WrapperCall,
    WrapperUse,
    activation,
    environment_purpose,
    export,
    join,
    relative,
)
from gates.manifests import Table, read_ini, strings_in, table_at, text_at

TOX_PYTHON = "TOX_GH_MAJOR_MINOR"
"""The variable that says which Python a bare `tox` is to test with, such as 3.13."""

_PYTHON_FACTOR = re.compile(r"(?<![^-])(?:pypy-?[\d.]*|(?:py)?\d[\d.]*t?)(?![^-])")
_SUBCOMMANDS = frozenset({"run", "r", "run-parallel", "p", "legacy", "le"})
_ALIASES = {"set_env": "setenv", "change_dir": "changedir", "env_list": "envlist", "work_dir": "toxworkdir"}
_CONDITION = re.compile(r"([\w!{},.-]+(?:, +[\w!{},.-]+)*):(?:\s+|$)(.*)")
_INNERMOST = re.compile(r"(?<!\\)\{([^{}]*)\}")
# Not /tmp itself: pytest empties the folder that `--basetemp` names.
_TEMPORARY = "/tmp/tox"
_MAX_ENVIRONMENTS = 200
_MAX_ROUNDS = 12


def offered(folder: str, sources: Sources) -> Iterator[WrapperCall]:
    if config := _find_config(folder, sources, []):
        for name in config.names():
            yield WrapperCall(
                "tox", name, config.path, f"tox -e {shlex.quote(name)}", folder, environment_purpose(name)
            )


def environments(use: WrapperUse) -> list[TaskBody]:
    if classify(use.call).purpose in (Purpose.INSTALL, Purpose.OTHER) and not classify(use.call).by_name:
        return []
    own, passed = use.split_filled_in()
    given = ShellArguments.parse(own, VALUED_OPTIONS["tox"], counted=("-p", "--parallel"))
    config = _find_config(use.folder, use.sources, given.values_of("-c", "--conf"))
    if config is None:
        return []
    bodies = []
    names = _chosen(given, config, use.variables)
    if names == ["py"] and not _Substitutions(config, "py", passed, use.variables).script():
        # Every command needs a factor, so only the listed environments have any.
        names = _for_one_python(config.default_names(), use.variables.get(TOX_PYTHON, ""))
    for name in names:
        values = _Substitutions(config, name, passed, use.variables)
        # What the name's unknown part stands for is for the caller to work out, and with it the folder.
        home = "" if "$" in name else join(use.folder, values.environment_folder)
        environment = ToolEnvironment("tox", name, home, f"tox {config.option}-e {name} --notest")
        setup = (*(activation(values.environment_folder) if home else ()), *values.exports())
        script = values.script()
        if any(_TEMPORARY in text for text in (script, *setup)):
            setup += (f"mkdir -p {_TEMPORARY}",)
        wrapper = use.running(name, config.path, environment_purpose(name))
        bodies.append(TaskBody(wrapper, script, use.folder, setup, environment=environment))
    return bodies if any(body.text for body in bodies) else []


@dataclass(frozen=True)
class _Config:
    """Sections by their INI names. A value is INI text, or whatever TOML had."""

    path: str
    sections: Table
    option: str = ""

    def get(self, section: str, key: str) -> object:
        table = {name.lower(): value for name, value in table_at(self.sections, section).items()}
        return table.get(key, table.get(_ALIASES.get(key, key)))

    def setting(self, name: str, key: str) -> object:
        """An environment's own value, or else the one for all."""
        owners = [each for each in self.sections if each.startswith("testenv:") and name in _names(each[8:])]
        values = (self.get(section, key) for section in [*owners, "testenv"])
        return next((value for value in values if value is not None), None)

    def default_names(self) -> list[str]:
        listed = self.get("tox", "env_list")
        items = [listed] if isinstance(listed, str) else listed if isinstance(listed, list) else []
        return _names("\n".join(item for item in items if isinstance(item, str)))

    def names(self) -> list[str]:
        own = (name for each in self.sections if each.startswith("testenv:") for name in _names(each[8:]))
        return [name for name in dict.fromkeys([*self.default_names(), *own]) if not name.startswith(".")] or ["py"]


def _find_config(folder: str, sources: Sources, named: Sequence[str]) -> _Config | None:
    option = "".join(f"-c {shlex.quote(name)} " for name in named)
    for path in (join(folder, name) for name in named or ("tox.ini", "setup.cfg", "pyproject.toml", "tox.toml")):
        table = sources.table(path)
        if path.endswith("pyproject.toml"):
            table = table_at(table, "tool", "tox")
        if legacy := text_at(table, "legacy_tox_ini"):
            return _Config(path, table_at(read_ini(legacy)), option)
        if table and path.endswith(".toml"):
            own = {f"testenv:{name}": values for name, values in table_at(table, "env").items()}
            return _Config(path, {"tox": table, "testenv": table_at(table, "env_run_base"), **own}, option)
        if any(name.startswith("testenv") for name in table):
            return _Config(path, {"tox": table_at(table, "tox:tox"), **table}, option)
    return None


def _chosen(given: ShellArguments, config: _Config, variables: Mapping[str, str]) -> list[str]:
    named = [*given.values_of("-e"), *(option[0][2:] for option in given.options if re.match(r"-e[^=]", option[0]))]
    if text := ",".join(named) or variables.get("TOXENV", ""):
        return config.names() if text == "ALL" else [text] if "$" in text else _names(text)
    if labels := given.values_of("-m"):
        listed = config.get("tox", "labels")
        table = table_at(read_ini(f"[labels]\n{listed}"), "labels") if isinstance(listed, str) else table_at(listed)
        own = [name for name in config.names() if set(labels) & set(_listed(config.setting(name, "labels")))]
        return [*(name for label in labels for name in _listed(table.get(label))), *own]
    if given.has("-f"):
        factors = "-".join(word for word in given.operands if word not in _SUBCOMMANDS)
        return [name for name in config.names() if _applies(factors, name)]
    return _for_one_python(config.default_names(), variables.get(TOX_PYTHON, "")) or ["py"]


def _for_one_python(names: Sequence[str], version: str) -> list[str]:
    """A bare `tox` lists environments for every Python, and a job has one: those named for it, or else for any."""
    spellings = {prefix + each for prefix in ("py", "") for each in (version, version.replace(".", "")) if each}
    if any(spellings & set(name.split("-")) for name in names):
        return [name for name in names if spellings & set(name.split("-")) or not _PYTHON_FACTOR.search(name)]
    return list(dict.fromkeys(_PYTHON_FACTOR.sub("py", name, count=1) for name in names))


def _listed(value: object) -> list[str]:
    return _names(",".join(strings_in(value)))


def _names(text: str) -> list[str]:
    """`py{311,312}-a, lint` as three names."""
    pending = re.findall(r"(?:[^,\s{}]|\{[^{}]*\})+", re.sub(r"#.*", "", text))
    names: list[str] = []
    while pending and len(names) < _MAX_ENVIRONMENTS:
        name = pending.pop(0)
        group = _INNERMOST.search(name)
        if group is None:
            names.append(name)
            continue
        choices = [choice.strip() for choice in group[1].split(",")]
        spans = [re.fullmatch(r"(\d{1,3})-(\d{1,3})", choice) or choice for choice in choices]
        parts = [part for span in spans for part in ([span] if isinstance(span, str) else _between(span))]
        pending[:0] = [name[: group.start()] + part + name[group.end() :] for part in parts]
    return names


def _between(span: re.Match[str]) -> list[str]:
    return [str(number) for number in range(int(span[1]), int(span[2]) + 1)]


def _applies(condition: str, name: str) -> bool:
    """Whether an environment has the factors of a condition such as `py312-!pypy,lint`."""
    factors = {*name.split("-"), "linux"}
    return any(
        all((factor.lstrip("!") in factors) != factor.startswith("!") for factor in choice.split("-"))
        for choice in _names(condition)
    )


@dataclass(frozen=True)
class _Substitutions:
    """One environment's settings, with tox's `{…}` filled in."""

    config: _Config
    name: str
    posargs: Sequence[str]
    variables: Mapping[str, str]

    @property
    def environment_folder(self) -> str:
        work_dir = "".join(strings_in(self.config.get("tox", "work_dir")))
        return join(re.sub(r"\{tox_?(?:inidir|root)\}", ".", work_dir) or ".tox", self.name)

    def script(self) -> str:
        folder = join(self._fill("".join(self._lines(self.config.setting(self.name, "change_dir"))), ".") or ".")
        commands = []
        for key in ("commands_pre", "commands", "commands_post"):
            for first, *rest in self._commands(self.config.setting(self.name, key), relative(".", folder)):
                is_forgiven = first.startswith("-")
                words = [word for word in (first.lstrip("-!"), *rest) if word]
                commands += [shlex.join(words) + " || true" * is_forgiven] if words else []
        # A folder inside the environment is there only to keep the source off the path.
        moves = folder != "." and not folder.startswith(self.environment_folder)
        return "\n".join([f"cd {shlex.quote(folder)}"] * (moves and bool(commands)) + commands)

    def exports(self) -> list[str]:
        return [export(name, self._fill(value, "$PWD")) for name, value in self._set_variables().items()]

    def _set_variables(self) -> dict[str, str]:
        value = self.config.setting(self.name, "set_env")
        if isinstance(value, str):
            value = {line.partition("=")[0].strip(): line.partition("=")[2].strip() for line in self._lines(value)}
        return {name: text for name, text in table_at(value).items() if name.isidentifier() and isinstance(text, str)}

    def _commands(self, value: object, root: str) -> Iterator[list[str]]:
        if isinstance(value, str):
            yield from filter(None, (split_words(self._fill(line, root)) for line in self._lines(value)))
        for command in value if isinstance(value, list) else ():
            if isinstance(command, list) and (words := [word for item in command for word in self._words(item, root)]):
                yield words

    def _words(self, item: object, root: str) -> list[str]:
        """An argument in TOML, which may be a table that stands for others."""
        if isinstance(item, str):
            return split_words(self._fill(item, root)) if item.startswith("{posargs") else [self._fill(item, root)]
        if text_at(item, "replace") == "posargs" and self.posargs:
            return split_words(" ".join(self.posargs))
        return [self._fill(word, root) for word in strings_in(table_at(item).get("default"))]

    def _lines(self, value: object, depth: int = 0) -> list[str]:
        """The lines of an INI value that apply to this environment, with references to other values written out."""
        if depth > 4:
            raise NotFollowable
        lines = []
        for written in re.sub(r"\\\n\s*", " ", value if isinstance(value, str) else "").splitlines():
            line = re.sub(r"(?:^|\s)#.*", "", written).strip()
            if condition := _CONDITION.fullmatch(line):
                line = condition[2] if _applies(condition[1], self.name) else ""
            if reference := re.fullmatch(r"\{\[([^\]]+)\]([\w-]+)\}", line):
                lines += self._lines(self.config.get(reference[1], reference[2]), depth + 1)
            elif line:
                lines.append(line)
            if len(lines) > _MAX_ENVIRONMENTS:
                raise NotFollowable
        return lines

    def _fill(self, text: str, root: str) -> str:
        """`root` is how the text is to name the project's folder."""
        for _ in range(_MAX_ROUNDS):
            text = _INNERMOST.sub(lambda found: self._value(found[1], root), text)
            if len(text) > MAX_TEXT:
                raise NotFollowable
        return text.replace("\\{", "{").replace("\\}", "}")

    def _value(self, key: str, root: str) -> str:
        kind, _, rest = key.partition(":")
        if kind == "posargs":
            return " ".join(self.posargs) or rest
        if kind == "env":
            name, _, default = rest.partition(":")
            own = self._set_variables().get(name, "")
            inherited = "$PATH" if name == "PATH" else self.variables.get(name, default)
            return own if own and f"env:{name}" not in own else inherited
        if reference := re.fullmatch(r"\[([^\]]+)\]([\w-]+)", key):
            return " ".join(self._lines(self.config.get(reference[1], reference[2])))
        home = f"{root}/{self.environment_folder}"
        known = {
            **dict.fromkeys(("toxinidir", "toxroot"), root),
            **dict.fromkeys(("toxworkdir", "workdir"), home.rpartition("/")[0]),
            **dict.fromkeys(("envtmpdir", "envlogdir", "tempdir"), _TEMPORARY),
            "envname": self.name,
            "envdir": home,
            "envbindir": f"{home}/bin",
            "envpython": "python",
            "/": "/",
            "": ":",
            "tty": rest.partition(":")[2],
        }
        return known.get(kind.replace("_", ""), f"\\{{{key}\\}}")
