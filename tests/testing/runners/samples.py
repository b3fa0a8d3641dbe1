"""One small project for each runner, in which `half` rounds wrongly and one test file imports what is not there yet."""

import json
from dataclasses import dataclass

import pytest

from tests.support.toolchains import link_runners, require


@dataclass
class Sample:
    runner: str
    needs: str
    """The program that must be installed."""
    base: dict[str, str]
    tests: dict[str, str]
    """A file with a test that passes, one that fails on line 4 with 1.5, and one that is skipped."""
    ids: tuple[str, str, str]
    fix: dict[str, str]
    new_test: dict[str, str]
    """A file that does not load without `feature`."""
    feature: dict[str, str]
    loads_alone: bool = True
    """The other files run though one does not load."""
    selects_names: bool = True

    def install(self, project):
        """Returns the settings that the project needs."""
        require(self.needs)
        return link_runners(project.root) if self.needs == "node" else {}


def javascript(runner, script, header, body, names, *, old, extra=None, needs="node", **options):
    """`old` is a whole test, which passes whatever `half` does."""
    files = {
        ".gitignore": "node_modules/\n.tap/\ncoverage/\ntest-results/\n",
        "package.json": json.dumps({"scripts": {"test": script}}),
        "calc.js": "exports.half = (n) => n / 2;\n",
        "test/old.test.js": f"{header}\n{old}\n",
    }
    return Sample(
        runner,
        needs,
        files | (extra or {}),
        {"test/half.test.js": f'{header}\nconst {{ half }} = require("../calc.js");\n{body}'},
        tuple(f"test/half.test.js::{name}" for name in names),
        {"calc.js": "exports.half = (n) => Math.round(n / 2);\n"},
        {"test/new.test.js": f'{header}\nrequire("assert").equal(require("../triple.js").triple(1), 3);\n{old}\n'},
        {"triple.js": "exports.triple = (n) => n * 3;\n"},
        **options,
    )


def ruby(runner, file, header, body, names, *, old, extra):
    folder, _, name = file.partition("/")
    checks_triple = 'require "triple"; raise unless triple(1) == 3'
    files = {"lib/calc.rb": "def half(n) = n / 2.0\n", f"{folder}/{name.replace('half', 'old')}": f"{header}\n{old}\n"}
    return Sample(
        runner,
        "rspec" if runner == "rspec" else "rake",
        files | extra,
        {file: f'{header}; require "calc"\n{body}'},
        tuple(f"{file}::{name}" for name in names),
        {"lib/calc.rb": "def half(n) = (n / 2.0).round\n"},
        {file.replace("half", "new"): f"{header}\n{checks_triple}\n{old.replace('Old', 'New')}\n"},
        {"lib/triple.rb": "def triple(n) = n * 3\n"},
    )


BLOCKS = """\
describe("half", () => {{ {it}("halves (even) numbers", () => {{ assert.equal(half(4), 2); }});
  {it}("rounds", () => {{ assert.equal(half(3), 2); }});
  {it}.skip("later", () => {{}}); }});
"""
IN_BLOCKS = ("half > halves (even) numbers", "half > rounds", "half > later")
FLAT = """\
test("halves (even) numbers", async (t) => {{ t.{equal}(half(4), 2); }});
test("rounds", async (t) => {{ t.{equal}(half(3), 2); }});
{skip}
"""
IN_FILE = ("halves (even) numbers", "rounds", "later")
ASSERT = 'const assert = require("assert");'
PHP_BODY = "extends PHPUnit\\Framework\\TestCase { function testHolds() { $this->assertTrue(true); } }\n"
RAKEFILE = {"Rakefile": 'require "rake/testtask"\nRake::TestTask.new { |t| t.pattern = "test/*_test.rb" }\n'}

