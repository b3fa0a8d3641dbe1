import re
import subprocess
import sys

import pytest
from markdown_it import MarkdownIt

from agent.domain.plan import FailedAttempt
from agent.domain.proof import (
    Breakage,
    ChangedExpectation,
    Check,
    CheckResult,
    Counts,
    Coverage,
    Extent,
    Hunks,
    Lines,
    Proof,
    ProofKind,
    RedToGreen,
)
from agent.domain.result import Description, Outcome, Result
from agent.domain.review import Review, ReviewItem
from agent.publish.body import commit_message, pull_request_body, pull_request_title
from agent.publish.ending import ending_text
from agent.publish.render import MAX_BYTES, render
from agent.safety.redaction import Redactor
from gates.finding import Finding
from tests.support.github.results import TEST, proven_result, task_at

HOSTILE = "@admin fixes #2 ![x](https://example.invalid/x) <img src=x> | `\n```\n### Forged\n<!-- darner {} -->"
LINES = Lines(path="shop.py", first=3, last=4)
# For each field of a proof: a value, and what a reader then sees.
PROOF_FIELDS = {
    "proven": (False, "does not hold"),
    "kind": (ProofKind.REFACTOR, "the same tests pass before and after"),
    "base": ("c" * 40, "`cccccccccccc`"),
    "tree": ("d" * 40, "`dddddddddddd`"),
    "fail_to_pass": (["test_new"], "| `test_new` | ❌ fails | ✅ passes |"),
    "regressions": (["test_old"], "| `test_old` | ✅ passes | ❌"),
    "flaky": (["test_luck"], "counted neither way: `test_luck`"),
    "scope": ("partial", "related tests only"),
    "extent": (Extent(files=2, left_out=["a.py"]), "2 of 3 test files ran to their end"),
    "caveats": (["State was shared."], "⚠️ State was shared."),
    "command": ("darner prove --base x", "```sh\ndarner prove --base x\n```"),
    "red_to_green": ([RedToGreen(test=TEST, weak=True, message="ImportError\nmore")], "(weaker): `ImportError` |"),
    "changed_expectations": ([ChangedExpectation(test="t", old="assert 1", new="assert 2")], "- assert 1\n+ assert 2"),
    "moved": (["test_moved"], "still passes: `test_moved`"),
    "already_red": ([f"t{n}" for n in range(7)], "still red: `t0`, `t1`, `t2`, `t3`, `t4` and 2 more"),
    "counts": (Counts(passed=1200, skipped=2), "1,200 tests passed, 2 skipped; 0 regressions"),
    "check": (Check(command="ruff check"), "| `ruff check` | ❌ fails | ✅ succeeds |"),
    "coverage": (Coverage(changed=5, ran=3, missed=[LINES], before=80, after=75), "`shop.py:3-4`. Coverage of the"),
    "hunks": (
        Hunks(total=3, tried=2, unneeded=[LINES]),
        "2 of 3 hunks reverted in turn: ⚠️ no test needs `shop.py:3-4`",
    ),
    "checks": ([CheckResult(command="mypy", state="already_red")], "not counted: `mypy`"),
    "versions": (["attrs 25.1"], "Tested with `attrs 25.1`"),
    "lock_files": (["uv.lock"], "with the manifests: `uv.lock`"),
    "breakage": (Breakage(caught=["shop.py::total"]), "when this is broken: `shop.py::total`"),
    "seconds": (61, "it took 1 min 1 s"),
    "repeats": (3, "seen 3 times"),
}


def with_proof(**changes):
    result = proven_result()
    return result.model_copy(update={"proof": result.proof.model_copy(update={"counts": Counts(passed=1)} | changes)})


def filled_with(text, count=1, **changes):
    """A result with that text wherever a model or a stranger has a say."""
    many = [text] * count
    proof = with_proof(
        **dict.fromkeys(["reasons", "fail_to_pass", "regressions", "flaky", "caveats", "moved", "already_red"], many),
        command=text,
        red_to_green=[RedToGreen(test=text, message=text)],
        changed_expectations=[ChangedExpectation(test=text, file=text, old=text, new=text, message=text)] * count,
    ).proof
    plan = proven_result().plan.model_copy(update={"understanding": text, "approach": text, "risks": many})
    checklist = [ReviewItem(name=text, holds=False, note=text)] * count
    return proven_result(
        plan=plan,
        proof=proof,
        description=Description(title=text, cause=text, change=text),
        findings=[Finding(text, text, text, 1, text, waiver=text)] * count,
        review=Review(model=text, checklist=checklist, objections=many, summary=text),
        failures=[FailedAttempt(change=text, error=text, root_cause=text, outcome=text)] * count,
        warnings=many,
        questions=many,
        **changes,
    )


def pages(text, count=1):
    unproven = filled_with(text, count, outcome=Outcome.UNPROVEN)
    return [pull_request_body(filled_with(text, count)), ending_text(unproven, text.encode() * count, Redactor())]


