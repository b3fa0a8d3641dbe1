"""One pass over a log that keeps, in bounded memory, every line that a digest might want."""

import re
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from agent.testing.logs.signs import Sign, sign_of

TAIL_LINES = 150
MAX_SHAPES = 1500
MAX_OF_A_SHAPE = 60
MAX_FAILED_STEPS = 4
MAX_COMMAND_LINES = 400

_STEP = "##[group]Run "
_CLEANUP = ("Post job cleanup.", "Cleaning up orphan processes")
_JOB = "Complete job name: "
_NUMBERS = re.compile(r"0x[\da-f]+|\d+")
_VALUES = re.compile(r"""\S*[/\\_:.]\w\S*|'[^']*'|"[^"]*"|`[^`]*`""")
_PATH_HEADING = re.compile(r"/?(?:[\w@.-]+/)+[\w.-]+\.\w+")


class Line(NamedTuple):
    number: int
    text: str


@dataclass(eq=False)
class Step:
    title: str | None = None
    header: list[str] = field(default_factory=list)
    """What the runner echoes before the step's output: its script or inputs, shell and variables."""
    head: list[Line] = field(default_factory=list)
    tail: deque[Line] = field(default_factory=lambda: deque(maxlen=TAIL_LINES))
    previous_tail: list[Line] = field(default_factory=list)
    failed: bool = False

    @property
    def command(self) -> str | None:
        """The script, or for an action its name and inputs."""
        if self.title is None:
            return None
        end = next((index for index, line in enumerate(self.header) if line.startswith(("shell: ", "env:"))), None)
        lines = self.header[:end]
        return "\n".join([self.title, *lines] if not lines or lines[0] == "with:" else lines)


@dataclass(slots=True)
class Hit:
    """A line that looks like evidence, with its surroundings. Later lines that say the same only add to its count."""

    line: Line
    sign: Sign
    step: Step
    before: list[Line]
    last_seen: int
    after: list[Line] = field(default_factory=list)
    count: int = 1


class Scan:
    def __init__(self, lines: Iterable[str]) -> None:
        self.job: str | None = None
        self.failed_steps: list[Step] = []
        self.shapes: dict[tuple[Step, str], dict[str, Hit]] = {}
        """Hits that differ only in names and values, such as the lines of a list of failed tests."""
        self.step = self.last_run = Step()
        self._in_header = False
        self._open: list[Hit] = []
        self._heading: Line | None = None
        for number, text in enumerate(lines):
            if not ((self._in_header or text[0] in "#PC") and self._follow_structure(text)):
                self._add(Line(number, text))

    def _follow_structure(self, text: str) -> bool:
        """Whether the line is the runner's own framing, and not output."""
        if text.startswith(_STEP) or text in _CLEANUP:
            self._in_header = text.startswith(_STEP)
            title = text.removeprefix(_STEP)
            self.step = Step(title, previous_tail=list(self.step.tail)[-30:])
            self.last_run = self.step if self._in_header else self.last_run
            self._open, self._heading = [], None
        elif self._in_header and not text.startswith("##[error]"):
            self.step.header.append(text)
            self._in_header = text != "##[endgroup]" and len(self.step.header) < MAX_COMMAND_LINES
            if text == "##[endgroup]":
                self.step.header.pop()
        elif text.startswith(_JOB):
            self.job = text.removeprefix(_JOB)
        else:
            if text.startswith("##[error]") and not self.step.failed:
                self.step.failed = True
                self.failed_steps[MAX_FAILED_STEPS - 1 :] = [self.step]
            self._in_header = False
            return text == "##[endgroup]"
        return True

    def _add(self, line: Line) -> None:
        if self._open:
            for hit in self._open:
                hit.after.append(line)
            self._open = [hit for hit in self._open if len(hit.after) < hit.sign.after]
        if sign := sign_of(line.text):
            self._add_hit(line, sign)
        if " " not in line.text and _PATH_HEADING.fullmatch(line.text[:300]):
            self._heading = line
        if len(self.step.head) < 6:
            self.step.head.append(line)
        self.step.tail.append(line)

    def _add_hit(self, line: Line, sign: Sign) -> None:
        start = line.text[:300]
        shape = f"{sign.name} {' '.join(re.findall('[A-Za-z]{2,}', _VALUES.sub('', start))[:3])}"
        hits = self.shapes.setdefault((self.step, shape), {})
        wording = start.strip() if sign.name in ("tally", "diagnostic") else _NUMBERS.sub("", start).strip()
        if known := hits.get(wording):
            known.count += 1
            known.last_seen = line.number
            return
        before = list(islice(reversed(self.step.tail), sign.before))
        if self._heading and sign.name == "diagnostic" and start[0] == " ":  # linters name the file once, above
            before.insert(0, self._heading)
        hits[wording] = hit = Hit(line, sign, self.step, before, line.number)
        if sign.after:
            self._open.append(hit)
        if len(hits) > MAX_OF_A_SHAPE:  # the first and the last say most
            del hits[next(islice(hits, MAX_OF_A_SHAPE // 2, None))]
        if len(self.shapes) > MAX_SHAPES:
            self._forget_weakest()

    def _forget_weakest(self) -> None:
        def strength(key: tuple[Step, str]) -> tuple[bool, float, int]:
            last = next(reversed(self.shapes[key].values()))
            return last.step.failed or last.step is self.step, last.sign.weight, last.last_seen

        for key in sorted(self.shapes, key=strength)[: MAX_SHAPES // 3]:
            del self.shapes[key]
