def module(body, imports=""):
    return f"import unittest\n{imports}\n\nclass T(unittest.TestCase):\n    def test_it(self):\n        {body}\n"


FILES = {
    ".gitignore": "*.seen\n",
    "cart.py": "TOTAL = 1\n",
    "test_cart.py": module("open('litter.txt', 'w').close(); self.assertEqual(cart.TOTAL, 1)", "import cart"),
    "test_other.py": module("pass"),
}


def test_with_no_selection_the_tests_of_the_changed_code_run(hands):
    do = hands(FILES)
    do.edit("cart.py", "1", "2")
    answer = do("run_tests")
    assert answer.startswith("Ran test_cart.py.\n1 failed in")
    assert "2 != 1" in answer
    assert "Traceback" not in answer
    assert do.working_copy.changed_paths() == ["cart.py"]
    assert len(do.working_copy.observations[0].failed) == 1


def test_a_test_that_hangs_is_cut_off_by_what_the_suite_took_on_the_base(hands):
    do = hands(FILES | {"test_loop.py": module("threading.Event().wait()", "import threading")})
    do.working_copy.services.tests.note_baseline([], frozenset(), hang_seconds=0.5)
    assert do.working_copy.timeout_for_tests() == 0.5
    assert "cut off" in do("run_tests", tests=["test_loop.py"])


def test_a_flaky_test_is_not_the_coders_failure(hands):
    fails_once = "first = not os.path.exists('x.seen'); open('x.seen', 'w').close(); self.assertFalse(first)"
    do = hands(FILES | {"test_other.py": module(fails_once, "import os")})
    assert "they are flaky" in do("run_tests", tests=["test_other.py"])
    assert do.working_copy.observations[0].failed == {}


def test_a_failing_build_is_reported_instead_of_stale_results(hands):
    do = hands(FILES, build_command="echo cannot link; false")
    assert do("run_tests") == "The build failed, so no test ran. Exit code 1.\ncannot link"


def test_options_cannot_be_passed_as_tests(hands):
    assert hands(FILES)("run_tests", tests=["--help"]).startswith("error (invalid_arguments)")
