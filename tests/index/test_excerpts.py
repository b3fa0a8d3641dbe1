import pytest

from agent.index.excerpts import code_lines, ranges_of, titled_blocks
from agent.index.facts import Symbol

SCRIPT = """\
describe('cart', () => {
  it.each([1, 2])('adds %d', (n) => {
    expect(/a/.test('a')).toBe(true)
  })
  t.test("is empty", async function (st) {})
})
"""
RUBY = "RSpec.describe Cart do\n  it 'adds' do\n    add(1)\n  end\nend\n"
GO = 'package a\nfunc TestA(t *testing.T) {\n\tt.Run("adds", func(t *testing.T) {})\n}\n'


@pytest.mark.parametrize(
    ("path", "source", "rows"),
    [
        (
            "a.test.ts",
            SCRIPT,
            [(1, 6, "describe 'cart'"), (2, 4, "  it.each 'adds %d'"), (5, 5, '  t.test "is empty"')],
        ),
        ("a_spec.rb", RUBY, [(1, 5, "RSpec.describe Cart"), (2, 4, "  it 'adds'")]),
        ("a_test.go", GO, [(3, 3, 't.Run "adds"')]),
        ("a.txt", SCRIPT, []),
    ],
)
def test_tests_that_are_calls_are_outlined(path, source, rows):
    assert [(each.first_line, each.last_line, each.signature) for each in titled_blocks(path, source.encode())] == rows


def test_a_long_docstring_gives_way_to_the_code():
    source = 'def f():\n    """Adds.\n' + "    More.\n" * 50 + '    """\n' + "    step()\n" * 10
    symbol = Symbol("f", "function", "", "a.py", 1, 63)
    assert ranges_of(code_lines(symbol, source.encode(), 5)) == [(1, 2), (54, 56)]
    assert ranges_of(code_lines(symbol, source.encode(), 9)) == [(1, 2), (54, 63)]
