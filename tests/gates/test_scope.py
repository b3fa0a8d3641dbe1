import pytest

from gates import scope
from gates.change import Change
from gates.policy import Policy, ScopePolicy

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
ELF = b"\x7fELF\2\1\1" + bytes(200)
OVERRIDE = "\u202e"


def blocks(after, before=None, **limits):
    findings = scope.check(Change.from_contents(before or {}, after), Policy(ScopePolicy(**limits)))
    return [(f.rule, f.path) for f in findings if f.blocking]


@pytest.mark.parametrize(
    "path", [".github/workflows/ci.yml", ".GitHub/Workflows/ci.yml", ".github/darner.yaml", "docs/CODEOWNERS", "db/x"]
)
def test_a_protected_path_cannot_be_added_changed_deleted_or_moved(path):
    refused = [("protected-path", path)]
    policy = {"protected_paths": ("db/", "!*.yml")}
    assert blocks({path: "a"}, **policy) == refused
    assert blocks({path: "b"}, {path: "a"}, **policy) == refused
    assert blocks({}, {path: "a"}, **policy) == refused
    assert blocks({"elsewhere": "a"}, {path: "a"}, **policy) == refused
    assert blocks({path: "a"}, {"elsewhere": "a"}, **policy) == refused


def test_look_alike_paths_pass():
    paths = [
        "docs/workflows.md",
        "examples/.github/workflows/ci.yml",
        ".github/ISSUE_TEMPLATE/a.md",
        "src/codeowners.py",
    ]
    assert blocks(dict.fromkeys(paths, "a")) == []


def test_the_repositorys_own_semgrep_rules_are_protected():
    assert scope.protected_paths(Policy(semgrep_rules=("./policy/rules/",)))("policy/rules/a.yml")


def test_both_ends_of_a_rename_must_be_allowed():
    assert blocks({"src/a": "a", "src/b": "b"}, {"lib/a": "a"}, allowed_paths=("src/",)) == [
        ("outside-allowed-paths", "lib/a")
    ]


def test_size_limits():
    assert blocks({"a": "1\n", "b": "2\n"}, max_files=2, max_added_lines=2) == []
    assert blocks({"a": "1\n", "b": "2\n"}, max_files=1) == [("too-many-files", "b")]
    assert blocks({"a": "1\n", "b": "2\n3\n"}, max_added_lines=2) == [("too-many-lines", "b")]
    assert blocks({"a": "x" * 1025}, max_file_kb=1) == [("large-file", "a")]


def test_lock_files_moves_and_deletions_do_not_count_towards_size():
    before = {"a": "1\n" * 9, "gone": "2\n" * 9}
    assert (
        blocks({"b": before["a"], "uv.lock": "3\n" * 999}, before, max_files=1, max_added_lines=1, max_file_kb=1) == []
    )


@pytest.mark.parametrize(
    ("path", "content", "blocked"),
    [
        ("tool", ELF, True),
        ("logo.png", ELF, True),
        ("lib.so", PNG, True),
        ("tests/fixtures/tool", ELF, True),
        ("docs/logo.png", PNG, False),
        ("tests/fixtures/sample.bin", bytes(range(256)), False),
        ("notes.txt", "wide text".encode("utf-16"), False),
    ],
)
def test_binaries(path, content, blocked):
    assert blocks({path: content}) == [("binary", path)] * blocked


@pytest.mark.parametrize(
    ("target", "blocked"),
    [("/etc/hosts", True), ("../../up", True), ("../.git/config", True), ("link/../..", True), ("../README", False)],
)
def test_symlinks(project, target, blocked):
    base = project.commit({"docs/a": "a"})
    (project.root / "docs/b").symlink_to(target)
    project.commit()
    findings = scope.check(Change.from_git(project.root / ".git", base, "HEAD"), Policy())
    assert [f.rule for f in findings] == ["symlink"] * blocked


def test_a_submodule_is_pointed_out(project):
    base = project.commit({"a": "a"})
    project.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},lib")
    findings = scope.check(Change.from_git(project.root / ".git", base, project.git("write-tree")), Policy())
    assert [(f.rule, f.blocking) for f in findings] == [("submodule", False)]


@pytest.mark.parametrize(
    ("path", "text", "rule"),
    [
        ("a.py", f"ok = True  # {OVERRIDE} nimda", "direction-character"),
        ("a.py", f"ok = 'שלם {OVERRIDE}'", "direction-character"),
        (f"a{OVERRIDE}yp.txt", "", "direction-character"),
        ("AGENTS.md", "Be brief.\U000e0041\U000e0042", "invisible-character"),
        ("a.js", "const { a, \u3164 } = query", "invisible-character"),
        ("a.py", "greeting = 'שלם\u200f 👩\u200d💻 ❤\ufe0f'\nescape = '\\u202e'", None),
        ("a.md", "\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f", None),
        ("locale/he.po", 'msgstr "\u2067שלם\u2069"', None),
    ],
)
def test_invisible_characters(path, text, rule):
    assert blocks({path: text}) == ([(rule, path)] if rule else [])
