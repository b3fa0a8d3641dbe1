"""What every runner owes the rest of Darner, tried with the real program in the real sandbox."""

from tests.support.proving import prove, said
from tests.support.suites import open_bench, outcomes
from tests.testing.runners.samples import each_sample


@each_sample(quick=("minitest",))
def test_is_found_reports_every_test_and_selects(project, sample):
    settings = sample.install(project)
    passing, failing, skipped = sample.ids
    [file], [unloadable] = sample.tests, sample.new_test
    files = sample.base | sample.tests | (sample.new_test if sample.loads_alone else {})
    with open_bench(project, files, **settings) as bench:
        assert [suite.runner for suite in bench.suites] == [sample.runner]
        run = bench.run()
        whole = outcomes(run)
        assert [whole.get(test) for test in sample.ids] == ["passed", "failed", "skipped"], whole
        if sample.selects_names:
            assert outcomes(bench.run(run.report.by_id[passing])) == {passing: "passed"}
        assert set(outcomes(bench.run(file))) == {passing, failing, skipped}
    failure = run.report.by_id[failing]
    assert (failure.file, failure.line) == (file, 4)
    assert "1.5" in failure.message
    assert list(whole.values()).count("passed") == 2
    if sample.loads_alone:
        assert whole[unloadable] == "unloadable"
        assert "triple" in run.report.by_id[unloadable].message.lower()


@each_sample(only=("mocha", "rspec", "phpunit"))
def test_proves_a_bug_fix(project, sample):
    settings = sample.install(project)
    proof = prove(project, sample.tests | sample.fix, base=sample.base, kind="bug", **settings)
    assert proof.proven, said(proof)
    assert [(row.test, row.weak) for row in proof.red_to_green] == [(sample.ids[1], False)]


@each_sample(only=("tape", "minitest", "phpunit", "deno", "bats"))
def test_proves_a_feature_whose_test_does_not_load_on_the_base(project, sample):
    settings = sample.install(project)
    proof = prove(project, sample.new_test | sample.feature, base=sample.base, **settings)
    assert proof.proven, said(proof)
    assert [(row.file, row.weak) for row in proof.red_to_green] == [(*sample.new_test, True)]
