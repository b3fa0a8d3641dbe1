import subprocess

import pytest

from agent.domain.diagnosis import FailedLeg, JobStep
from agent.domain.proof import Check
from agent.triage.replay import after_steps, leg_differences

HERE = {"python": "Python 3.11.7 (main)", "java": 'openjdk version "1.8.0_402"', "rust": "rustc 1.80.0", "node": ""}


@pytest.mark.parametrize(
    ("versions", "difference"),
    [
        ({"python": "3.11"}, None),
        ({"python": "3.x", "java": "8", "rust": "stable"}, None),
        ({"python": ">=3.9"}, None),
        ({"python": "3.1"}, "it failed with python 3.1, and the sandbox has 3.11.7"),
        ({"python": "pypy3.11"}, "it failed with python pypy3.11, and the sandbox has 3.11.7"),
        ({"rust": "nightly"}, "it failed with rust nightly, and the sandbox has 1.80.0"),
        ({"node": "22"}, "it failed with node 22, and the sandbox has none"),
    ],
)
def test_versions_are_compared_as_far_as_the_leg_is_exact(versions, difference):
    assert leg_differences([FailedLeg(job="a", versions=versions)], HERE.get) == ([difference] if difference else [])


def test_one_failed_leg_that_is_like_the_sandbox_is_enough():
    windows, linux = (FailedLeg(job="a", system=system) for system in ("Windows", "Linux"))
    assert leg_differences([windows], HERE.get) == ["it failed on Windows, and the sandbox is Linux"]
    assert leg_differences([windows, linux], HERE.get) == []


def replayed(folder, *commands):
    steps = [JobStep(name=f"step {place}", check=Check(command=line)) for place, line in enumerate(commands[:-1])]
    script = after_steps(steps, Check(command=commands[-1])).command
    done = subprocess.run(["bash", "-c", script], cwd=folder, capture_output=True, text=True)
    return done.returncode, done.stdout


def test_earlier_steps_leave_files_and_variables_and_nothing_else(tmp_path):
    hands_on = 'export GITHUB_ENV=/dev/null\necho "MODE=a b" >> "$GITHUB_ENV"; mkdir d; cd d; echo noise | tee made'
    assert replayed(tmp_path, hands_on, 'echo "$MODE"; cat d/made') == (0, "a b\nnoise\n")


def test_an_earlier_step_that_fails_keeps_the_check_from_starting(tmp_path):
    outcome = replayed(tmp_path, "set -e; echo why; false; true", "echo reached")
    assert outcome == (127, "why\nAn earlier step of the job fails here: step 0\n")
