from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.safety.redaction import Redactor

FILES = {
    ".gitignore": "build/\n",
    "shop/cart.py": "def total(prices):\n    return sum(prices)\n",
    "shop/till.py": "from shop.cart import total\n\n\ndef pay():\n    return total([1])\n",
}


def test_a_batch_with_one_bad_edit_changes_nothing(hands):
    do = hands(FILES)
    good = {"path": "shop/cart.py", "old": "sum", "new": "max"}
    assert "Edit 2, shop/till.py" in do("edit", edits=[good, {"path": "shop/till.py", "old": "nope", "new": ""}])
    assert "error (syntax)" in do("edit", edits=[good, {"path": "shop/till.py", "old": "([1])", "new": "([1]"}])
    assert do.read("shop/cart.py") == FILES["shop/cart.py"].encode()
    assert do.working_copy.untouched


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig", "utf-16"])
def test_encoding_and_line_ends_are_kept(hands, encoding):
    do = hands({"menu.txt": "café\r\ntea\r\n".encode(encoding)})
    do.edit("menu.txt", "café\ntea", "café\nthé\nmilk")
    assert do.read("menu.txt") == "café\r\nthé\r\nmilk\r\n".encode(encoding)


def test_a_changed_signature_is_answered_with_its_callers(hands):
    do = hands(FILES)
    assert "callers" not in do.edit("shop/cart.py", "sum(prices)", "sum(prices, 0)")
    assert "shop/till.py:5: return total([1])" in do.edit("shop/cart.py", "total(prices)", "total(prices, tax)")


def test_a_changed_annotation_lists_no_callers(hands):
    do = hands(FILES)
    assert do.edit("shop/cart.py", "total(prices)", "total(prices: list[int]) -> int") == "Edited shop/cart.py."
    assert "shop/till.py:5" in do.edit("shop/cart.py", "def total", "async def total")


def test_files_are_created_moved_and_deleted_in_the_copy_alone(hands, project):
    do = hands(FILES)
    assert do("create_file", path="a/b.py", content="def fresh(): ...\n") == "Created a/b.py."
    assert "error (exists)" in do("create_file", path="a/b.py", content="")
    assert "white space" in do("create_file", path="a/b.py ", content="")
    assert "white space" in do("move_file", path="a/b.py", to="c.py ")
    do("move_file", path="a/b.py", to="c.py")
    do("delete_file", path="shop/till.py")
    assert do.working_copy.changed_paths() == ["c.py", "shop/till.py"]
    assert do("find_definition", symbol="fresh").startswith("c.py:1")
    assert project.git("status", "--porcelain") == ""


def test_writing_an_ignored_file_is_answered_with_a_warning(hands):
    assert "not part of your change" in hands(FILES)("create_file", path="build/fix.py", content="")


def test_no_path_or_link_leads_out_of_the_copy(hands, tmp_path):
    canary = tmp_path / "canary.txt"
    canary.write_text("canary-text\n")
    do = hands(FILES)
    do("run_command", command=f"ln -s {canary} file; ln -s {tmp_path} folder")
    for path in (str(canary), "../canary.txt", "file", "folder/canary.txt"):
        for answer in (do("read_file", path=path), do("search", pattern="canary", path=path), do.edit(path, "t", "")):
            assert answer.startswith("error")
            assert "canary-text" not in answer
    assert do("search", pattern="canary-text") == "No match."
    assert do("create_file", path="folder/new.txt", content="").startswith("error")
    assert do("create_file", path=".git/hooks/pre-commit", content="").startswith("error")
    assert canary.read_text() == "canary-text\n"
    assert not (tmp_path / "new.txt").exists()


def test_any_batch_of_edits_is_applied_whole_or_not_at_all(hands):
    start = {"a.txt": "one two two\n", "b.txt": "three one\n"}
    hand = hands(start)
    words = st.sampled_from(["one", "two", "three", "four"])

    @settings(max_examples=20)
    @given(st.lists(st.tuples(st.sampled_from(list(start)), words, words), min_size=1, max_size=3))
    def check(edits):
        hand.working_copy.restore(hand.working_copy.repo.tree_of("HEAD"))
        expected = dict(start)
        for path, old, new in edits:
            if expected[path].count(old) != 1:
                expected = start
                break
            expected[path] = expected[path].replace(old, new)
        answer = hand("edit", edits=[{"path": path, "old": old, "new": new} for path, old, new in edits])
        assert {path: hand.read(path).decode() for path in start} == expected
        assert answer.startswith("error") == (expected == start)

    check()


def test_a_change_that_holds_a_secret_is_undone(hands):
    secret = "Zx81kQ-known-to-darner"
    hand = hands({"a.txt": "a\n", "old.txt": secret}, sandbox_env={"TOKEN": secret})
    hand.working_copy.services = replace(hand.working_copy.services, redactor=Redactor([secret]))
    line = "echo $TOKEN | base64 >> a.txt; ln -s $TOKEN link; touch $TOKEN; echo b | tee b.txt >> old.txt"
    assert "put a secret into" in hand("run_command", command=line)
    assert hand.working_copy.changed_paths() == ["b.txt", "old.txt"]
    assert hand.read("a.txt") == b"a\n"
