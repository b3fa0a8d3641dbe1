import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.index.ranking.clues import MAX_CHARACTERS, Frame, read_clues

TRACES = {
    "python": ('  File "/env/shop/cart.py", line 12, in total', Frame("/env/shop/cart.py", 12, "total")),
    "python on windows": (
        r'  File "C:\a b\shop\cart.py", line 12, in total',
        Frame("C:/a b/shop/cart.py", 12, "total"),
    ),
    "pytest": ("shop/cart.py:12: in total", Frame("shop/cart.py", 12, "total")),
    "ipython": ("File ~/env/shop/cart.py:12, in Cart.total(self)", Frame("/env/shop/cart.py", 12, "total")),
    "node": ("    at Cart.total (/app/src/cart.ts:12:5)", Frame("/app/src/cart.ts", 12, "")),
    "jvm": ("\tat com.shop.Cart$Line.total(Cart.kt:12)", Frame("com/shop/Cart.kt", 12, "total")),
    "go": ("\t/build/shop/cart.go:12 +0x1d", Frame("/build/shop/cart.go", 12, "")),
    "rust": ("thread 'main' panicked at src/cart.rs:12:9:", Frame("src/cart.rs", 12, "")),
    "c#": (r"   at Shop.Cart.Total() in C:\src\Shop\Cart.cs:line 12", Frame("/src/Shop/Cart.cs", 12, "")),
    "ruby": ("\tfrom /app/lib/cart.rb:12:in 'total'", Frame("/app/lib/cart.rb", 12, "")),
    "php": ("#0 /app/src/Cart.php(12): total()", Frame("/app/src/Cart.php", 12, "")),
    "c": ("    #1 0x4f in total src/cart.c:12:3", Frame("src/cart.c", 12, "")),
}


@pytest.mark.parametrize("runtime", TRACES)
def test_stack_frames(runtime):
    line, frame = TRACES[runtime]

    assert read_clues(f"It crashes\n{line}\n").frames == [frame]


def test_the_innermost_frame_comes_first():
    python = read_clues('File "outer.py", line 1, in f\nFile "inner.py", line 1, in g')
    node = read_clues("at g (inner.js:1:1)\nat f (outer.js:1:1)")

    assert [frame.path for frame in python.frames + node.frames] == ["inner.py", "outer.py", "inner.js", "outer.js"]


def test_names_paths_and_messages():
    clues = read_clues(
        "\n# Wrong total\n<!-- Describe the bug -->\n"
        "from shop.cart import Cart\n`pay` calls Cart::total, see https://example.test/blob/main/shop/tax.py#L3\n"
        "ValueError: the cart is empty"
    )

    assert clues.title == "Wrong total"
    assert (clues.names["pay"], clues.names["calls"]) == (True, False)
    assert "Describe" not in clues.names
    assert {("Cart", "total"), ("shop", "cart", "Cart")} <= set(clues.dotted)
    assert "/blob/main/shop/tax.py" in clues.paths
    assert clues.messages == ["the cart is empty"]


def test_of_a_long_log_both_ends_are_read():
    clues = read_clues("first_word\n" + "noise\n" * MAX_CHARACTERS + "last_word")

    assert len(clues.text) <= MAX_CHARACTERS + 1
    assert {"first_word", "last_word"} <= clues.names.keys()


@given(st.text())
def test_any_text_can_be_read(text):
    clues = read_clues(text)

    assert clues.title_terms.keys() <= clues.terms.keys()
