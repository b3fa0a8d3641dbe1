"""The kinds `tests`, `dependency` and `untested`, and CI's checks, through `prove_claim`."""

import pytest

from agent.config.settings import Settings
from agent.domain.proof import ProofKind
from agent.journal.log import Journal
from agent.proof.breaking import find_targets
from agent.proof.ci_checks import state_of
from agent.proof.claim import Claim
from agent.sandbox.base import Completed
from agent.wiring.proving import prove_claim
from agent.workspace.repository import open_repository
from tests.support.packages import wheel
from tests.support.proving import QUICK, said
from tests.support.registry import serve_registry

CALC = "def add(a, b):\n    return a + b\n\n\ndef sub(a, b):\n    return a - b\n"
TESTS = "import unittest\nimport calc\n\n\nclass T(unittest.TestCase):\n    def test_add(self):\n"
TESTS += "        self.assertEqual(calc.add(1, 2), 3)\n"
BASE = {"calc.py": CALC, "test_calc.py": TESTS, "deploy.sh": "echo finsihed\n"}
TYPO = {"deploy.sh": "echo finished\n"}


def prove(project, change, kind, *, base=BASE, **keys):
    before, after = project.commit(base), project.commit(change)
    settings = Settings(**QUICK | {"test_command": "python -m unittest"} | keys)
    with open_repository(project.root) as repo:
        return prove_claim(repo, Claim(before, repo.tree_of(after), ProofKind(kind)), settings, Journal())


def new_test(line):
    return {"test_calc.py": f"{TESTS}\n    def test_new(self):\n        {line}\n"}


def workflow(*lines):
    steps = "".join(f"      - run: {line}\n" for line in lines)
    return {
        ".github/workflows/ci.yml": f"on: pull_request\njobs:\n  ci:\n    runs-on: ubuntu-latest\n    steps:\n{steps}"
    }


class TestTests:
    def test_a_test_that_notices_a_break_is_proven(self, project):
        proof = prove(project, new_test("self.assertEqual(calc.sub(3, 2), 1)"), "tests")
        assert (proof.proven, proof.breakage.caught) == (True, ["calc.py::sub"])

    @pytest.mark.slow
    @pytest.mark.parametrize(
        ("change", "why"),
        [
            (new_test("calc.sub(3, 2)"), "still passes when that does nothing"),
            (new_test("self.assertTrue(True)"), "must run the project's own code"),
            (new_test("pass") | {"calc.py": CALC + "X = 1\n"}, "may not touch source"),
        ],
    )
    def test_anything_less_is_not(self, project, change, why):
        assert why in said(prove(project, change, "tests"))

    def test_named_functions_are_broken_before_whole_files_and_a_test_is_never_broken(self):
        rust = (
            b"fn half(n: u8) -> u8 { n / 2 }\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn halves() { half(2); }\n}\n"
        )
        targets = find_targets({"calc.py": CALC.encode(), "src/lib.rs": rust}, "fn halves() { half(2); }", "src")
        assert [(each.label, len(each.functions)) for each in targets] == [
            ("src/lib.rs::half", 1),
            ("src/lib.rs", 1),
            ("calc.py", 2),
        ]


class TestUntested:
    def test_it_holds_and_is_never_proven(self, project):
        proof = prove(project, TYPO, "untested")
        assert (proof.holds, proof.proven, proof.counts.passed) == (True, False, 1)

    @pytest.mark.slow
    def test_it_may_break_nothing(self, project):
        proof = prove(project, {"calc.py": CALC.replace("+", "*")}, "untested")
        assert (proof.holds, len(proof.regressions)) == (False, 1)

    def test_it_needs_no_tests(self, project):
        proof = prove(project, TYPO, "untested", base={"deploy.sh": "echo\n"}, test_command=None)
        assert proof.holds
        assert "No tests were found" in proof.caveats[0]