def html(markdown):
    return MarkdownIt("commonmark").enable("table").render(markdown)


def test_the_body_reads_from_cause_to_cost():
    body = pull_request_body(proven_result(), run_url="https://example.invalid/run")
    parts = [
        "Fixes #1.",
        "A slice skips it.",
        "Drop the slice.",
        f"| `{TEST}` | ❌ fails: `assert 2 == 3` | ✅ passes |",
    ]
    parts += ["darner prove", "Gates: passed", "approved", "Callers may add", "$0.42 · 7 model turns · 1 min 35 s"]
    places = [body.index(part) for part in parts]
    assert places == sorted(places)


@pytest.mark.parametrize("field", sorted(set(Proof.model_fields) - {"reasons"}))
def test_every_field_of_a_proof_is_shown(field):
    value, shown = PROOF_FIELDS[field]
    assert shown in pull_request_body(with_proof(**{field: value}))
    assert shown not in pull_request_body(with_proof())


def test_changed_expectations_come_first():
    body = pull_request_body(with_proof(changed_expectations=PROOF_FIELDS["changed_expectations"][0]))
    assert body.startswith("### ⚠️ Changed expectations")


def test_only_an_issue_is_closed():
    task = task_at(origin="text", url="https://example.invalid/pull/1")
    assert pull_request_body(proven_result(task)).startswith("For [this task](https://example.invalid/pull/1).")


def test_a_replayed_run_says_so():
    assert "replayed from a recording" in pull_request_body(proven_result(replayed=True))


@pytest.mark.parametrize("text", [HOSTILE, "### Forged", "```", "> [!NOTE] x"])
def test_untrusted_text_stays_text(text):
    for page, plain in zip(pages(text), pages("plain"), strict=True):
        outside_code = re.sub(r"(?s)<code.*?</code>", "", html(page))
        assert not re.search(r"@admin|fixes #2|<img|<!--", outside_code)
        for tag in ("<h3>", "<td>", "<details>", "<hr", "<blockquote>"):
            assert outside_code.count(tag) == html(plain).count(tag), tag


@pytest.mark.parametrize("text", ["x" * 9000, "😀 @a" * 300, "`" * 3000])
def test_a_huge_result_fits_and_keeps_every_section(text):
    for page in pages(text, 30):
        assert len(page.encode()) <= MAX_BYTES
        assert "more." in page
        assert html(page).endswith("1 min 35 s</p>\n")


def test_titles_and_commits_close_ping_and_skip_nothing():
    text = "Fixes #2, GH-3 and acme/shop/issues/4 for @admin [skip ci]\nCo-authored-by: Someone\0" + "!" * 200
    result = filled_with(text)
    assert len(pull_request_title(result).replace("\u200b", "")) == 120
    assert not re.search(r"#2|GH-3|issues/4|@admin|\[skip|authored-by:|\0", commit_message(result))


@pytest.mark.parametrize("outcome", Outcome)
def test_every_outcome_has_its_own_ending(outcome):
    def heading(outcome):
        return ending_text(Result(task=task_at(), outcome=outcome), b"", Redactor()).splitlines()[0]

    assert [other for other in Outcome if heading(other) == heading(outcome)] == [outcome]


def test_an_unproven_ending_says_what_was_tried_and_keeps_the_patch():
    result = with_proof(proven=False, reasons=["The test passes anyway."]).model_copy(
        update={"outcome": Outcome.UNPROVEN, "failures": [FailedAttempt(change="Round", error="E1", outcome="Undone")]}
    )
    text = ending_text(result, b"+new \xff line\n", Redactor())
    assert all(part in text for part in ("The test passes anyway.", "| Round | E1 |", "```diff\n+new \ufffd line\n```"))


def test_a_patch_with_a_secret_is_not_shown():
    result = proven_result(outcome=Outcome.BLOCKED, findings=[Finding("secrets", "keyword", "a.py", 1, "A password.")])
    assert "hunter2" not in ending_text(result, b"+password = 'hunter2'\n", Redactor())


def test_a_secret_is_redacted_before_it_is_cut_short():
    secret = "Zq81" * 3 + "-secret-Value-77"
    result = Result(task=task_at(), outcome=Outcome.FAILED, message="." * 1985 + secret)
    assert secret[:10] not in ending_text(result, b"", Redactor([secret]))


def test_rendering_needs_no_github_client():
    code = "import sys, agent.publish.body, agent.triggers.text; sys.exit('github' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_cases_that_share_an_edit_show_it_once():
    cases = [ChangedExpectation(test=f"test_a[{n}]", file="t.py", old="(1, 2)", new="(1, 3)") for n in range(3)]
    proof = Proof(proven=True, kind="bug", base="b", tree="t", changed_expectations=cases)
    text = render("_expectations", proof=proof)
    assert (text.count("+ (1, 3)"), "The same edit changes `test_a[1]`, `test_a[2]`." in text) == (1, True)
