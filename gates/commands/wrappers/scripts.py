"""Follows the repository's own shell scripts, and the text of `sh -c`."""

import posixpath
import re
import shlex

from gates.commands.launchers import program_name
from gates.commands.programs import Purpose, classify, script_started_by
from gates.commands.shell import SHELLS
from gates.commands.wrappers.base import TaskBody, WrapperCall, WrapperUse, folder_of, join, relative

_SHEBANG = re.compile(rf"#!.*\b(?:{'|'.join(SHELLS)})\b")
_OWN_FOLDER = re.compile(
    r"""\$\(\s*dirname\s+(?:--\s+)?"?(?:\$0|\$\{0\}|\$\{?BASH_SOURCE(?:\[0\])?\}?)"?\s*\)|\$\{(?:0|BASH_SOURCE(?:\[0\])?)%/\*\}"""
)
_TOP_LEVEL = re.compile(r"\$\(git rev-parse --show-toplevel\)")
_FOLDER_BY_CD = re.compile(r"""\$\(\s*cd\s+(?:--\s+)?([\w./"-]+)\s*(?:[&\d]?>\S+\s*)*(?:&&|;)\s*pwd(?: -P)?\s*\)""")
_FOLDER_VARIABLE = re.compile(r"""(?m)^(\w+)="?(\.[\w./"-]*?)"?$""")
_ALL_ARGUMENTS = re.compile(r'"\$\{?[@*]\}?"|\$\{?[@*]\}?')


def shell_script(use: WrapperUse) -> list[TaskBody]:
    call = use.call
    if use.start != call.starts[-1]:
        return []
    if index := call.inline_script():
        # Under `-e`, with arguments, or with variables that the outer shell fills in, the text alone means less.
        word = call.words[index]
        is_exact = use.words == ("-c", word) and (word[0] == "'" or not re.search("[$`]", word))
        wrapper = WrapperCall("script", "", "", " ".join(call.words), use.folder)
        return [TaskBody(wrapper, call.values[index], use.folder, is_exact=is_exact)]
    index = script_started_by(call)
    if index is None:
        return []
    program = classify(call)
    if program.purpose is not Purpose.UNKNOWN and not program.by_name and program.ecosystem:
        return []  # The table knows `./gradlew` and `./configure` better than their text would tell.
    path = join(use.folder, call.values[index])
    text = use.sources.text(path)
    is_shell = program_name(call.values[use.start]) in {*SHELLS, "source", "."} or _SHEBANG.match(text)
    if not text or not (is_shell or (path.endswith(".sh") and not text.startswith("#!"))):
        return []
    name = posixpath.basename(path).removesuffix(".sh")
    wrapper = WrapperCall("script", name, path, " ".join(call.words), use.folder)
    return [TaskBody(wrapper, _filled_in(text, path, use.folder, call.words[index + 1 :]), use.folder)]


def _filled_in(text: str, path: str, folder: str, arguments: tuple[str, ...]) -> str:
    """The script with its arguments, and with the usual ways to find its own folder worked out."""
    own = shlex.quote("./" + relative(folder_of(path), folder))
    text = _OWN_FOLDER.sub(lambda _: own, text)
    text = _TOP_LEVEL.sub(lambda _: relative(".", folder), text)
    text = _FOLDER_BY_CD.sub(lambda found: found[1].replace('"', ""), text)
    for name, value in _FOLDER_VARIABLE.findall(text):
        text = re.sub(rf'(?<=cd )("?)\$(?:{name}\b|\{{{name}\}})', r"\g<1>" + value.replace('"', ""), text)
    return _ALL_ARGUMENTS.sub(lambda _: " ".join(arguments), text)