class TestDependency:
    USES = {"calc.py": "from fancy import add\n", "test_calc.py": TESTS, "requirements.txt": "fancy==1.0\n"}

    @pytest.fixture(autouse=True)
    def _mirror(self, monkeypatch):
        with serve_registry() as registry:
            releases = [
                wheel("fancy", CALC),
                wheel("fancy", CALC, version="2.0"),
                wheel("fancy", "add = max", version="3.0"),
            ]
            registry.files = releases[0] | releases[1] | releases[2]
            registry.files["/simple/fancy/"] = "".join(each["/simple/fancy/"] for each in releases)
            monkeypatch.setenv("PIP_INDEX_URL", f"{registry.url}/simple")
            yield

    @pytest.mark.slow
    def test_a_harmless_bump_is_proven_with_its_version(self, project):
        proof = prove(project, {"requirements.txt": "fancy==2.0\n"}, "dependency", base=self.USES)
        assert (proof.reasons, proof.versions) == ([], ["fancy 2.0"])

    @pytest.mark.slow
    @pytest.mark.parametrize(
        ("kind", "version", "why"),
        [
            ("dependency", "3.0", "passed on the base and now fails"),
            ("refactor", "99.0", "fancy 99.0 cannot be installed"),
        ],
    )
    def test_a_version_that_breaks_a_test_or_does_not_exist_is_not(self, project, kind, version, why):
        assert why in said(prove(project, {"requirements.txt": f"fancy=={version}\n"}, kind, base=self.USES))

    @pytest.mark.slow
    def test_a_base_without_its_versions_excuses_no_failure(self, project):
        base = self.USES | {"requirements.txt": "fancy==0.1\n", "calc.py": "add = max\n"}
        proof = prove(project, {"requirements.txt": "fancy==2.0\n"}, "untested", base=base)
        assert "fancy 0.1 cannot be installed" in said(proof)

    def test_another_change_is_no_dependency_change(self, project):
        assert "alters no package" in said(prove(project, TYPO, "dependency"))


class TestChecks:
    GENERATED = workflow("python generate.py", "git diff --exit-code", "mypy --no-such-flag")
    GENERATED |= {
        "generate.py": "open('copy.txt', 'w').write(open('deploy.sh').read())\n",
        "copy.txt": BASE["deploy.sh"],
    }

    def test_a_configured_check_blocks_and_an_inferred_one_warns_unless_told_to_block(self, project):
        proof = prove(project, TYPO, "untested", base=BASE | self.GENERATED, lint_command="grep finsihed deploy.sh")
        assert [each.state for each in proof.checks] == ["broken", "broken", "already_red"]
        (reason,), (caveat,) = proof.reasons, proof.caveats
        assert ("`grep finsihed deploy.sh` fails" in reason, "+echo finished" in caveat) == (True, True)

    @pytest.mark.slow
    @pytest.mark.parametrize(("more", "holds"), [({}, False), ({"copy.txt": TYPO["deploy.sh"]}, True)])
    def test_generated_files_must_be_current(self, project, more, holds):
        assert prove(project, TYPO | more, "untested", base=BASE | self.GENERATED, proof_checks="block").holds is holds

    @pytest.mark.slow
    def test_a_check_cannot_be_configured_away(self, project):
        base = BASE | {"ruff.toml": 'lint.select = ["F"]\n'}
        change = {"ruff.toml": "lint.select = []\n", "calc.py": "import os\n" + CALC}
        assert "with ruff.toml as the base has it" in said(
            prove(project, change, "refactor", base=base, proof_checks="block")
        )

    @pytest.mark.parametrize(
        ("change", "base", "is_trusted", "state"),
        [
            (Completed(127, "ruff: not found"), Completed(0, ""), True, "broken"),
            (Completed(127, ""), Completed(127, ""), True, "not_run"),
            (Completed(1, ""), Completed(1, "No module named mypy"), True, "not_run"),
            (Completed(2, ""), Completed(2, "Could not resolve host: example.invalid"), True, "not_run"),
            (Completed(137, "", timed_out=True), None, True, "not_run"),
            (Completed(1, ""), Completed(1, "E501"), True, "already_red"),
            (Completed(1, ""), Completed(1, "E501"), False, "broken"),
            (Completed(1, "E501"), Completed(1, "No module named mypy"), False, "broken"),
            (Completed(127, ""), Completed(127, ""), False, "not_run"),
        ],
    )
    def test_only_the_base_can_excuse_a_failing_check(self, change, base, is_trusted, state):
        assert state_of(change, base, base_is_trusted=is_trusted) == state
