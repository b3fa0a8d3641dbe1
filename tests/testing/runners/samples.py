"""One small project for each runner, in which `half` rounds wrongly and one test file imports what is not there yet."""

import json
from dataclasses import dataclass, field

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
    settings: dict = field(default_factory=dict)

    def install(self, project):
        """Returns the settings that the project needs."""
        require(self.needs)
        return self.settings | (link_runners(project.root) if self.needs == "node" else {})


def javascript(runner, script, header, body, names, *, old, extra=None, **options):
    """`old` is a whole test, which passes whatever `half` does."""
    files = {
        ".gitignore": "node_modules/\n.tap/\ncoverage/\ntest-results/\n",
        "package.json": json.dumps({"scripts": {"test": script}}),
        "calc.js": "exports.half = (n) => n / 2;\n",
        "test/old.test.js": f"{header}\n{old}\n",
    }
    return Sample(
        runner,
        "node",
        files | (extra or {}),
        {"test/half.test.js": f'{header}\nconst {{ half }} = require("../calc.js");\n{body}'},
        tuple(f"test/half.test.js::{name}" for name in names),
        {"calc.js": "exports.half = (n) => Math.round(n / 2);\n"},
        {"test/new.test.js": f'{header}\nrequire("../triple.js");\n{old}\n'},
        {"triple.js": "exports.triple = (n) => n * 3;\n"},
        **options,
    )


def ruby(runner, file, header, body, names, *, old, extra):
    folder, _, name = file.partition("/")
    files = {"lib/calc.rb": "def half(n) = n / 2.0\n", f"{folder}/{name.replace('half', 'old')}": f"{header}\n{old}\n"}
    return Sample(
        runner,
        "rspec" if runner == "rspec" else "rake",
        files | extra,
        {file: f'{header}; require "calc"\n{body}'},
        tuple(f"{file}::{name}" for name in names),
        {"lib/calc.rb": "def half(n) = (n / 2.0).round\n"},
        {file.replace("half", "new"): f'{header}\nrequire "triple"\n{old.replace("Old", "New")}\n'},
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


def each_sample(*, quick=(), without=()):
    """Parametrises a test over the samples. All but the `quick` ones are slow."""
    names = [name for name in SAMPLES if name not in without]
    samples = [pytest.param(SAMPLES[name], id=name, marks=() if name in quick else pytest.mark.slow) for name in names]
    return pytest.mark.parametrize("sample", samples)
