import shutil

import pytest

FILES = {
    "shop/cart.py": "class Cart:\n    def total(self):\n        return self.discount\n",
    "shop/mail.py": "def send(cart):\n    pass\n",
}
ISSUE = "Cart total ignores the discount\n"


@pytest.mark.parametrize("with_git", [True, False])
def test_json(project, with_git):
    project.commit(FILES)
    project.write({"issue.md": ISSUE.encode("utf-16")})
    if not with_git:
        shutil.rmtree(project.root / ".git")
    before = set(project.root.rglob("*"))

    ran = project.darner("locate", "--issue-file", "issue.md", "--json")

    assert [hit["path"] for hit in ran.json["files"]] == ["shop/cart.py", "shop/mail.py"]
    best = ran.json["files"][0]
    assert "`Cart.total`" in best["why"]
    assert best["symbols"][0] == {
        "name": "Cart.total",
        "kind": "method",
        "signature": "def total(self)",
        "first_line": 2,
        "last_line": 3,
    }
    assert set(project.root.rglob("*")) == before


def test_text_from_standard_input_with_the_folders_settings(project, tmp_path):
    project.write(FILES | {".github/darner.yml": "index_exclude: [cart.py]\n"})

    ran = project.darner("locate", "-", "--top", "1", "--cache-dir", tmp_path / "cache", stdin=ISSUE)

    assert ran.stdout.startswith(" 1. shop/mail.py\n")
    assert " 2. " not in ran.stdout
    assert any((tmp_path / "cache").iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Say what to look for"),
        (["--issue-file", "missing.md"], "Cannot read the issue file missing.md"),
        ([" "], "is empty"),
        (["task", "--top", "0"], "at least 1"),
    ],
)
def test_bad_usage(project, arguments, message):
    ran = project.darner("locate", *arguments)

    assert ran.returncode == 2
    assert message in ran.stderr
