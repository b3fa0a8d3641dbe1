from agent.journal.events import AttemptSaved, GatesRan


def test_hooks_hear_each_boundary_and_see_the_latest_attempt(extended):
    hooks = [
        {"name": "watch", "after_stage": "gates", "blocking": False, "command": "cat a.txt -; touch litter; exit 1"},
        {"name": "stop", "before_stage": "review", "command": "ls; exit 3"},
    ]
    do = extended({"a.txt": "one"}, hooks=hooks)
    stages, journal = do.extensions.stage_hooks, do.working_copy.services.journal
    journal.append(
        AttemptSaved(tree=do.working_copy.repo.with_files("HEAD", {"a.txt": b"two"}), label="candidate", diff="")
    )
    assert stages.move_to("gates") is None
    journal.append(GatesRan(findings=[]))
    objection = stages.move_to("review")
    assert objection == "The hook `stop` failed before the stage `review`: a.txt\nIt ended with exit code 3."
    (warning,) = do.warnings
    assert 'two{"format": 1, "paths": ["a.txt"], "event": "after_stage", "stage": "gates"' in warning
    assert '"findings": []' in warning
