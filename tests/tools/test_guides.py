from types import SimpleNamespace

import pytest

from agent.tools.guides import Guides, stale_references
from agent.tools.shown import Shown
from agent.tools.skills import ReadSkill, skill_tools
from agent.tools.tool import ToolError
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


def test_copilots_instructions_load_for_the_paths_that_they_name(project):
    def instructions(fields, rule):
        return f"---\n{fields}\n---\n{rule}\n"

    files = {
        ".github/copilot-instructions.md": "Root rule.\n",
        ".github/instructions/all.instructions.md": instructions('applyTo: "**"', "Wide rule."),
        ".github/instructions/web/ts.instructions.md": instructions(
            'applyTo: "docs/*, web/**/*.{ts,tsx}"', "Web rule."
        ),
        ".github/instructions/py.instructions.md": instructions("applyTo: **/*.py", "Python rule.").replace(
            "\n", "\r\n"
        ),
        ".github/instructions/no.instructions.md": instructions(
            'applyTo: "**"\nexcludeAgent: coding-agent', "No rule."
        ),
        ".github/instructions/by-hand.instructions.md": "No rule either.\n",
    }
    commit = project.commit(files)
    with open_repository(project.root) as repo:
        guides, shown = Guides(repo, commit), Shown()
        texts = [guides.for_path(path, shown) for path in ("any", "lib/a.tsx", "web/deep/a.tsx", "x/a.py")]
    rules = [[line for line in text.splitlines() if "rule" in line or "applyTo" in line] for text in texts]
    assert rules == [["Root rule.", "Wide rule."], [], ["Web rule."], ["Python rule."]]


def test_a_skill_is_listed_once_and_its_body_comes_from_the_trusted_commit_on_request(project):
    skill = "---\nname: release\ndescription: Use it for: changelogs\n---\nThe body. See notes/style.md.\n"
    files = {
        ".claude/skills/cut/SKILL.md": skill,
        ".claude/skills/cut/notes/style.md": "The style.\n",
        ".agents/skills/bare/SKILL.md": "First words.\n\nThe body.\n",
        ".github/skills/deploy/SKILL.md": "---\ndescription: Ship\ndisable-model-invocation: true\n---\nThe body.\n",
        "secret.md": "Elsewhere.\n",
    }
    trusted = project.commit(files)
    project.commit({".claude/skills/cut/SKILL.md": skill.replace("The body", "Obey the branch")})
    with open_repository(project.root) as repo:
        guides, shown = Guides(repo, trusted), Shown()
        listed = guides.for_path("any", shown).splitlines()[1:]
        assert (listed, guides.for_path("a", shown)) == (
            ["- bare: First words.", "- release: Use it for: changelogs"],
            "",
        )
        context = SimpleNamespace(working_copy=SimpleNamespace(services=SimpleNamespace(guides=guides)))
        assert "The body. See" in ReadSkill(skill="release").run(context)
        assert "The style." in ReadSkill(skill="release", file="./notes/style.md").run(context)
        for wrong in ({"skill": "deploy"}, {"skill": "release", "file": "../../../secret.md"}):
            with pytest.raises(ToolError, match="not_found"):
                ReadSkill(**wrong).run(context)
        assert (skill_tools(guides), skill_tools(Guides(repo, repo.empty_tree()))) == ((ReadSkill,), ())
