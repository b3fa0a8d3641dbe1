import pytest

from agent.workspace.filters import unfiltered_files
from agent.workspace.repository import open_repository
from tests.support.workspaces import output, workspace_of

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 4\n"
START = {
    ".gitattributes": "*.csv filter=lfs -text\nsmall/*.csv !filter\nkeys/* filter=git-crypt\n*.ipynb filter=nbstripout",
    "old.csv": POINTER,
    "keys/old": "ciphertext\n",
    "plain.txt": "a,b\n",
}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"new.csv": "a,b\n"}, {"new.csv": True}),
        ({"old.csv": "a,b\n1,2\n"}, {"old.csv": True}),
        ({"plain.txt": None, "moved.csv": "a,b\n"}, {"moved.csv": True}),
        ({".gitattributes": "", "keys/new": "words\n"}, {"keys/new": True}),
        ({"data/.gitattributes": "* filter=lfs\n.git* !filter\n", "data/a": "x"}, {"data/a": True}),
        ({"book.ipynb": "{}"}, {"book.ipynb": False}),
        ({"new.csv": POINTER, "empty.csv": "", "small/a.csv": "a\n", "old.csv": None}, {}),
        ({"keys/old": None, "keys/moved": "ciphertext\n"}, {}),
    ],
)
def test_a_file_that_would_skip_its_filter_is_named(project, files, expected):
    start, end = project.commit(START), project.commit(files)
    with open_repository(project.root) as repo:
        assert {each.path: each.blocking for each in unfiltered_files(repo, start, end)} == expected


def test_what_git_converts_by_itself_is_converted(project):
    project.commit({".gitattributes": "*.bat eol=crlf\n*.c ident\n*.ps1 working-tree-encoding=UTF-16LE\n"})
    with workspace_of(project) as workspace, workspace.copy("HEAD") as copy:
        output(copy, r"printf 'a\r\n' > a.bat; printf '$Id: 12 $' > a.c; printf 'h\0i\0' > a.ps1")
        tree = copy.snapshot()
        assert [workspace.repo.read(tree, name) for name in ("a.bat", "a.c", "a.ps1")] == [b"a\n", b"$Id$", b"hi"]
