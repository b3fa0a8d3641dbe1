"""Tells whether a command's output shows the error that a CI log shows."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from agent.ci.logs import signs
from agent.ci.logs.classify import classify
from agent.text import strip_ansi

_SPECIFIC = (*signs.FAILED_VERDICTS, signs.CRASH, signs.DIAGNOSTIC, signs.ASSERTION, signs.EXCEPTION)
_VAGUE = (signs.ERROR, signs.COMPARISON, signs.COMPLAINT)

# A digest's own lines, and what a runner or a wrapper prints after any failure at all.
_SAYS_NOTHING = re.compile(
    r"""^(?: Job | Command | Failed\ step | Last\ step\ \(.*\) | Errors\ also\ in ):\  | ^\.\.\.$ | ^[>$]\ \S
      | exit(?:ed)?(?:\ with)?\ (?:code|status) | ^\S+:\ (?:exit|FAIL\ code)\ \d | evaluation\ failed | ELIFECYCLE
      | make(?:\[\d+\])?:\ | ^npm\ (?:ERR!|error)\ (?:code|path|command|workspace|location|Lifecycle|A\ complete)
      | ^=+\ [\w\ ]+\ =+$ | ^Traceback\ \( | ^FAIL$""",
    re.VERBOSE | re.IGNORECASE,
)
_ANNOTATION = re.compile(r"^##\[\w+\]|^::error\b.*?::|  \[\d+ times\]$")
_VOLATILE = re.compile(r"\b0x[\da-f]+|\b[\da-f]{7,}\b|\b\d+(?:\.\d+)? ?m?s\b|/tmp/\S+|\S*[/\\]", re.IGNORECASE)
_WORD = re.compile(r"\w+(?:\.\w+)*")
_QUOTED = re.compile(r"""['"`]([A-Za-z_][\w.]{3,})['"`]""")

_LINE_CHARACTERS = 400
_MOST_LINES = 20_000
_LAST_LINES = 5
# Two formats of one finding share most of their words, though one may spread them over several lines.
_SHARED_WORDS = 0.8
_NEARBY_LINES = 3


class OutputText:
    """An output or a digest, as lines of words without folders, times and addresses."""

    def __init__(self, text: str) -> None:
        written = [line.strip()[:_LINE_CHARACTERS] for line in strip_ansi(text).splitlines()]
        self._marked = {_ANNOTATION.sub("", line) for line in written if line.startswith("##[error]")}
        lines = (_ANNOTATION.sub("", line) for line in written)
        kept = [line for line in lines if _words(line) and not _SAYS_NOTHING.search(line)]
        self.lines = kept if len(kept) <= _MOST_LINES else kept[: _MOST_LINES // 2] + kept[-_MOST_LINES // 2 :]
        self._near: dict[str, set[int]] = defaultdict(set)
        for number, line in enumerate(self.lines):
            for word in _words(line):
                self._near[word].update(range(number, number + _NEARBY_LINES))

    def shows(self, line: str) -> bool:
        """Tell whether most of the line's words stand close together here."""
        words = _words(line)
        places = [self._near.get(word, set()) for word in words]
        needed = _SHARED_WORDS * len(words)
        # A place that has enough of the words has one of the rarest.
        rarest = sorted(places, key=len)[: int(len(words) - needed) + 1]
        return any(sum(place in each for each in places) >= needed for place in set().union(*rarest))

    def of_kind(self, kinds: Collection[signs.Sign]) -> list[str]:
        marked = self._marked if signs.ERROR in kinds else ()
        return [line for line in self.lines if classify(line).sign in kinds or line in marked]


def shows_same_error(log: str, output: str) -> bool:
    """Tell whether `output` has the error of `log`. The most specific kind of line in the log decides."""
    there, here = OutputText(log), OutputText(output)
    if specific := there.of_kind(_SPECIFIC):
        return any(map(here.shows, specific))
    if any(map(here.shows, there.of_kind(_VAGUE))):
        return True
    # A command may fail with no word that sounds like an error, or with none at all.
    last = there.lines[-_LAST_LINES:]
    if not (last and here.lines):
        return not here.of_kind((*_SPECIFIC, *_VAGUE)) and not there.of_kind(_VAGUE)
    return 2 * sum(map(here.shows, last)) >= len(last) or all(map(there.shows, here.lines[-_LAST_LINES:]))


def agrees_with(log: str, message: str) -> bool:
    """Tell whether a test's message fits CI's account of it. An account that gives no error contradicts nothing."""
    there, here = OutputText(log), OutputText(message)
    errors = there.of_kind((signs.ASSERTION, signs.EXCEPTION, signs.CRASH))
    own = here.of_kind((signs.ASSERTION, signs.EXCEPTION, signs.CRASH)) or here.lines[:1]
    return not errors or any(map(there.shows, own)) or any(map(here.shows, errors))


def findings_in(output: str, log: str = "") -> frozenset[str]:
    """List the output's errors in a form that survives edits elsewhere. With a log, only those that it shows too."""
    there = OutputText(log)
    lines = OutputText(output).of_kind((*_SPECIFIC, *_VAGUE, signs.PLACE))
    confirmed = (line for line in lines if not log or there.shows(line))
    return frozenset(" ".join(word for word in _words(line) if not word.isdigit()) for line in confirmed)


def main_error(log: str) -> str:
    """Pick the line that says best what went wrong, or nothing."""
    there = OutputText(log)
    by_worth = ((signs.EXCEPTION, signs.DIAGNOSTIC, signs.CRASH), (signs.ASSERTION,), (signs.ERROR,), _SPECIFIC)
    return next((line for kinds in by_worth for line in there.of_kind(kinds) if len(_words(line)) > 2), "")


def places_named(log: str, added: Iterable[tuple[str, int, str]]) -> list[str]:
    """Pick, of a change's added lines (path, number, text), those that the log points at by place or by a name."""
    names = set(_QUOTED.findall(main_error(log)))
    by_place, by_name = [], []
    for path, number, text in added:
        name = posixpath.basename(path)
        if name in log and re.search(rf'\b{re.escape(name)}(?::|\(|", line ){number}\b', log):
            by_place.append(f"{path}:{number}")
        elif names.intersection(re.findall(r"\w+", text)):
            by_name.append(f"{path}:{number}")
    return by_place or by_name


def _words(line: str) -> list[str]:
    return list(dict.fromkeys(_WORD.findall(_VOLATILE.sub("", line))))
