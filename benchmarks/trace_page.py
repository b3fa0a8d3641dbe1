"""How long Chromium takes to open the trace page of a 500-step run: `python -m benchmarks.trace_page`."""

import statistics
import tempfile
import time
from pathlib import Path

from agent.cli.main import main as darner
from agent.domain.task import Task
from agent.journal.events import RunStarted
from agent.journal.log import Journal
from tests.support.browser import chromium
from tests.trace.conftest import turn

TURNS = 500
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"


def main():
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        journal = Journal(Path(folder, "journal.jsonl"))
        task = Task(key="k", origin="text", title="A long run", start="a", base="a", target="main")
        journal.append(RunStarted(version="1", task=task))
        for number in range(TURNS):
            for event in turn(number, "a line of source code, or of a tool's output " * 5):
                journal.append(event)
        started = time.perf_counter()
        darner(["trace", folder])
        written, path = time.perf_counter() - started, Path(folder, "trace.html")
        times = []
        for _ in range(5):
            page = browser.new_page()
            page.goto(path.as_uri())
            times.append(page.evaluate(PAINTED))
        print(f"{TURNS} turns, each with a tool call: {path.stat().st_size / 1e6:.1f} MB, written in {written:.2f} s")
        print(f"loaded and painted in {statistics.median(times):.0f} ms (median of {len(times)})")


if __name__ == "__main__":
    main()
