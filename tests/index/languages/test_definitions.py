"""Each sample defines `total`, calls it once on the line marked CALL, and mentions it in a comment and a string."""

from textwrap import dedent

import pytest

from agent.index.languages.registry import LANGUAGES
from gates.grammars import language_of

SAMPLES = {
    "cart.py": (
        """\
        RATE = 2
        class Cart(Base):
            @cached
            def total(
                self,
                tax: int = 0,
            ) -> int:  # total
                return len("total")
        async def pay(cart):
            cart.total()  # CALL
        """,
        ["variable RATE 1-1", "class Cart 2-8", "method Cart.total 3-8", "function pay 9-10"],
        "def total(self, tax: int = 0) -> int",
    ),
    "cart.js": (
        """\
        export class Cart {
          total(tax = 0) {
            return "total"; // total
          }
          clear = () => {};
        }
        const pay = async (cart) => cart.total(); // CALL
        exports.refund = function () {};
        export const RATE = 2;
        """,
        [
            *("class Cart 1-6", "method Cart.total 2-4", "method Cart.clear 5-5"),
            *("function pay 7-7", "function refund 8-8", "variable RATE 9-9"),
        ],
        "total(tax = 0)",
    ),
    "cart.ts": (
        """\
        interface Priced { price(): number }
        type Id = string;
        enum State { Open }
        export abstract class Cart {
          public total<T>(tax: T): string {
            return "total"; // total
          }
        }
        export function pay(cart: Cart) { cart.total<number>(1); } // CALL
        """,
        [
            *("interface Priced 1-1", "method Priced.price 1-1", "type Id 2-2", "enum State 3-3"),
            *("class Cart 4-8", "method Cart.total 5-7", "function pay 9-9"),
        ],
        "public total<T>(tax: T): string",
    ),
    "cart.tsx": (
        """\
        const total = (items: Item[]): number => items.length; // total
        export const Cart = () => <p title="total">{total([])}</p>; // CALL
        """,
        ["function total 1-1", "function Cart 2-2"],
        "total = (items: Item[]): number =>",
    ),
    "cart.go": (
        """\
        package cart
        const Rate = 2
        type Cart struct {
            items []int
        }
        type Priced interface { Price() int }
        func (c *Cart) total(tax int) (string, error) {
            return "total", nil // total
        }
        func Pay(c Cart) { c.total(1) } // CALL
        """,
        [
            *("variable Rate 2-2", "struct Cart 3-5", "interface Priced 6-6", "method Priced.Price 6-6"),
            *("method Cart.total 7-9", "function Pay 10-10"),
        ],
        "func (c *Cart) total(tax int) (string, error)",
    ),
    "cart.rs": (
        """\
        pub struct Cart<T> { items: Vec<T> }
        trait Priced { fn price(&self) -> u32; }
        impl<T> Cart<T> {
            pub fn total(&self, tax: u32) -> &str {
                "total" // total
            }
        }
        mod checks {
            fn pay(cart: Cart<u8>) { assert_eq!(cart.total(1), ""); } // CALL
        }
        """,
        [
            *("struct Cart 1-1", "trait Priced 2-2", "method Priced.price 2-2", "impl Cart 3-7"),
            *("method Cart.total 4-6", "namespace checks 8-10", "function checks.pay 9-9"),
        ],
        "pub fn total(&self, tax: u32) -> &str",
    ),
    "Cart.java": (
        """\
        package shop;
        public class Cart {
            static final int RATE = 2;
            Cart() { total(1); } // CALL
            public String total(int tax) throws Closed {
                return "total"; // total
            }
            record Line(int price) {}
        }
        """,
        [
            *("class Cart 2-9", "variable Cart.RATE 3-3", "constructor Cart.Cart 4-4"),
            *("method Cart.total 5-7", "class Cart.Line 8-8"),
        ],
        "public String total(int tax) throws Closed",
    ),
    "Cart.kt": (
        """\
        package shop
        interface Priced
        class Cart(val items: List<Int>) {
            fun total(tax: Int = 0): String {
                return "total" // total
            }
        }
        object Till
        fun Cart.pay() = total(1) // CALL
        val rate = 2
        """,
        [
            *("interface Priced 2-2", "class Cart 3-7", "method Cart.total 4-6"),
            *("class Till 8-8", "function pay 9-9", "variable rate 10-10"),
        ],
        "fun total(tax: Int = 0): String",
    ),
    "Cart.cs": (
        """\
        namespace Shop {
            public class Cart {
                public int Count { get; set; }
                public Cart() { total(1); } // CALL
                public string total(int tax) {
                    return "total"; // total
                }
            }
        }
        """,
        ["class Cart 2-8", "property Cart.Count 3-3", "constructor Cart.Cart 4-4", "method Cart.total 5-7"],
        "public string total(int tax)",
    ),
    "cart.rb": (
        """\
        module Shop
          class Cart < Base
            RATE = 2
            def total(tax = 0)
              # total
              "total"
            end
            def self.pay(cart)
              cart.total # CALL
            end
          end
        end
        """,
        [
            *("module Shop 1-12", "class Shop.Cart 2-11", "variable Shop.Cart.RATE 3-3"),
            *("method Shop.Cart.total 4-7", "method Shop.Cart.pay 8-10"),
        ],
        "def total(tax = 0)",
    ),
    "Cart.php": (
        """\
        <?php
        final class Cart {
            const RATE = 2;
            public function total(int $tax): string {
                return 'total'; // total
            }
        }
        function pay(Cart $cart) { $cart->total(1); } // CALL
        """,
        ["class Cart 2-7", "variable Cart.RATE 3-3", "method Cart.total 4-6", "function pay 8-8"],
        "public function total(int $tax): string",
    ),
    "cart.c": (
        """\
        #define RATE 2
        struct cart { int items; };
        int pay(void);
        static const char *total(struct cart *c)
        {
            return "total"; /* total */
        }
        int pay(void) { return *total(0); } // CALL
        """,
        ["macro RATE 1-1", "struct cart 2-2", "declaration pay 3-3", "function total 4-7", "function pay 8-8"],
        "static const char *total(struct cart *c)",
    ),
    "cart.cpp": (
        """\
        namespace shop {
        class Cart {
            ~Cart();
        };
        const std::string &Cart::total(int tax) const {
            return "total"; // total
        }
        template <class T>
        void pay(T cart) { cart.total(1); } // CALL
        }
        """,
        ["class Cart 2-4", "declaration Cart.~Cart 3-3", "method Cart.total 5-7", "function pay 8-9"],
        "const std::string &Cart::total(int tax) const",
    ),
}


