import pytest

from tests.support.suites import open_bench, outcomes

FILES = {
    "tests/test_a.py": """\
        import unittest

        class Sums(unittest.TestCase):
            def test_right(self): ...
            def test_parts(self):
                for n in (1, 2):
                    with self.subTest(n=n):
                        self.assertEqual(n, 1)
            @unittest.skip("later")
            def test_later(self): ...

        class Unready(unittest.TestCase):
            @classmethod
            def setUpClass(cls): raise OSError("no database")
            def test_query(self): ...
        """,
    "tests/test_b.py": "import unittest\nclass B(unittest.TestCase):\n    def test_b(self): ...\n",
    "tests/test_broken.py": "import missing_module\n",
}


def test_is_found_and_reports_subtests_fixtures_and_import_errors(project):
    with open_bench(project, FILES) as bench:
        run = bench.run()
        again = bench.run(run.report.by_id["test_b.B.test_b"], "test_a.Sums.test_right", in_order=True)
        broken = bench.run(run.report.by_id["test_broken"])
    assert outcomes(run) == {
        "test_a.Sums.test_later": "skipped",
        "test_a.Sums.test_parts": "failed",
        "test_a.Sums.test_right": "passed",
        "setUpClass (test_a.Unready)": "errored",
        "test_b.B.test_b": "passed",
        "test_broken": "unloadable",
    }
    parts = run.report.by_id["test_a.Sums.test_parts"]
    assert (parts.file, parts.line) == ("tests/test_a.py", 8)
    assert parts.message.startswith("AssertionError: 2 != 1\nin the subtest (n=2)")
    assert list(outcomes(again)) == ["test_b.B.test_b", "test_a.Sums.test_right"]
    assert outcomes(broken) == {"test_broken": "unloadable"}


@pytest.mark.parametrize("command", ["python -m unittest -f tests.test_a", "sh check.sh"])
def test_a_file_is_selected_whatever_the_command(project, command):
    files = {**FILES, "tests/__init__.py": "", "check.sh": "python -m unittest\n"}
    with open_bench(project, files, test_command=command) as bench:
        assert outcomes(bench.run("tests/test_b.py")) == {"tests.test_b.B.test_b": "passed"}


def test_a_runtests_script_gets_labels_from_its_own_folder(project):
    script = """\
        import argparse, unittest
        parser = argparse.ArgumentParser()
        parser.add_argument("--parallel")
        parser.add_argument("labels", nargs="*")
        unittest.main(None, argv=["runtests", *parser.parse_args().labels])
        """
    files = {**FILES, "tests/runtests.py": script}
    with open_bench(project, files, test_command="python tests/runtests.py --parallel 2 test_a") as bench:
        assert outcomes(bench.run("tests/test_b.py")) == {"test_b.B.test_b": "passed"}
