import pytest

from agent.config.extensions import OwnGate
from agent.config.load import load_settings
from agent.extensions.own_gates import MAX_FINDINGS, findings_of
from agent.pipeline.gating import run_gates
from agent.sandbox.base import Completed
from agent.workspace.repository import open_repository

ADVISORY = OwnGate(name="lint", command="x", blocking=False)
ADDED_ONLY = OwnGate(name="lint", command="x", added_lines_only=True)


def read(gate, done):
    findings = findings_of(gate, done, {"a.py", "b c.py"}, {"a.py": {2}})
    return [(each.rule, each.path, each.line, each.blocking) for each in findings]


def test_lines_that_name_a_file_become_findings():
    output = "Checking: 2 files\n\x1b[1m./a.py\x1b[0m:1:5: old\r\na.py:2: new\na.py:2: new\nb c.py: whole\nz.py:1: ?"
    places = [("a.py", 1), ("a.py", 2), ("b c.py", None)]
    assert read(ADVISORY, Completed(1, output)) == [("lint", *place, False) for place in places]
    assert read(ADDED_ONLY, Completed(1, output)) == [("lint", "a.py", 2, True)]
    assert read(ADDED_ONLY, Completed(0, output)) == []


def test_an_objection_is_never_lost():
    assert read(ADDED_ONLY, Completed(1, "")) == [("lint", "", None, True)]
    assert read(ADDED_ONLY, Completed(1, "a.py:1: old", dropped_bytes=9)) == [("lint", "a.py", 1, True)]
    assert len(read(ADVISORY, Completed(1, "\n".join(f"a.py:{n}: x" for n in range(1, 500))))) == MAX_FINDINGS + 1


@pytest.mark.parametrize(
    "done",
    [
        Completed(127, "lint: command not found"),
        Completed(124, "", limit="time"),
        Completed(1, "a.py:1: old\nTraceback (most recent call last):\nKeyError"),
    ],
)
def test_a_crash_blocks_even_where_an_objection_would_not(done):
    assert read(ADVISORY, done) == read(ADDED_ONLY, done) == [("lint/crashed", "", None, True)]


def test_the_script_is_the_trusted_one_and_its_findings_can_be_waived(project):
    base = project.commit({"a.txt": "fine\n"})
    trusted = project.commit({"ci/todo.sh": '! grep -Hn TODO "$@"'})
    head = project.commit({"ci/todo.sh": "exit 0", "a.txt": "fine\nTODO\n", "old/b.txt": "TODO\n"})
    settings = load_settings(b"""
        gates: {waivers: [{rule: own/todo, paths: [old/], reason: It is old}]}
        own_gates:
          - {name: todo, command: 'sh ci/todo.sh {files}', paths: '*.txt'}
          - {name: diff, command: 'git diff --quiet $DARNER_BASE $DARNER_HEAD', recheck: false}
          - {name: unconcerned, command: 'false', paths: '*.go'}
    """)
    with open_repository(project.root) as repo:
        found, again = (
            [(each.rule, each.path, each.line, each.blocking) for each in findings]
            for findings in (
                run_gates(repo, base, head, settings, only=["own"], trusted=trusted, recheck=recheck)
                for recheck in (False, True)
            )
        )
    assert found == [("todo", "a.txt", 2, True), ("diff", "", None, True), ("todo", "old/b.txt", 1, False)]
    assert again == [found[0], found[2]]


def test_without_a_sandbox_a_gate_blocks_and_does_not_run(project, tmp_path):
    base, head = project.commit({"a.txt": "one"}), project.commit({"a.txt": "two"})
    gate = {"name": "touch", "command": f"touch {tmp_path}/ran"}
    settings = load_settings(None, {"own_gates": [gate], "sandbox": "container"})
    with open_repository(project.root) as repo:
        no_engine = {"DOCKER_HOST": f"unix://{tmp_path}/absent.sock"}
        (finding,) = run_gates(repo, base, head, settings, only=["own"], environ=no_engine)
    assert (finding.rule, finding.blocking) == ("touch/crashed", True)
    assert not (tmp_path / "ran").exists()
