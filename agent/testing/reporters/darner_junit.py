"""Writes JUnit XML case by case. Runs inside the project's own Python, so it needs nothing installed.

The file is closed only when the run ends in order, and always ends with an error for the test in progress. After a
crash or a time-out it therefore holds every result so far, names the test at fault and cannot be read as green.
"""

from __future__ import annotations

import json
import os
import re
from html import escape
from pathlib import Path
from typing import Any

_NOT_XML = re.compile("[\ud800-\udfff]")
_TEXT_LIMIT = 30_000


def load_request(name: str) -> dict[str, Any]:
    request: dict[str, Any] = json.loads(Path(__file__).with_name(f"{name}.json").read_text(encoding="utf-8"))
    return request


def repository_path(path: object, root: str) -> str:
    return os.path.relpath(str(path), root)


def is_within(path: str, wanted: str | None) -> bool:
    return wanted in (None, ".") or f"{path}/".startswith(f"{wanted}/")


def element(tag: str, text: str = "", message: str = "") -> str:
    if len(text) > _TEXT_LIMIT:
        text = f"{text[: _TEXT_LIMIT // 3]}\n[...]\n{text[-_TEXT_LIMIT // 2 :]}"
    return f'<{tag} message="{_attribute(message[:2000])}">{escape(text)}</{tag}>'


class Writer:
    def __init__(self, folder: str) -> None:
        # Unbuffered, or a test that forks would write the buffer twice.
        self._file = Path(folder, f"report-{os.urandom(4).hex()}.xml").open("wb", buffering=0)  # noqa: SIM115
        self._pid = os.getpid()
        self._settled = 0
        self._write("<testsuite>\n")

    def start(self, attributes: dict[str, object]) -> None:
        self._write(
            _testcase(attributes, [element("error", message="The process ended during this test.")]), keep=False
        )

    def add(self, attributes: dict[str, object], children: list[str]) -> None:
        self._write(_testcase(attributes, children))

    def close(self) -> None:
        self._write("</testsuite>\n")
        self._file.close()

    def _write(self, text: str, keep: bool = True) -> None:
        if os.getpid() != self._pid or self._file.closed:
            return
        self._file.seek(self._settled)
        size = self._file.write(_NOT_XML.sub("?", text).encode())
        self._file.truncate()
        self._settled += size if keep else 0


def _testcase(attributes: dict[str, object], children: list[str]) -> str:
    pairs = "".join(f' {key}="{_attribute(str(value))}"' for key, value in attributes.items() if value is not None)
    return f"<testcase{pairs}>{''.join(children)}</testcase>\n"


def _attribute(text: str) -> str:
    return escape(text).replace("\n", "&#10;").replace("\t", "&#9;")
