import pytest

from gates.change import Change


def between(project, base, head="HEAD"):
    return Change.from_git(project.root / ".git", base, head)


def test_added_changed_renamed_and_deleted_files(project):
    body = "".join(f"line {n}\n" for n in range(20))
    base = project.commit({"a.txt": "one\ntwo\nthree\n", "old.txt": body, "gone.txt": "bye\n", "same.txt": "same\n"})
    project.commit(
        {"a.txt": "one\n2\nthree\n4", "old.txt": None, "new.txt": body + "more\n", "gone.txt": None, "b.txt": "b\n"}
    )

    change = between(project, base)

    assert {f.path: (f.old_path, f.added_lines, f.removed_lines) for f in change.files} == {
        "a.txt": ("a.txt", [(2, "2"), (4, "4")], [(2, "two")]),
        "b.txt": (None, [(1, "b")], []),
        "gone.txt": ("gone.txt", [], [(1, "bye")]),
        "new.txt": ("old.txt", [(21, "more")], []),
    }
    assert change.read_base("same.txt") == b"same\n"
    assert change.read_head("gone.txt") is None


@pytest.mark.parametrize("path", ["x b/y", 'quo"te.txt', "tab\there", "new\nline", "naïve ☃.py", "-dash"])
def test_unusual_paths_arrive_intact(project, path):
    base = project.commit({path: "a\n"})
    project.commit({path: "a\nb\n"})
    assert [(f.path, f.added_lines) for f in between(project, base).files] == [(path, [(2, "b")])]


@pytest.mark.parametrize(
    ("old", "new", "added"),
    [
        (b"a\n", b"a\nb\rhidden\n", [(2, "b\rhidden")]),
        (b"a\nb\n", b"a\r\nb\r\nc\r\n", [(3, "c")]),
        ("a\n".encode("utf-16"), "a\nb\n".encode("utf-16"), [(2, "b")]),
        ("aa\n".encode("utf-16-le"), "aa\nb\n".encode("utf-16-le"), [(2, "b")]),
        (b"a\n", b"a\n// \0\nb\n", [(2, "// \0"), (3, "b")]),
        (b"a\n", b"a\ncaf\xe9\n", [(2, "café")]),
        (b"-- a\nz\n", b"++ b\n@@ -1 +1 @@\nz\nq\n", [(1, "++ b"), (2, "@@ -1 +1 @@"), (4, "q")]),
        (b"\x89PNG\0\0\0\x01", b"\x89PNG\0\0\0\x02", []),
    ],
)
def test_no_way_of_saving_a_file_hides_an_added_line(project, old, new, added):
    base = project.commit({"f": old})
    project.commit({"f": new})
    assert between(project, base).files[0].added_lines == added


def test_attributes_cannot_hide_a_diff(project):
    base = project.commit({"f.py": "a\n", ".gitattributes": "* -diff\n"})
    project.commit({"f.py": "a\nb\n"})
    assert between(project, base).files[0].added_lines == [(2, "b")]


def test_commits_show_what_the_net_change_does_not(project):
    base = project.commit({"a": "a\n"})
    first = project.commit({"b": "b\n"})
    second = project.commit({"b": None})

    change = between(project, base)

    assert change.files == ()
    assert [(commit, files[0].new) for commit, files in change.commits()] == [(first, b"b\n"), (second, None)]
    assert list(between(project, f"{base}^{{tree}}").commits()) == []


def test_contents_in_memory_find_renames():
    change = Change.from_contents({"a": "1\n2\n3\n", "b": "x\n"}, {"c": "1\n2\n3\n4\n", "d": "y\n"})
    assert [(f.path, f.old_path, f.is_renamed) for f in change.files] == [
        ("b", "b", False),
        ("c", "a", True),
        ("d", None, False),
    ]


def test_a_replaced_object_does_not_hide_a_change(project):
    base = project.commit({"a.txt": "old\n"})
    project.commit({"a.txt": "new\n"})
    project.git("replace", project.git("rev-parse", "HEAD:a.txt"), project.git("rev-parse", f"{base}:a.txt"))

    assert between(project, base).files[0].added_lines == [(1, "new")]


def test_a_line_of_the_base_is_found_in_the_head():
    [file] = Change.from_contents({"a": "a\nb\nc\nd\ne\n"}, {"a": "a\nx\ny\nc\ne\nf\n"}).files
    assert [list(file.lines_in_place_of(line)) for line in range(1, 6)] == [[1], [2, 3], [4], [], [5]]
