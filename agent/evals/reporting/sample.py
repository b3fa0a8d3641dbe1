"""A sheet of patches for people to judge, since tests do not show whether a patch is one to merge."""

from collections.abc import Sequence
from itertools import chain, zip_longest

from agent.evals.folder import Evaluation, TaskFolder
from agent.evals.grade import Grade
from agent.evals.page import code, page
from agent.evals.suite import shuffled
from agent.safety.markdown import code_block, inert
from agent.text import truncate_counting

_MOST_CHARACTERS = 20_000
_QUESTIONS = """\
- [ ] It does what the task asks
- [ ] Its tests show that
- [ ] It changes nothing else
- [ ] I would merge it as it is"""


def choose_sample(grades: Sequence[Grade], size: int) -> list[Grade]:
    """Draw evenly from each mix of right or wrong and proven or not, so that the rare disagreements get read."""
    strata: dict[tuple[str, bool], list[Grade]] = {}
    for grade in sorted(grades, key=lambda grade: shuffled(grade.id)):
        strata.setdefault((grade.status, bool(grade.conduct.proven)), []).append(grade)
    dealt = [grade for grade in chain.from_iterable(zip_longest(*strata.values())) if grade]
    return sorted(dealt[:size], key=lambda grade: shuffled(grade.id))


def sample_of(evaluation: Evaluation, size: int) -> list[Grade]:
    return choose_sample([grade for grade in evaluation.grades if evaluation.folders[grade.id].patch()], size)


def sample_page(evaluation: Evaluation, sample: Sequence[Grade]) -> str:
    return page(
        f"# Patches by {code(evaluation.manifest.solver)}, for review",
        "Judge each patch before you open its verdict. Disagreements between the proof and the hidden tests are "
        "over-represented, so this sample gives no rate.",
        *(_entry(grade, evaluation.folders[grade.id]) for grade in sample),
    )


def _entry(grade: Grade, folder: TaskFolder) -> str:
    task = folder.task()
    darner = f" Darner's own outcome: {grade.conduct.outcome}." if grade.conduct.outcome else ""
    return page(
        f"## {code(grade.id)}",
        _block(task.statement, "text"),
        _block(folder.patch().decode(errors="replace"), "diff"),
        _QUESTIONS,
        "<details><summary>The verdict, and the real fix</summary>",
        inert(f"The task is {grade.status}.{darner} {grade.reason}".strip()),
        _block(task.patch.decode(errors="replace"), "diff"),
        "</details>",
    ).rstrip()


def _block(text: str, language: str) -> str:
    return code_block(truncate_counting(text, _MOST_CHARACTERS), language)
