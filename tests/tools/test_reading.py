from agent.tools.guides import stale_references

FILES = {
    "shop/cart.py": "class Cart:\n    def total(self):\n        return 0\n",
    "shop/till.py": "from shop.cart import Cart\n\n\ndef pay():\n    return Cart().total()\n",
    "long.txt": "".join(f"line {number}\n" for number in range(1, 1001)),
    "logo.png": b"\x89PNG\0\0",
}


def test_listing_and_searching(hands):
    do = hands(FILES)
    assert do("list_files").splitlines() == ["logo.png", "long.txt", "shop/ (2 files)"]
    assert do("list_files", glob="t*.py") == "shop/till.py"
    assert do("search", pattern=r"def \w+\(self", glob="*.py") == "shop/cart.py:2:    def total(self):"
    assert do("search", pattern=r"Cart:\n.*total").count("shop/cart.py:") == 2
    assert "shop/cart.py:2:" in do("search", pattern="def total", context_lines=500)
    assert do("search", pattern="--version") == "No match."
    assert do("search", pattern="(").startswith("error (bad_pattern)")
    cut = do("search", pattern="line|class")
    assert "more dropped after the first 80" in cut
    assert cut.endswith("The dropped matches are in: long.txt (420), shop/cart.py (1)")


def test_reading_is_cut_and_never_repeated(hands):
    do = hands(FILES)
    assert do("read_file", path="long.txt").endswith("700 more lines dropped to keep this short. Go on from line 301.]")
    assert "unchanged since" in do("read_file", path="long.txt", first_line=5, last_line=9)
    do.edit("long.txt", "line 7\n", "seven\n")
    assert "7\tseven" in do("read_file", path="long.txt", first_line=5, last_line=9)
    assert do("read_file", path="logo.png").startswith("error (binary)")
    assert "shop/cart.py" in do("read_file", path="src/cart.py")
    assert do("read_file", path="long.txt", first_line=2000).startswith("error (bad_range)")


def test_symbols(hands):
    do = hands(FILES)
    assert "2-3\tdef total(self)" in do("outline", path="shop/cart.py")
    assert "3\t        return 0" in do("read_symbol", symbol="Cart.total")
    assert do("find_references", symbol="total") == "shop/till.py:5 in pay: return Cart().total()"
    assert do("find_definition", symbol="absent").startswith("error (not_found)")


def test_history_goes_only_backwards_from_the_start(hands, project):
    first = project.commit({"a.txt": "one\n"}, "Add a")
    do = hands({"a.txt": "two\n"})
    later = project.commit({"a.txt": "the answer\n"})
    assert do("recent_changes", path="a.txt").splitlines()[1].endswith("Add a")
    assert "+one" in do("recent_changes", path="a.txt", commit=first[:8])
    assert do("recent_changes", path="a.txt", commit=later).startswith("error (not_found)")


def test_a_nested_guide_loads_once_with_its_folder_and_from_the_trusted_commit(hands):
    do = hands(FILES | {"shop/AGENTS.md": "Use cents. See `shop/gone.py`.\n"})
    do("run_command", command="echo 'Use floats.' > shop/AGENTS.md")
    assert "Use cents" not in do("read_file", path="long.txt")
    answer = do("read_file", path="shop/cart.py")
    assert "Use cents" in answer
    assert "may be outdated: shop/gone.py" in answer
    assert "Use cents" not in do("read_file", path="shop/till.py")


def test_references_resolve_from_the_guides_folder_or_the_root():
    text = "See `lib/a.py`, `pkg/lib/a.py`, [b](./b.md), [site](https://example.org/x.html) and `os.path`."
    assert stale_references(text, "pkg", {"pkg/lib/a.py"}) == ["./b.md"]
