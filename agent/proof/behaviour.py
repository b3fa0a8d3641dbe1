"""Whether the red-to-green tests check what the changed functions do, and not just their names, text or mocks."""

import re
from collections.abc import Sequence

from agent.domain.proof import Proof
from agent.proof.context import ProofContext
from agent.proof.edits import CodeEdit
from agent.proof.emptying import emptied
from agent.proof.evidence import Side
from agent.proof.executor import Selection, SuiteJob
from agent.proof.probes import can_probe
from agent.proof.verdict import amend
from agent.text import listed
from gates.paths import is_docs

_LARGEST_FILE = 1_000_000
_LOOKS_AT_CODE = re.compile(r"\binspect\.|__code__|\b(?:hasattr|callable)\(")
# Such a test passes when a function fails on purpose, though it does run that function.
_TAKES_ANY_ERROR = re.compile(
    r"should_panic|[pP]anics|recover\(|(?:\.|to|assert)[tT]hrow|rejects|raise_error|[rR]aises\(\w*(?:Exception|Runtime)"
)


def empty_functions(context: ProofContext, proof: Proof) -> Proof:
    """Run the red-to-green tests with the changed functions emptied. A test that fails then is all that is needed."""
    source = [file for file in context.layers.source if not is_docs(file.path)]
    edits = [CodeEdit(file) for file in source if len(file.new or b"") < _LARGEST_FILE]
    tests = proof.fail_to_pass
    if not tests or not any(edit.functions for edit in edits):
        return proof
    if not context.executor.has_time_for(10):
        return amend(proof, caveats=["There was no time to run the new tests with the changed functions emptied."])
    selection = context.select(tests, Side.CANDIDATE)
    if not _all_pass(context, edits, selection, tests):
        reason = "The tests run none of the changed lines, so something else turns them green. Test what the fix does."
        return amend(proof, reasons=[reason] if _ran_no_changed_line(proof, edits) else [])

    names = listed(list(dict.fromkeys(f"`{one.name or edit.file.path}`" for edit in edits for one in edit.functions)))
    still_pass = f"The red-to-green tests still pass when {names} is emptied"
    written = "\n".join(line for file in context.layers.tests for _, line in file.added_lines)
    if any(edit.reaches_past_bodies for edit in edits) and not _LOOKS_AT_CODE.search(written):
        return amend(proof, caveats=[f"{still_pass}, so they show only the rest of the change."])
    if not _TAKES_ANY_ERROR.search(written) and _all_pass(context, edits, selection, tests, failing=True):
        reason = (
            f"The red-to-green tests never run {names}: they pass even when it fails at once. A test that checks a "
            "name, reads the source, or replaces what it tests shows nothing. Call the real code and check its result."
        )
        return amend(proof, reasons=[reason])
    # A fix may rightly make a function do nothing for some input. Other tests then keep it from doing nothing at all.
    is_guard = all(edit.only_guards_or_deletes for edit in edits) and not all(row.weak for row in proof.red_to_green)
    if is_guard or not _all_pass(context, edits, *_neighbours(context, tests)):
        return amend(proof, caveats=[f"{still_pass}, so they show only that something no longer happens."])
    return amend(proof, reasons=[f"{still_pass}, and so do the related tests. Check what it returns or does."])


def _all_pass(
    context: ProofContext,
    edits: Sequence[CodeEdit],
    selection: Selection | None,
    tests: Sequence[str],
    *,
    failing: bool = False,
) -> bool:
    """A tree that does not build, or a test that hangs, counts as a failure: it refuses nothing."""
    files = {
        one.file.path: emptied(one.file.new or b"", one.functions, failing=failing) for one in edits if one.functions
    }
    tree = context.repo.with_files(context.claim.tree, files)
    subject = f"candidate with its functions {'failing' if failing else 'emptied'}"
    run = context.executor.run(SuiteJob(subject, tree, selection, context.hang_limit / 2))
    return all(map(run.passed, tests))


def _neighbours(context: ProofContext, tests: Sequence[str]) -> tuple[Selection | None, list[str]]:
    """Choose the tests in the same files as these and in the related ones; all of them, in a quick suite."""
    candidate = context.runs[Side.CANDIDATE]
    files = {candidate.cases[test].file for test in tests}.union(context.related_tests_to_run)
    if context.is_quick or None in files:
        return context.scope, candidate.passing
    chosen = [test for test in candidate.passing if candidate.cases[test].file in files]
    return Selection(files=sorted(filter(None, files))), chosen


def _ran_no_changed_line(proof: Proof, edits: Sequence[CodeEdit]) -> bool:
    """Tell whether probes saw none of the fix run, where no part of it can act without running."""
    if not proof.coverage or not proof.coverage.changed or proof.coverage.ran:
        return False
    for edit in edits:
        file = edit.file
        removed = {line.strip() for _, line in file.removed_lines} - {""}
        moves_code = any(line.strip() in removed for _, line in file.added_lines)
        steers = any(re.search(r"\b(?:except|catch|case|else|finally)\b", line) for _, line in file.added_lines)
        deletes = any(len(hunk.removed) > len(hunk.added) for hunk in file.hunks)
        if not can_probe(file.path) or edit.reaches_past_bodies or moves_code or steers or deletes:
            return False
    return True
