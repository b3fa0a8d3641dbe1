"""Darner's own time in each turn of a scripted 200-turn run: `python -m benchmarks.turn_overhead`.

A turn lasts from one reply to the next. Taken off is only the CPU time that the stand-in, in its own process,
needed to answer, so the SDK, the tool, the snapshot, the journal and the checkpoint all count. No turn runs a command.
"""

import multiprocessing
import os
import statistics
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from agent.journal.folder import ResultFolder
from agent.triggers.text import task_from_text
from agent.wiring.settings import settings_at
from agent.wiring.solve import solve
from agent.workspace.repository import open_repository
from tests.support.messages import MessagesServer, call
from tests.support.project import Project
from tests.support.scripts import GIVE_UP, Dial, edit, role_of

TURNS = 200
FILES = 2000
KINDS = ("read", "search", "edit")
SUMMARY = call("submit_summary", goal="Fix it.", done=["m2.py"], decisions=[], todo=["Go on."], dropped=[])


def turn_for(number):
    path = f"package{number % 40}/m{number}.py"
    read, search = call("read_file", path=path), call("search", pattern=f"f{number}_3")
    return (read, search, edit(path, "return 7\n", "return 70\n"))[number % 3] if number < TURNS else GIVE_UP


def serve(pipe):
    numbers = iter(range(TURNS + 1))
    script = Dial.script(coder=lambda _: turn_for(next(numbers)), summary=[SUMMARY])
    with MessagesServer(script) as server:
        pipe.send(server.environ)
        while pipe.recv():
            pipe.send(time.process_time())
        pipe.send((server.cached_share, sum(role_of(asked) == "coder" for asked in server.requests)))


def measure(root, pipe):
    project = Project(root / "project")
    body = "".join(f"def f{{0}}_{line}():\n    return {line}\n\n\n" for line in range(20))
    project.commit(Dial.FILES | {f"package{n % 40}/m{n}.py": body.format(n) for n in range(FILES)})
    environ, marks = {"PATH": os.environ["PATH"], "XDG_CACHE_HOME": str(root)} | pipe.recv(), []

    def mark(entry):
        if entry.event.type == "model_called" and entry.event.role == "coder":
            pipe.send(True)
            marks.append(time.perf_counter() - pipe.recv())

    with open_repository(project.root) as repo:
        task = task_from_text(Dial.ISSUE, repo)
        settings = settings_at(repo, task.start, {"max_turns": 2 * TURNS, "max_cost_usd": 100})
        solve(task, settings, repo, ResultFolder(root / "result"), environ=environ, listeners=[mark])
    return [1000 * (after - before) for before, after in pairwise(marks)]


def main():
    pipe, far_end = multiprocessing.Pipe()
    server = multiprocessing.Process(target=serve, args=(far_end,), daemon=True)
    server.start()
    with tempfile.TemporaryDirectory() as root:
        turns = measure(Path(root), pipe)
    pipe.send(False)
    cached, requests = pipe.recv()
    print(f"{requests} coder requests on {FILES} files; {cached:.0%} of the input was cacheable")
    rows = {"all": turns, "first 50": turns[:50], "last 50": turns[-50:]}
    for name, times in (rows | {kind: turns[offset::3] for offset, kind in enumerate(KINDS)}).items():
        print(f"{name:9} median {statistics.median(times):5.1f} ms")


if __name__ == "__main__":
    main()
