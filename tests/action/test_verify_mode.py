import json
import re
from pathlib import Path

import pytest

from agent.action.linked_issues import linked_numbers
from tests.support.github import events
from tests.support.github.areas.dependencies import added_package
from tests.support.github.hub import READ_ONLY
from tests.support.github.workflow import Job
from tests.support.messages import MessagesServer
from tests.support.scripts import by_role, hand_in, independent, rule

ISSUE = ("The total is wrong", "It should be the sum of the prices.")
PROTECTED = {"docs/CODEOWNERS": "* someone\n"}
OLD_TEST = "from shop import total\n\n\ndef test_empty():\n    assert total([]) == 0\n"
NEW_TEST = "from shop import total\n\n\ndef test_one():\n    assert total([3]) == 3\n"


@pytest.fixture
def propose(server, hub, project, repo, tmp_path):
    """Opens a pull request while main moves on, and returns a way to verify it."""

    def open_pull(files, *, fork=False, issue=None, author="reporter", fork_of=None):
        project.commit({"test_shop.py": OLD_TEST})
        project.git("switch", "--create", "topic")
        project.commit(files)
        project.git("switch", "main")
        project.commit({"later.py": "LATER = 1\n"})
        server.push(project, "main", "topic")
        body = issue and f"Fixes #{hub.open_issue(*issue)}"
        number = hub.open_pull("topic", body=body, author=author, fork=fork or bool(fork_of))
        hub.pulls[number]["head"] |= {"user": hub.user(fork_of)} if fork_of else {}
        event = events.pull_request_opened(hub, number, by=author)

        def verify(model=None, independent_tests="", inputs=None, **job):
            step, environ = Job(server, tmp_path, event, **job), model and model.environ
            return step.run(environ, mode="verify", independent_tests=independent_tests, **inputs or {})

        return verify

    return open_pull


def test_a_change_of_docs_passes(hub, propose):
    step = propose({"README.md": "# The shop\n"})()
    assert (step.exit_code, step.outputs["outcome"]) == (0, "proven")
    assert [(check["conclusion"], check["head_sha"]) for check in hub.checks] == [("success", hub.resolve("topic"))]


@pytest.mark.slow
def test_a_fix_with_its_test_passes(hub, propose):
    step = propose({"shop.py": "def total(prices):\n    return sum(prices)\n", "test_one.py": NEW_TEST})()
    assert step.exit_code == 0, step.summary
    assert re.search(r"test_one` \| ❌ fails.* \| ✅ passes", hub.checks[0]["output"]["summary"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "kind"), [({"test_one.py": NEW_TEST}, "tests"), ({"requirements.txt": "pytest>=1\n"}, "dependency")]
)
def test_the_files_tell_the_kind_where_no_label_does(hub, project, propose, files, kind):
    project.commit({"shop.py": "def total(prices):\n    return sum(prices)\n"})
    step = propose(files)()
    assert (step.exit_code, f"Proof ({kind}): holds" in step.summary) == (0, True), step.summary


def test_findings_become_annotations_and_sarif(hub, propose):
    step = propose(PROTECTED)()
    assert (step.exit_code, step.outputs["outcome"], hub.checks[0]["conclusion"]) == (1, "blocked", "failure")
    (annotation,) = hub.checks[0]["output"]["annotations"]
    assert (annotation["path"], annotation["annotation_level"]) == ("docs/CODEOWNERS", "failure")
    (result,) = json.loads(Path(step.outputs["sarif"]).read_text())["runs"][0]["results"]
    assert result["ruleId"] == annotation["title"]


def test_a_fork_with_a_read_only_token_still_gets_annotations_and_a_summary(hub, propose):
    step = propose(PROTECTED, fork=True)(permissions=READ_ONLY)
    assert (step.exit_code, hub.checks) == (1, [])
    assert any(line.startswith("::error file=docs/CODEOWNERS,line=1") for line in step.commands)
    assert "docs/CODEOWNERS" in step.summary


