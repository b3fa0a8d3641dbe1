import pytest

from tests.support.suites import open_bench, outcomes
from tests.support.toolchains import require

pytestmark = pytest.mark.slow

ADDS = 'require "minitest/autorun"\nclass ATest < Minitest::Test\n  def test_adds = %s\nend\n'


@pytest.fixture(autouse=True)
def tools():
    require("ruby", "rake", "rspec")


def test_a_file_that_ruby_runs_itself_is_reported_when_it_does_not_load(project):
    files = {"test/a_test.rb": 'require "missing"\n' + ADDS % "pass"}
    with open_bench(project, files, test_command="ruby -Itest test/a_test.rb") as bench:
        assert outcomes(bench.run()) == {"test/a_test.rb": "unloadable"}


def test_rake_continues_to_its_next_task_after_a_failure(project):
    rakefile = 'task(:test) { %w[a b].each { |name| ruby "test/#{name}_test.rb" } }\n'
    files = {"Rakefile": rakefile, "test/a_test.rb": ADDS % "flunk", "test/b_test.rb": ADDS % "pass"}
    with open_bench(project, files) as bench:
        assert outcomes(bench.run()) == {
            "test/a_test.rb::ATest > test_adds": "failed",
            "test/b_test.rb::ATest > test_adds": "passed",
        }


def test_a_narrow_run_loads_no_other_file_that_rake_starts(project):
    rakefile = 'task(:test) { %w[a b].each { |name| ruby "test/#{name}_test.rb" } }\n'
    loud = 'File.write("loaded", "")\n' + ADDS % "pass"
    with open_bench(project, {"Rakefile": rakefile, "test/a_test.rb": loud, "test/b_test.rb": ADDS % "pass"}) as bench:
        assert outcomes(bench.run("test/b_test.rb")) == {"test/b_test.rb::ATest > test_adds": "passed"}
        assert not bench.copy.files.exists("loaded")


@pytest.mark.parametrize(
    "files",
    [
        {"test/a_test.rb": ADDS % "exit(0)"},
        {"spec/a_spec.rb": 'RSpec.describe("a") { it("holds") {}; it("leaves") { exit(0) }; it("waits") {} }\n'},
    ],
    ids=["minitest", "rspec"],
)
def test_a_test_that_ends_the_process_cannot_leave_the_run_green(project, files):
    with open_bench(project, files) as bench:
        assert not bench.run().report.green


def test_a_narrow_run_starts_no_process_for_a_file_that_it_does_not_want(project):
    test = 'File.write("ran-{0}", "")\nrequire "minitest/autorun"\ndescribe("{0}") {{ it("works") {{ pass }} }}\n'
    files = {f"test/{name}_test.rb": test.format(name) for name in ("one", "two")}
    files["Rakefile"] = 'task(:test) { Dir["test/*_test.rb"].each { |file| ruby "-w", file } }\n'
    with open_bench(project, files) as bench:
        assert outcomes(bench.run("test/one_test.rb")) == {"test/one_test.rb::one > works": "passed"}
        assert not bench.copy.files.exists("ran-two")
        assert len(outcomes(bench.run())) == 2