def test_every_language_has_a_sample():
    assert {language_of(path) for path in SAMPLES} == set(LANGUAGES)


@pytest.mark.parametrize("path", SAMPLES)
def test_outline_signature_and_references(index_of, path):
    source, outline, signature = SAMPLES[path]
    call = next(number for number, line in enumerate(dedent(source).splitlines(), 1) if "CALL" in line)

    index = index_of({path: source})

    assert [f"{s.kind} {s.qualified_name} {s.first_line}-{s.last_line}" for s in index.outline(path)] == outline
    assert [symbol.signature for symbol in index.definitions("total")] == [signature]
    assert [(use.line, use.is_call) for use in index.references("total")] == [(call, True)]


def test_a_header_with_classes_is_read_as_cpp(index_of):
    index = index_of({"cart.h": "class Cart {\n  int total() { return 1; }\n};\n"})

    assert [symbol.qualified_name for symbol in index.outline("cart.h")] == ["Cart", "Cart.total"]


def test_definitions_around_a_syntax_error_survive(index_of):
    index = index_of({"a.py": "def before():\n    pass\n\nx = ) 1\n\ndef after():\n    pass\n"})

    assert {"before", "after"} <= {symbol.name for symbol in index.outline("a.py")}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_long_runs_of_comments_keep_the_lines_and_strings_around_them(index_of, newline):
    comments = "    # total()\n" * 30_000
    source = f'def before():\n    """\n{comments}    # """\n{comments}    total()\ndef after():\n    pass\n'

    index = index_of({"a.py": source.replace("\n", newline).encode()})

    assert [(s.name, s.first_line, s.last_line) for s in index.outline("a.py")] == [
        ("before", 1, 60_004),
        ("after", 60_005, 60_006),
    ]
    assert [use.line for use in index.references("total")] == [60_004]
