import threading

from gates import runner
from gates.change import Change
from gates.finding import Finding
from gates.policy import Policy, Waiver
from tests.support.tokens import noise

NEW_DEPENDENCY = Change.from_contents({}, {"requirements.txt": "left-pad\n", "CODEOWNERS": "* @me\n"})


def test_a_gate_that_crashes_blocks_and_the_others_still_report():
    token = "hf" + "_" + noise(34)

    def look_up(_):
        raise RuntimeError(f"refused {token}")

    crash, other = runner.run(NEW_DEPENDENCY, Policy(), look_up)

    assert (crash.gate, crash.rule, crash.blocking) == ("license", "crashed", True)
    assert crash.message.endswith("RuntimeError: refused [secret]")
    assert other.rule == "protected-path"


def test_gates_run_side_by_side(monkeypatch):
    everyone = threading.Barrier(len(runner.GATES), timeout=60)

    def meet(*_):
        return [Finding("any", "met", "", everyone.wait(), "")]

    for gate in (runner.semgrep, runner.secrets, runner.licenses, runner.tamper, runner.scope):
        monkeypatch.setattr(gate, "check", meet)

    assert [f.rule for f in runner.run(NEW_DEPENDENCY, Policy())] == ["met"] * 5


def test_a_waived_finding_is_shown_and_does_not_block():
    change = Change.from_contents({}, {"CODEOWNERS": "a", "Jenkinsfile": "b"})
    waivers = (
        Waiver("secrets", "another gate", "ada"),
        Waiver("scope/protected-*", "new team", "ada", ("CODEOWNERS",)),
    )

    findings = runner.run(change, Policy(waivers=waivers))

    assert [(f.path, f.blocking, f.waiver) for f in findings] == [
        ("Jenkinsfile", True, None),
        ("CODEOWNERS", False, "ada: new team"),
    ]
