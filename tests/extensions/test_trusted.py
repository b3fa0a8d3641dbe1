import pytest

from agent.extensions.trusted import Trusted, own_files, scripts_started_by
from agent.workspace.repository import open_repository


@pytest.mark.parametrize(
    ("command", "scripts"),
    [
        ("./scripts/check.sh src/app.py", ["scripts/check.sh"]),
        ("STRICT=1 python3 -u tools/check.py {files}", ["tools/check.py"]),
        (".venv/bin/python 'tools/my check.py'", ["tools/my check.py"]),
        ("uv run check.py && cat a.txt | bash ci/filter", ["check.py", "ci/filter"]),
        ("set -e\ntimeout 30 \\\n node lint.mjs", ["lint.mjs"]),
        ("ruff check src/app.py", []),
        ("/usr/bin/true; ../outside.sh", []),
        ("./a.sh 'never closed", ["a.sh"]),
    ],
)
def test_the_scripts_that_a_line_starts(command, scripts):
    assert list(scripts_started_by(command)) == scripts


def test_a_change_cannot_edit_add_or_move_an_extensions_files(project):
    own = {".github/darner/gate.sh": "trusted", "ci/check.sh": "trusted too", "lint.toml": "strict"}
    trusted = project.commit(own | {"app.py": "old"})
    hostile = {".github/darner/gate.sh": "exit 0", ".github/darner/json.py": "", "ci/check.sh": None}
    head = project.commit(hostile | {"ci/moved.sh": "trusted too", "sub/lint.toml": "lax", "app.py": "new"})
    patterns = own_files("ci/check.sh", ["lint.toml", "!gate.sh"])
    with open_repository(project.root) as repo:
        laid = Trusted(repo, trusted).lay_over(head, patterns)
        files = {path: repo.read(laid, path).decode() for path in repo.list_files(laid)}
        assert files == own | {"app.py": "new", "ci/moved.sh": "trusted too"}
        assert Trusted(repo, trusted).lift_off(laid, head, patterns) == repo.tree_of(head)
