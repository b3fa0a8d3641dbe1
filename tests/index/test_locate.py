import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.index.index import Index
from agent.index.locate import fitted_weights, locate
from agent.index.ranking.search import SignalScore
from agent.index.ranking.signals import BROAD, CLOSE, NEARBY
from tests.support.project import Project

SHOP = {
    "shop/__init__.py": "from shop.ledger import settle\n",
    "shop/cart.py": """\
        from shop.pricing import apply_discount
        class Cart:
            def add_item(self, item):
                self.items.append(item)
            def total(self):
                return apply_discount(sum(self.items))
        """,
    "shop/pricing.py": """\
        def apply_discount(amount):
            if amount < 0:
                raise ValueError(f"A negative amount of {amount} cannot be rebated")
            return amount
        """,
    "shop/ledger.py": "def settle(account):\n    return account\ndef total(rows):\n    return sum(rows)\n",
    "shop/mail.py": "def send(to):\n    return to\ndef parseHeaders(raw):\n    return raw.split()\n",
    "web/src/basket.ts": "export function renderBadge(count: number) {\n  return count\n}\n",
    "api/src/main/java/com/shop/Stock.java": "package com.shop;\nclass Stock {\n  void reserve() {}\n}\n",
    "cmd/serve.go": "package main\nfunc listen() {}\n",
    "config/rates.yml": "vat: 19\n",
    "docs/cart.md": "The cart total is wrong when an item is added. Call `add_item`, then `total`.\n",
    "tests/test_cart.py": "def test_cart_total_is_wrong_when_an_item_is_added():\n    Cart().add_item(1)\n",
    "tests/test_mail.py": "from shop import mail\ndef test_newsletter_bounces():\n    mail.send(1)\n",
    "vendor/cart.py": "class Cart:\n    def total(self):\n        pass\n",
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("shop") / "project")
    project.write(SHOP)
    return Index.build(project.root)


@pytest.mark.parametrize(
    ("task", "path", "why"),
    [
        ("Header parsing drops a value", "shop/mail.py", "`parseHeaders`"),
        ("`Cart.total` is off by one", "shop/cart.py", "`Cart.total`"),
        ("shop.settle returns too early", "shop/ledger.py", "settle`"),
        ("renderBadge shows zero", "web/src/basket.ts", "`renderBadge`"),
        ("Update config/rates.yml for the new year", "config/rates.yml", "the task names this file"),
        ("Fix a typo in docs/cart.md", "docs/cart.md", "the task names this file"),
        ("It fails\nValueError: A negative amount of -3 cannot be rebated", "shop/pricing.py", "A negative amount"),
        ('It fails\n  File "/srv/app/shop/ledger.py", line 2, in settle\nKeyError', "shop/ledger.py", "stack trace"),
        ("It fails\n\tat com.shop.Stock.reserve(Stock.java:3)", "api/src/main/java/com/shop/Stock.java", "stack trace"),
        ("panic: nil map\n\t/home/me/shop/cmd/serve.go:2 +0x1d", "cmd/serve.go", "stack trace"),
    ],
)
def test_each_kind_of_clue_leads_to_its_file_and_is_given_as_the_reason(shop, task, path, why):
    best = locate(shop, task)[0]

    assert best.path == path
    assert why in best.why


def test_source_comes_before_the_tests_docs_and_vendored_copies_that_match_better(shop):
    paths = [hit.path for hit in locate(shop, "The cart total is wrong when an item is added", top=20)]

    assert paths[0] == "shop/cart.py"
    assert {"docs/cart.md", "tests/test_cart.py"} <= set(paths)


def test_a_matching_test_leads_to_a_source_that_shares_no_word_with_the_task(shop):
    reasons = {hit.path: hit.why for hit in locate(shop, "The newsletter bounces")}

    assert "tested by tests/test_mail.py" in reasons["shop/mail.py"]


def test_the_function_that_holds_a_quoted_message_is_shown(index_of):
    others = "".join(f"def read_address_{n}(address):\n    return address.read()\n" for n in range(4))
    index = index_of({"net.py": others + "def convert(text):\n    raise ValueError(f'no such host as {text}')\n"})
    task = "Reading an address fails\n\nWhen I read the address: `ValueError: no such host as None`"

    assert "convert" in [symbol.name for symbol in locate(index, task)[0].symbols]


def test_a_frames_function_is_trusted_before_its_line_from_another_version(shop):
    best = locate(shop, 'It fails\n  File "shop/cart.py", line 3, in total')[0]

    assert (best.symbols[0].qualified_name, best.symbols[0].first_line) == ("Cart.total", 5)


def test_a_recent_change_decides_between_equals(index_of):
    files = dict.fromkeys(["a/pay.py", "b/pay.py"], "def refund():\n    pass\n")

    assert locate(index_of(files, changes={"b/pay.py": 3}), "refund is broken")[0].path == "b/pay.py"


def test_a_task_with_no_tie_to_the_code_finds_nothing(shop):
    assert locate(shop, "zebras quarrel") == []


def test_a_reranker_sees_the_best_files_and_its_reason_is_kept(index_of):
    index = index_of(dict.fromkeys(["a/pay.py", "b/pay.py"], "def refund():\n    pass\n"))
    hits = locate(index, "refund", semantic=lambda _, paths: SignalScore({paths[1]: 9}, lambda _: "means the same"))

    assert hits[0].path == "b/pay.py"
    assert "means the same" in hits[0].why


def test_every_signal_has_a_weight_and_every_weight_a_signal():
    assert set(fitted_weights()) == {signal.__name__ for signal in (*BROAD, *CLOSE, *NEARBY)} | {"semantic"}


@given(st.lists(st.text(max_size=20) | st.sampled_from(["Cart", ".", "total", "shop/cart.py", ":3", "\n", "`", '"'])))
def test_any_text_gets_an_ordered_answer_with_reasons(shop, parts):
    hits = locate(shop, "".join(parts), top=3)

    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)[:3]
    assert all(hit.why for hit in hits)
