import subprocess
import sys

from agent.index import workers
from agent.index.facts import FileFacts
from agent.index.syntax import analyse
from agent.index.workers import AnalysisJob, analyse_all

JOBS = [AnalysisJob("python", b"def function_%d(): pass\n" % number + b"# filler\n" * 12_000) for number in range(9)]

CRASHING_WORKER = """
import os
from agent.index import workers
analyse = workers.analyse
workers.analyse = lambda language, data: os._exit(1) if b"function_1" in data else analyse(language, data)
workers._serve()
"""


def test_workers_give_what_one_process_would_and_import_nothing_from_the_folder(tmp_path, monkeypatch):
    for name in ("json.py", "agent.py", "sitecustomize.py"):
        (tmp_path / name).write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", ".")

    assert analyse_all(JOBS) == [analyse(*job).encode() for job in JOBS]
    assert not (tmp_path / "ran").exists()


def test_a_file_that_kills_its_worker_is_still_searchable_and_costs_no_other(monkeypatch):
    command, pipe = [sys.executable, "-c", CRASHING_WORKER], subprocess.PIPE
    monkeypatch.setattr(workers, "_start_worker", lambda: subprocess.Popen(command, stdin=pipe, stdout=pipe))

    facts = [FileFacts.decode(data) for data in analyse_all(JOBS[:3])]

    assert [set(each.names) for each in facts] == [{"function_0"}, set(), {"function_2"}]
    assert facts[1].holds(["filler"])
