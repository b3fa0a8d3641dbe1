"""`darner trace`: makes a journal into one HTML page."""

import argparse
import os
from pathlib import Path

from agent.cli.output import print_json
from agent.config.load import load_settings
from agent.config.settings import Settings
from agent.errors import BadInput, ServiceFailed
from agent.journal.events import AttemptSaved, Entry
from agent.journal.folder import ResultFolder
from agent.journal.log import read_journal
from agent.safety.redaction import Redactor
from agent.trace.page import render_page
from agent.trace.story import of_kind, result_of


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="PATH", help="a result folder, or a journal")
    parser.add_argument("--out", type=Path, metavar="FILE", help="by default, trace.html beside the journal")
    parser.add_argument("--otlp", metavar="URL", help="also send the run to this OpenTelemetry collector")


def run(args: argparse.Namespace) -> int:
    folder = ResultFolder(args.path if args.path.is_dir() else args.path.parent)
    journal = folder.journal_path if args.path.is_dir() else args.path.absolute()
    entries = read_journal(journal)
    result = result_of(entries)
    patch = "".join(attempt.diff for attempt in of_kind(entries, AttemptSaved)[-1:])
    if journal == folder.journal_path and folder.result_path.exists():
        result, patch = folder.load(), folder.patch().decode(errors="replace")
    out = (args.out or folder.trace_path).absolute()
    if out.is_dir() or out.resolve() == journal.resolve():
        raise BadInput(f"--out needs the name of an HTML file to write, and {out} is not one.")
    page = render_page(entries, result, Redactor.from_environ(os.environ).text(patch))
    ResultFolder(out.parent).write(out, page.encode())
    if args.otlp:
        _export(entries, args.otlp, _settings_of(folder))
    if args.json:
        print_json({"trace": str(out), "events": len(entries)})
    else:
        print(out)
    return 0


def _settings_of(folder: ResultFolder) -> Settings:
    path = folder.settings_path
    return load_settings(folder.read(path) if path.exists() else None, source=str(path))


def _export(entries: list[Entry], url: str, settings: Settings) -> None:
    from agent.trace.telemetry import Telemetry

    if not url.startswith(("http://", "https://")):
        raise BadInput("--otlp needs an address such as http://localhost:4318.")
    telemetry = Telemetry(url, os.environ, content=settings.otlp_content, provider=settings.provider)
    for entry in entries:
        telemetry(entry)
    if not telemetry.close():
        raise ServiceFailed("The page was written, but the collector did not take the run. Check --otlp.")
