"""Fills a number of characters with the best of the scored lines, in the log's order."""

import heapq
import re
from collections import Counter
from collections.abc import Mapping

from agent.ci.logs.scan import Line
from agent.text import shorten

GAP = "..."

_LEAST_SCORE = 0.5
_STRONG_SCORE = 5.5
_LINE_LIMIT = 480
_STRONG_LINE_LIMIT = 1000
_WORD = re.compile(r"\w+")
_RULER = re.compile(r"(\W)\1{80,}")
_MESSAGE = re.compile(r"(?<=.{15})(?: -|:) (.{60,})")


def excerpt(scores: Mapping[Line, float], counts: Mapping[Line, int], room: int) -> str:
    chosen = _choose(scores, counts, room)
    lines: list[str] = []
    for number in sorted(chosen):
        lines += [chosen[number]] if not lines or number - 1 in chosen else [GAP, chosen[number]]
    return "\n".join(lines)


class _Said:
    """What the chosen lines say already."""

    def __init__(self) -> None:
        self._lines: set[str] = set()
        self._words: set[str] = set()
        self._messages: Counter[str] = Counter()

    def add(self, text: str) -> None:
        self._lines.add(text.strip())
        self._words.update(_WORD.findall(text))
        self._messages.update(_MESSAGE.findall(text))

    def novelty(self, text: str) -> float:
        if text.strip() in self._lines:
            return 0.0 if len(text.strip()) >= 30 else 0.3
        return 0.6 if self._words.issuperset(_WORD.findall(text)) else 1.0

    def abridged(self, text: str) -> str:
        """Shorten a line whose message has already been shown three times."""
        message = _MESSAGE.search(text)
        return f"{text[: message.start(1) + 24]}{GAP}" if message and self._messages[message[1]] >= 3 else text


def _choose(scores: Mapping[Line, float], counts: Mapping[Line, int], room: int) -> dict[int, str]:
    """Pick lines, best first. A line's value falls as others say the same, so it is scored again at its turn."""
    chosen: dict[int, str] = {}
    said = _Said()
    queue = [(-score, line) for line, score in scores.items() if score >= _LEAST_SCORE]
    heapq.heapify(queue)
    while queue and room > len(GAP):
        promised, line = heapq.heappop(queue)
        text = _shown(said.abridged(line.text), scores[line], counts.get(line, 1))
        value = scores[line] * said.novelty(line.text) / max(len(text) / 160, 1) ** 0.25
        neighbours = (line.number - 1 in chosen) + (line.number + 1 in chosen)
        cost = len(text) + 1 + (1 - neighbours) * (len(GAP) + 1)
        if not value or cost > room:
            continue
        if value < -promised:
            heapq.heappush(queue, (-value, line))
            continue
        chosen[line.number] = text
        said.add(line.text)
        room -= cost
    return chosen


def _shown(text: str, score: float, count: int) -> str:
    indent = min(len(text) - len(text.lstrip()), 4)
    line = " " * indent + _RULER.sub(lambda run: run[1] * 80, text.strip())
    line = shorten(line, _STRONG_LINE_LIMIT if score >= _STRONG_SCORE else _LINE_LIMIT)
    return f"{line}  [{count} times]" if count > 2 else line