@pytest.mark.slow
def test_only_a_writer_can_waive_and_it_shows(hub, propose):
    verify = propose(PROTECTED)
    commands = "\n".join(re.findall(r"/darner waive \w+ ", verify().summary)).replace(" \n", " Agreed\n") + "Agreed"
    hub.comment(1, commands, author="triager")
    hub.edit_comment(hub.comment(1, "Thanks", author="maintainer"), commands)
    assert verify().exit_code == 1
    hub.comment(1, commands, author="maintainer")
    step = verify()
    assert (step.exit_code, "**Waived:** maintainer: Agreed" in step.summary) == (0, True)
    assert "(1 waived)" in hub.checks[-1]["output"]["title"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("setting", "author", "fork_of", "is_waived"),
    [
        ("true", "maintainer", None, True),
        ("true", "maintainer", "maintainer", True),
        ("true", "maintainer", "reporter", False),
        ("true", "triager", None, False),
        ("", "maintainer", None, False),
    ],
)
def test_a_setting_lets_a_writer_edit_workflows_and_nothing_else(hub, propose, setting, author, fork_of, is_waived):
    workflow = ".github/workflows/docs.yml"
    verify = propose(PROTECTED | {workflow: "on: push\n"}, author=author, fork_of=fork_of)
    verify(inputs={"writers_may_edit_workflows": setting})
    levels = {one["path"]: one["annotation_level"] for one in hub.checks[0]["output"]["annotations"]}
    assert levels == {"docs/CODEOWNERS": "failure", workflow: "notice" if is_waived else "failure"}


@pytest.mark.slow
def test_a_dependency_with_an_advisory_blocks(hub, propose):
    hub.dependency_changes = [added_package("left-pad", "1.0", "GHSA-aaaa-bbbb-cccc")]
    step = propose({"requirements.txt": "left-pad==1.0\n"})()
    assert (step.outputs["outcome"], "GHSA-aaaa-bbbb-cccc" in step.summary) == ("blocked", True)


@pytest.mark.parametrize(
    ("body", "numbers"),
    [
        ("Fixes #3, and closes: acme/shop#4.\nRESOLVED https://host/acme/shop/issues/5, fixes #3", [3, 4, 5]),
        ("See #3. Prefixes #4. Fixes other/repo#5. <!-- Fixes #6 --> `Fixes #7`", []),
    ],
)
def test_an_issue_is_linked_by_a_closing_keyword(body, numbers):
    assert linked_numbers(body, "acme/shop", "https://host/acme/shop") == numbers


def test_a_key_alone_starts_no_model(propose):
    with MessagesServer([]) as model:
        step = propose({"README.md": "# The shop\n"}, issue=ISSUE)(model)
    assert (step.exit_code, model.requests) == (0, [])


def test_with_no_linked_issue_the_check_says_that_nothing_was_reviewed(hub, propose):
    with MessagesServer([]) as model:
        step = propose({"README.md": "# The shop\n"})(model, independent_tests="true")
    assert (step.exit_code, model.requests) == (0, [])
    assert hub.checks[0]["output"]["title"].endswith("with no review")
    assert "links no issue" in step.summary


@pytest.mark.slow
def test_an_independent_test_fails_the_check_until_the_review_is_waived(hub, propose):
    two = independent("test_two.py", NEW_TEST.replace("[3]", "[1, 2]"), quote="the sum of the prices")
    script = by_role(tester=[hand_in(two)], reviewer=[rule("change", "It takes the largest.", two)])
    wrong = {"shop.py": "def total(prices):\n    return max(prices, default=0)\n", "test_one.py": NEW_TEST}
    verify = propose(wrong, issue=ISSUE)
    with MessagesServer(script) as model:
        step = verify(model, independent_tests="true")
    assert (step.exit_code, step.outputs["outcome"], hub.checks[0]["conclusion"]) == (1, "rejected", "failure")
    assert "**Found a fault** (`test_two.py`): It takes the largest." in step.summary

    hub.comment(2, re.search(r"/darner waive \w+ ", step.summary)[0] + "Agreed", author="maintainer")
    with MessagesServer([]) as model:
        assert verify(model, independent_tests="true").exit_code == 0
