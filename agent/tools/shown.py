"""What one conversation has been sent, so that it is not sent twice."""

import threading


class Shown:
    def __init__(self) -> None:
        self._lines: dict[tuple[str, int], str] = {}
        self._guides: set[str] = set()
        self._lock = threading.Lock()

    def first_sight_of_lines(self, path: str, lines: dict[int, str]) -> bool:
        """Note the lines as sent, and tell whether any was new to the conversation, in text or in number."""
        wanted = {(path, number): text for number, text in lines.items()}
        with self._lock:
            known = wanted.items() <= self._lines.items()
            self._lines.update(wanted)
        return not known

    def has_lines(self, path: str, first: int, last: int) -> bool:
        with self._lock:
            return all((path, number) in self._lines for number in range(first, last + 1))

    def first_sight_of_guide(self, path: str) -> bool:
        with self._lock:
            known = path in self._guides
            self._guides.add(path)
        return not known
