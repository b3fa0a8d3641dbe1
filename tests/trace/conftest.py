import pytest

from agent.domain.plan import Plan, PlannedFile
from agent.domain.proof import Proof, RedToGreen
from agent.domain.task import Task
from agent.domain.usage import Usage
from agent.journal import events
from agent.journal.log import Journal

MARKUP = '</pre></title><img src="x" onerror="document.title=1"><script>document.title=1</script>'


def turn(number, text):
    yield events.ModelCalled(
        role="coder",
        conversation="coder",
        turn=number,
        model="a-model",
        sent=[{"type": "tool_result", "content": text}],
        reply=[{"type": "tool_use", "name": "search", "input": {"pattern": text}}],
        stop_reason="tool_use",
        usage=Usage(input=10, output=5, cache_read=90),
        cost_usd=0.01,
        seconds=1,
    )
    facts = {"conversation": "coder", "tool": "search", "decision": "allowed", "failed": False, "seconds": 0.1}
    yield events.ToolCalled(arguments={"pattern": text}, result=f"needle{number}z\n" + f"{text}\n" * 20, **facts)


@pytest.fixture
def journal_of(tmp_path):
    """A run of so many turns, with markup wherever users' text can stand."""

    def write(turns, text=MARKUP):
        task = Task(key="k", origin="text", title=text, body=text, start="a", base="a", target="main")
        words = dict.fromkeys(("understanding", "approach", "verification"), text)
        plan = Plan(kind="bug", files=[PlannedFile(path=text, why=text)], steps=[text], **words)
        proof = Proof(proven=True, kind="bug", base="a", tree="b", red_to_green=[RedToGreen(test=text, message=text)])
        journal = Journal(tmp_path / "journal.jsonl")
        for event in (
            events.RunStarted(version="1", task=task),
            events.StageStarted(stage="plan"),
            events.PlanMade(plan=plan),
            events.StageStarted(stage="code"),
            *(event for number in range(turns) for event in turn(number, text)),
            events.TestsRan(subject=text, suite=text, passed=3, failed=1, skipped=0, seconds=1),
            events.AttemptSaved(tree="b", label=text, diff=f"+{text}\n"),
            events.ProofMade(proof=proof),
            events.RunEnded(outcome="proven", message=text),
        ):
            journal.append(event)
        return tmp_path / "journal.jsonl"

    write.markup = MARKUP
    return write