SAMPLES = {
    "mocha": javascript(
        "mocha",
        "c8 --check-coverage --lines 1 mocha --reporter dot",
        ASSERT,
        BLOCKS.format(it="it"),
        IN_BLOCKS,
        old='it("holds", () => {});',
        extra={".mocharc.yml": "spec: test/*.test.js\nbail: true\nparallel: true\n"},
    ),
    "ava": javascript(
        "ava",
        "NODE_OPTIONS=--no-warnings ava --fail-fast",
        'const test = require("ava");',
        FLAT.format(equal="is", skip='test.skip("later", () => {});'),
        IN_FILE,
        old='test("holds", (t) => t.pass());',
    ),
    "tap": javascript(
        "tap",
        "tap --bail --disable-coverage --allow-empty-coverage",
        'const { test } = require("tap");',
        FLAT.format(equal="equal", skip='test("later", { skip: true }, async () => {});'),
        IN_FILE,
        old='test("holds", async (t) => t.pass());',
    ),
    "tape": javascript(
        "tape",
        "tape 'test/*.js' | cat",
        'const test = require("tape");',
        FLAT.format(equal="equal", skip='test("later", { skip: true }, async () => {});'),
        IN_FILE,
        old='test("holds", async (t) => t.pass());',
    ),
    "borp": javascript(
        "borp",
        "borp --reporter spec",
        f'{ASSERT} const {{ describe, it }} = require("node:test");',
        BLOCKS.format(it="it"),
        IN_BLOCKS,
        old='it("holds", () => {});',
        selects_names=False,
    ),
    "tsx": javascript(
        "node:test",
        "tsx --test test/*.test.js",
        f'{ASSERT} const {{ describe, it }} = require("node:test");',
        BLOCKS.format(it="it"),
        IN_BLOCKS,
        old='it("holds", () => {});',
    ),
    "playwright": javascript(
        "playwright",
        "playwright test -x",
        f'{ASSERT} const {{ test }} = require("@playwright/test"); const {{ describe }} = test;',
        BLOCKS.format(it="test"),
        IN_BLOCKS,
        old='test("holds", () => {});',
        loads_alone=False,
    ),
    "bun": javascript(
        "bun test",
        "bun test --bail",
        f'{ASSERT} const {{ describe, it }} = require("bun:test");',
        BLOCKS.format(it="it"),
        IN_BLOCKS,
        old='it("holds", () => {});',
        needs="bun",
    ),
    "deno": Sample(
        "deno test",
        "deno",
        {
            "deno.json": json.dumps({"tasks": {"test": "deno test --fail-fast"}}),
            "calc.ts": "export const half = (n: number) => n / 2;\n",
            "old_test.ts": 'Deno.test("holds", () => {});\n',
        },
        {
            "half_test.ts": """\
import { half } from "./calc.ts";
Deno.test("halves (even) numbers", () => { if (half(4) !== 2) throw new Error(); });
Deno.test("rounds", () => {
  if (half(3) !== 2) throw new Error(`got ${half(3)}`);
});
Deno.test.ignore("later", () => {});
"""
        },
        tuple(f"half_test.ts::{name}" for name in IN_FILE),
        {"calc.ts": "export const half = (n: number) => Math.round(n / 2);\n"},
        {
            "new_test.ts": 'import { triple } from "./triple.ts";\n'
            'Deno.test("triples", () => { if (triple(1) !== 3) throw new Error("wrong"); });\n'
        },
        {"triple.ts": "export const triple = (n: number) => n * 3;\n"},
        loads_alone=False,
    ),
    "phpunit": Sample(
        "phpunit",
        "phpunit",
        {
            ".gitignore": ".phpunit.result.cache\n",
            "phpunit.xml.dist": '<phpunit stopOnFailure="true" bootstrap="calc.php"><testsuites><testsuite name="all">'
            "<directory>tests</directory></testsuite></testsuites></phpunit>\n",
            "calc.php": "<?php function half($n) { return $n / 2; }\n",
            "tests/OldTest.php": f"<?php class OldTest {PHP_BODY}",
        },
        {
            "tests/HalfTest.php": """\
<?php namespace Shop;
class HalfTest extends \\PHPUnit\\Framework\\TestCase {
  function testEven() { $this->assertEquals(2, half(4)); }
  function testRounds() { $this->assertEquals(2, half(3)); }
  function testLater() { $this->markTestSkipped(); }
}
"""
        },
        tuple(f"Shop.HalfTest::test{name}" for name in ("Even", "Rounds", "Later")),
        {"calc.php": "<?php function half($n) { return round($n / 2); }\n"},
        {"tests/NewTest.php": f'<?php require "triple.php"; class NewTest {PHP_BODY}'},
        {"triple.php": "<?php function triple($n) { return $n * 3; }\n"},
        loads_alone=False,
    ),
    "rspec": ruby(
        "rspec",
        "spec/half_spec.rb",
        "",
        """\
RSpec.describe "half" do
  it("halves (even) numbers") { expect(half(4)).to eq 2 }
  it("rounds") { expect(half(3)).to eq 2 }
  xit("later") {}
end
""",
        IN_BLOCKS,
        old='RSpec.describe("Old") { it { expect(1).to eq 1 } }',
        extra={".rspec": "--fail-fast\n--order random\n--format documentation\n"},
    ),
    "minitest": ruby(
        "minitest",
        "test/half_test.rb",
        'require "minitest/autorun"',
        """\
describe "half" do
  it("halves (even) numbers") { assert_equal 2, half(4) }
  it("rounds") { assert_equal 2, half(3) }
  it("later") { skip }
end
""",
        IN_BLOCKS,
        old="class OldTest < Minitest::Test\n  def test_holds = pass\nend",
        extra=RAKEFILE,
    ),
    "test-unit": ruby(
        "minitest",
        "test/half_test.rb",
        'require "test/unit"',
        """\
class HalfTest < Test::Unit::TestCase
  def test_even = assert_equal(2, half(4))
  test("rounds") { assert_equal 2, half(3) }
  def test_later = omit
end
""",
        ("HalfTest > test_even", "HalfTest > rounds", "HalfTest > test_later"),
        old="class OldTest < Test::Unit::TestCase\n  def test_holds = assert(true)\nend",
        extra={},
    ),
    "bats": Sample(
        "bats",
        "bats",
        {"calc.bash": 'half() { awk "BEGIN { print $1 / 2 }"; }\n', "test/old.bats": '@test "holds" { true; }\n'},
        {
            "test/half.bats": """\
load ../calc
@test "halves (even) numbers" { [ "$(half 4)" = 2 ]; }
@test "rounds" {
  half 3 && [ "$(half 3)" = 2 ]
}
@test "later" { skip; }
"""
        },
        tuple(f"test/half.bats::{name}" for name in IN_FILE),
        {"calc.bash": "half() { echo $((($1 + 1) / 2)); }\n"},
        {"test/new.bats": 'load ../triple\n@test "triples" { [ "$(triple 1)" = 3 ]; }\n'},
        {"triple.bash": "triple() { echo $(($1 * 3)); }\n"},
    ),
}


def each_sample(*, quick=(), only=SAMPLES):
    """Parametrises a test over the samples. All but the `quick` ones are slow."""
    samples = [pytest.param(SAMPLES[name], id=name, marks=() if name in quick else pytest.mark.slow) for name in only]
    return pytest.mark.parametrize("sample", samples)
