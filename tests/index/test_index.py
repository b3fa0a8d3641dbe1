from concurrent.futures import ThreadPoolExecutor

import pytest

from agent.errors import BadInput
from agent.index.index import Index

SHOP = {
    "shop/__init__.py": "",
    "shop/tax.py": "def rate(country):\n    return 2\n",
    "shop/cart.py": """\
        from shop.tax import rate
        class Cart:
            def __init__(self):
                self.tax = rate("nl")
            def total(self):
                return 0
        """,
    "shop/stars.py": "def rate(film):\n    return rate(film.prequel)\ndef total():\n    pass\n",
    "tests/test_tax.py": "import subprocess\n",
    "tests/test_cart.py": "from shop.cart import Cart\ndef total():\n    Cart()\n",
    "tests/test_report.py": "from shop import tax\n",
    "tests/films/conftest.py": "",
    "tests/films/test_stars.py": "import shop.stars\n",
}


@pytest.mark.parametrize(
    ("name", "paths"),
    [
        ("total", ["shop/cart.py", "shop/stars.py", "tests/test_cart.py"]),
        ("Cart.total", ["shop/cart.py"]),
        ("Cart::total()", ["shop/cart.py"]),
        ("shop.stars.total", ["shop/stars.py"]),
        ("Other.total", []),
        ("", []),
    ],
)
def test_definitions(index_of, name, paths):
    assert [symbol.path for symbol in index_of(SHOP).definitions(name)] == paths


def test_references_say_where_they_are(index_of):
    references = index_of(SHOP).references("rate", limit=2)

    assert [tuple(reference) for reference in references] == [
        ("shop/cart.py", 1, "from shop.tax import rate", False, ""),
        ("shop/cart.py", 4, 'self.tax = rate("nl")', True, "Cart.__init__"),
    ]


def test_callers_leave_out_the_callers_of_a_namesake(index_of):
    index = index_of(SHOP)

    assert [(call.path, call.line) for call in index.callers(index.definitions("tax.rate")[0])] == [("shop/cart.py", 4)]


def test_callers_of_a_constructor_call_its_class(index_of):
    index = index_of(SHOP)

    assert [call.path for call in index.callers(index.definitions("Cart.__init__")[0])] == ["tests/test_cart.py"]


@pytest.mark.parametrize(
    ("changed", "tests"),
    [
        (["shop/tax.py"], ["tests/test_tax.py", "tests/test_report.py", "tests/test_cart.py"]),
        (["shop/stars.py", "tests/test_tax.py"], ["tests/test_tax.py", "tests/films/test_stars.py"]),
        (["tests/films/conftest.py"], ["tests/films/test_stars.py"]),
        (["README.md"], []),
        ([], []),
    ],
)
def test_related_tests(index_of, changed, tests):
    assert index_of(SHOP).related_tests(changed) == tests


@pytest.mark.parametrize(
    ("source", "test"),
    [
        ("src/line-item.ts", "src/__tests__/line-item.test.ts"),
        ("cart/line_item.go", "cart/line_item_test.go"),
        ("src/main/java/LineItem.java", "src/test/java/LineItemTest.java"),
        ("lib/line_item.rb", "spec/line_item_spec.rb"),
        ("Shop/LineItem.cs", "Shop.Tests/LineItemTests.cs"),
        ("shop/billing/__init__.py", "tests/billing/tests.py"),
    ],
)
def test_tests_are_paired_by_name(index_of, source, test):
    assert index_of({source: "", test: ""}).related_tests([source]) == [test]


def test_update_follows_edits_additions_and_deletions(index_of, project):
    index = index_of(SHOP)
    assert index.importers("shop/stars.py") == ["tests/films/test_stars.py"]
    edits = {
        "shop/tax.py": "def levy(): pass\n",
        "shop/new.py": "import shop.stars\n",
        "tests/films/test_stars.py": None,
    }
    project.write(edits)

    index.update(edits)

    assert [symbol.name for symbol in index.outline("shop/tax.py")] == ["levy"]
    assert index.importers("shop/stars.py") == ["shop/new.py"]


def test_updates_from_several_threads_are_all_kept(index_of, project):
    index = index_of(SHOP)
    added = {f"shop/m{number}.py": "def added(): pass\n" for number in range(20)}
    project.write(added)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda path: (index.update([path]), index.related_tests([path])), added))

    assert {symbol.path for symbol in index.definitions("added")} == set(added)


def test_excluded_files_stay_out_after_an_update(index_of):
    index = index_of(SHOP, exclude=["stars.*"])
    index.update(["shop/stars.py"])

    assert [symbol.path for symbol in index.definitions("rate")] == ["shop/tax.py"]


def test_a_missing_folder_is_refused(tmp_path):
    with pytest.raises(BadInput, match="not a folder"):
        Index.build(tmp_path / "nowhere")


def test_too_many_files_are_refused_without_listing_them_all(tmp_path):
    with pytest.raises(BadInput, match="over 500,000 files"):
        Index.build(tmp_path, paths=iter(lambda: "a.py", None))
