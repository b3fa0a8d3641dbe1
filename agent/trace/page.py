"""One HTML file that needs nothing else. Its policy lets only its own style and script run, and loads nothing."""

import base64
import hashlib
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from agent.domain.proof_facts import all_facts
from agent.domain.result import Result
from agent.journal.events import AttemptSaved, Entry, FilesLocated
from agent.journal.folder import ResultFolder
from agent.journal.log import read_journal
from agent.safety.redaction import Redactor
from agent.trace import charts, story

_TEMPLATES = Path(__file__).with_name("templates")
# Direction marks could make code read as something that it is not, and half a surrogate pair cannot be written.
_UNSHOWABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_DIFF_LINES = (("diff ", "file"), ("+++", ""), ("---", ""), ("@@", "hunk"), ("+", "added"), ("-", "removed"))


def write_trace(folder: ResultFolder, redactor: Redactor) -> None:
    patch = redactor.text(folder.patch().decode(errors="replace"))
    folder.write(folder.trace_path, render_page(read_journal(folder.journal_path), folder.load(), patch).encode())


def render_page(entries: Sequence[Entry], result: Result, patch: str) -> str:
    style, script = ((_TEMPLATES / name).read_text(encoding="utf-8") for name in ("page.css", "page.js"))
    page = _template().render(
        result=result,
        patch=patch,
        all_facts=all_facts,
        stretches=story.stretches(entries),
        steps=story.steps(entries),
        located=[file for event in story.of_kind(entries, FilesLocated)[-1:] for file in event.files],
        attempts=story.of_kind(entries, AttemptSaved),
        cost=charts.cost_chart(entries),
        tests=charts.tests_chart(entries),
        style=style,
        script=script,
        policy=f"default-src 'none'; base-uri 'none'; style-src {_digest(style)}; script-src {_digest(script)}",
    )
    return _UNSHOWABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", page)


@cache
def _template() -> Template:
    loader = FileSystemLoader(_TEMPLATES)
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters |= {"duration": _duration, "diff_kind": _diff_kind}
    return environment.get_template("page.html.j2")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 60 else f"{int(seconds // 60)} min {int(seconds % 60)} s"


def _diff_kind(line: str) -> str:
    return next((kind for start, kind in _DIFF_LINES if line.startswith(start)), "")
