import pytest

from agent.tools.guides import Guides, stale_references
from agent.tools.shown import Shown
from agent.workspace.repository import open_repository

FILES = {"src/shop/cart.py", "docs/my notes.md", "pkg/README.md", "Makefile"}


@pytest.mark.parametrize(
    "text",
    [
        "`shop/cart.py`, `src/shop/`, `./src/shop/cart.py:12` and `src/shop/cart.py::Cart`",
        "[a](../docs/my%20notes.md#top), [b](README.md), [c](/Makefile), [d](../docs) and [e](../../../issues)",
        "`os.path`, `and/or`, `python/3.12`, `dist/index.js`, `path/to/test.py` and `example.com/x/y.git`",
        "```\n`old/gone.py`\n```\nAsk someone@example.md or @maintainer.",
    ],
)
def test_what_exists_or_is_no_path_is_not_flagged(text):
    assert stale_references(text, "pkg", FILES) == []


def test_files_folders_links_and_imports_that_are_gone_are():
    text = "`src/till.py:3`, `src/old/`, `op/cart.py`, [x](gone.md#a), [y](cart.py), `src/till.py`\n@docs/style.md"
    gone = ["src/till.py", "src/old/", "op/cart.py", "gone.md", "cart.py", "docs/style.md"]
    assert stale_references(text, "", FILES) == gone


def test_each_text_loads_once_outermost_first_with_its_imports(project):
    (project.root / "web").mkdir()
    (project.root / "web/AGENTS.md").symlink_to("../docs/web.md")
    files = {
        "AGENTS.md": "Root rule.\r\n".encode("utf-16"),
        "CLAUDE.md": "Root rule.\n",
        "shop/CLAUDE.md": "@AGENTS.md\n@../docs/money.md\n",
        "shop/AGENTS.md": "Shop rule.\n",
        "docs/money.md": "Money rule.\n@../shop/CLAUDE.md\n",
        "docs/web.md": "Web rule.\n",
    }
    commit = project.commit(files)
    with open_repository(project.root) as repo:
        guides, shown = Guides(repo, commit), Shown()
        rules = [
            [line for line in guides.for_path(path, shown).splitlines() if "rule" in line]
            for path in ("shop/deep/cart.py", "shop/till.py", "web/app.js")
        ]
    assert rules == [["Root rule.", "Shop rule.", "Money rule."], [], ["Web rule."]]
