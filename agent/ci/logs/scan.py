"""One pass over a log that keeps, in bounded memory, every line that a digest might want."""

import re
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from agent.ci.logs.classify import LineKind, classify
from agent.ci.logs.lines import Heading, framed
from agent.ci.logs.signs import DIAGNOSTIC, FAILED_VERDICTS, Sign

HEAD_LINES = 6
TAIL_LINES = 150
MAX_SHAPES = 1500
MAX_OF_A_SHAPE = 60
MAX_HITS = 4000
MAX_FAILED_STEPS = 4
FEW = 3

_JOB = "Complete job name: "
_FILE_NAME = re.compile(r"(?:[A-Z]:)?[/\\]?(?:[\w@.-]+[/\\])+[\w.-]+\.\w+")


class Line(NamedTuple):
    number: int
    text: str
    worth: float


@dataclass(eq=False)
class LogStep:
    heading: Heading
    previous_tail: list[Line] = field(default_factory=list)
    head: list[Line] = field(default_factory=list)
    tail: deque[Line] = field(default_factory=lambda: deque(maxlen=TAIL_LINES))
    last_error: int | None = None
    """The number of the last line that the runner marked as an error."""

    @property
    def ends_in_error(self) -> bool:
        """Tell whether the step failed, going by an error mark at its end.

        A problem matcher can mark lines in a step that goes on to pass. A failed step has a mark at its end.
        """
        return self.last_error is not None and self.tail[-1].number - self.last_error < 3


@dataclass(slots=True)
class LogSection:
    """The lines between two tests' verdicts."""

    after_pass: bool = False
    before_pass: bool = False


class Shape(NamedTuple):
    step: LogStep
    sign: Sign | None
    """None for lines that no rule knows. They count only if they are few."""
    words: str


@dataclass(slots=True, eq=False)
class Hit:
    """A line that may be evidence, with its surroundings. Later copies of it only add to its count."""

    line: Line
    shape: Shape
    stretch: LogSection
    before: list[Line]
    last_seen: int
    after: list[Line] = field(default_factory=list)
    count: int = 1

    @property
    def among_passes(self) -> bool:
        return self.stretch.after_pass and self.stretch.before_pass


class LogScan:
    def __init__(self, lines: Iterable[str]) -> None:
        self.job: str | None = None
        self.marked_steps: list[LogStep] = []
        """The first few steps with a line marked as an error, and the last."""
        self.shapes: dict[Shape, dict[str, Hit]] = {}
        self.step = self.last_run = LogStep(Heading())
        self._hits = 0
        self._stretch = LogSection()
        self._open: list[tuple[Hit, int]] = []
        self._title: Line | None = None
        for number, item in enumerate(framed(lines)):
            if isinstance(item, Heading):
                self._start_step(item)
            elif self.job is None and item.startswith(_JOB):
                self.job = item.removeprefix(_JOB)
            else:
                kind = classify(item)
                self._add(Line(number, item, kind.worth), kind)

    def _start_step(self, heading: Heading) -> None:
        self.step = LogStep(heading, list(self.step.tail)[-30:])
        if heading.command:
            self.last_run = self.step
        self._open, self._title, self._stretch = [], None, LogSection()

    def _add(self, line: Line, kind: LineKind) -> None:
        step, text = self.step, line.text
        if self._open:
            for hit, _ in self._open:
                hit.after.append(line)
            self._open = [(hit, end) for hit, end in self._open if line.number < end]
        if kind.passed or kind.sign in FAILED_VERDICTS:
            self._stretch.before_pass = kind.passed
            self._stretch = LogSection(after_pass=kind.passed)
        if kind.sign or kind.shape:
            self._add_hit(line, kind)
        if text.startswith("##[error]"):
            if step.last_error is None:
                self.marked_steps[MAX_FAILED_STEPS - 1 :] = [step]
            step.last_error = line.number
        elif _FILE_NAME.fullmatch(text.rpartition(" ")[2][:300]):
            self._title = line
        if len(step.head) < HEAD_LINES:
            step.head.append(line)
        step.tail.append(line)

    def _add_hit(self, line: Line, kind: LineKind) -> None:
        sign, wording = kind.sign, line.text.strip()
        shape = Shape(self.step, sign, kind.shape)
        hits = self.shapes.setdefault(shape, {})
        known = hits.get(wording)
        if not sign and len(hits) > FEW:
            return
        if known and not known.among_passes:
            known.count += 1
            known.last_seen = line.number
            return
        before = list(islice(reversed(self.step.tail), sign.before if sign else 1))
        if self._title and sign is DIAGNOSTIC and "/" not in wording.partition("error")[0]:
            before.insert(0, self._title)  # Some linters name a file once, above its findings.
        hit = hits[wording] = Hit(line, shape, self._stretch, before, line.number)
        self._open.append((hit, line.number + (sign.after if sign else 2)))
        if known:
            hit.count += known.count
        elif len(hits) > MAX_OF_A_SHAPE:  # The first and the last say most.
            middle = list(islice(hits, MAX_OF_A_SHAPE // 3, MAX_OF_A_SHAPE * 2 // 3))
            for dropped in [each for each in middle if hits[each].among_passes] or middle:
                del hits[dropped]
                self._hits -= 1
        self._hits += not known
        if len(self.shapes) > MAX_SHAPES or self._hits > MAX_HITS:
            self._forget_weakest()

    def _forget_weakest(self) -> None:
        def strength(shape: Shape) -> tuple[bool, float]:
            hits, sign = self.shapes[shape].values(), shape.sign
            provoked = (not sign or sign.provokable) and all(hit.among_passes for hit in hits)
            weight = (sign.weight if sign else 3) / (4 if provoked else 1)
            return shape.step is self.step or shape.step.last_error is not None, weight

        # Of equals, the earliest and the latest stay.
        order = {shape: abs(place - len(self.shapes) // 2) for place, shape in enumerate(self.shapes)}
        for shape in sorted(order, key=lambda shape: (strength(shape), order[shape])):
            if len(self.shapes) <= MAX_SHAPES * 2 // 3 and self._hits <= MAX_HITS * 2 // 3:
                break
            self._hits -= len(self.shapes.pop(shape))
