import pytest

from tests.support.suites import open_bench, outcomes
from tests.support.toolchains import require

pytestmark = pytest.mark.slow

FILES = {
    ".gitignore": "target/\nCargo.lock\n",
    "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": """\
        /// ```
        /// assert_eq!(calc::half(2), 1);
        /// ```
        pub fn half(n: u32) -> u32 { n / 2 }

        #[cfg(test)]
        mod tests {
            #[test] fn rounds() { assert_eq!(super::half(3), 2); }
            #[test] #[ignore] fn later() {}
        }
        """,
    "tests/outer.rs": "#[test]\nfn even() { assert_eq!(calc::half(4), 2); }\n",
}


def test_is_found_reports_selects_and_explains_a_compile_error(project):
    require("cargo")
    with open_bench(project, FILES) as bench:
        run = bench.run()
        assert outcomes(run) == {
            "calc::tests::later": "skipped",
            "calc::tests::rounds": "failed",
            "outer::even": "passed",
            "calc::src/lib.rs - half": "passed",
        }
        assert outcomes(bench.run("tests/outer.rs")) == {"outer::even": "passed"}
        bench.copy.files.write("tests/outer.rs", b"#[test]\nfn new() { calc::missing(); }\n")
        assert outcomes(bench.run()) == {"tests/outer.rs": "unloadable"}
    (rounds,) = run.report.failures
    assert (rounds.file, rounds.line) == ("src/lib.rs", 8)
    assert rounds.message == "assertion `left == right` failed\n  left: 1\n right: 2"


def test_nextest_needs_no_configuration(project):
    require("cargo", "cargo-nextest")
    with open_bench(project, FILES, test_command="cargo nextest run") as bench:
        run = bench.run()
        assert outcomes(run).items() >= {"calc::tests::rounds": "failed", "calc::outer::even": "passed"}.items()
        even = run.report.by_id["calc::outer::even"]
        assert even.file == "tests/outer.rs"
        assert outcomes(bench.run(even)) == {even.id: "passed"}
