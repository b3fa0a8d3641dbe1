import pytest
from rich.console import Console

from agent.cli.proof_view import show_proof
from agent.domain.proof import Counts, Hunks, Lines, ProofKind, RedToGreen
from agent.domain.proof_facts import CLAIMS
from agent.pipeline.reviewer import describe_proof
from agent.publish.body import pull_request_body
from agent.publish.ticket import Unpublished, ticket_blocks
from agent.trace.page import render_page
from tests.support.github.results import proven_result


def on_a_terminal(result):
    console = Console(width=300)
    with console.capture() as capture:
        show_proof(console, result.proof)
    return capture.get()


RENDERERS = {
    "pull request": pull_request_body,
    "terminal": on_a_terminal,
    "trace": lambda result: render_page([], result, ""),
    "reviewer": lambda result: describe_proof(result.proof),
    "ticket": lambda result: " ".join(block.text for block in ticket_blocks(result, "", Unpublished())),
}


@pytest.mark.parametrize("renderer", RENDERERS)
def test_every_reader_learns_what_weakens_a_proof(renderer):
    result = proven_result()
    weaknesses = {
        "red_to_green": [RedToGreen(test=result.proof.fail_to_pass[0], weak=True)],
        "counts": Counts(passed=2, by_exit_code=True),
        "hunks": Hunks(total=3, tried=2, unneeded=[Lines(path="a.py", first=3, last=4)]),
        "scope": "partial",
        "flaky": ["test_luck"],
        "already_red": ["test_broken"],
        "caveats": ["State was shared."],
    }
    text = RENDERERS[renderer](result.model_copy(update={"proof": result.proof.model_copy(update=weaknesses)}))
    expected = ["cannot load (weaker)", "judged by exit code", "a.py:3-4", "no time for the rest", "related tests only"]
    assert [part for part in [*expected, "test_luck", "test_broken", "State was shared."] if part not in text] == []


def test_the_reviewer_learns_why_a_proof_failed():
    proof = proven_result().proof.model_copy(update={"reasons": ["It passes without the fix too."]})
    assert "Not proven: It passes without the fix too." in describe_proof(proof)


def test_every_kind_has_a_claim():
    assert set(CLAIMS) == set(ProofKind)
