"""Hooks between the stages of a run. They watch, and may stop it; what they write is thrown away."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import asdict

from agent.config.extensions import Hook
from agent.domain.task import Task
from agent.extensions.hooks import HookExecutor
from agent.journal.events import AttemptSaved, Entry, GatesRan, PlanMade, ProofMade, Reviewed, Stage
from agent.workspace.repository import Repository


class StageHooks:
    def __init__(
        self,
        hooks: Sequence[Hook],
        runner: HookExecutor,
        repo: Repository,
        task: Task,
        warn: Callable[[str, str], None],
    ) -> None:
        self._hooks = hooks
        self._runner = runner
        self._repo = repo
        self._warn = warn
        self._start = self._tree = task.start
        self._known: dict[str, object] = {"task": task.model_dump(mode="json")}
        self._stage: Stage | None = None
        self._lock = threading.Lock()

    def listen(self, entry: Entry) -> None:
        """Note what the run has found so far, for the next hook's input."""
        match entry.event:
            case PlanMade(plan=plan):
                self._known["plan"] = plan.model_dump(mode="json")
            case AttemptSaved(tree=tree):
                self._tree = tree
                self._known = {name: self._known[name] for name in ("task", "plan") if name in self._known}
            case ProofMade(proof=proof):
                self._known["proof"] = proof.model_dump(mode="json")
            case GatesRan(findings=findings):
                self._known["findings"] = list(map(asdict, findings))
            case Reviewed(review=review):
                self._known["review"] = review.model_dump(mode="json")

    def move_to(self, stage: Stage | None) -> str | None:
        """End the current stage and start the next, if there is one. Returns why the run must stop instead."""
        with self._lock:
            ended, self._stage = self._stage, stage
            if ended == stage:
                return None
            after = [hook for hook in self._hooks if ended in hook.after_stage]
            before = [hook for hook in self._hooks if stage in hook.before_stage]
            return self._run(after, "after", ended) or self._run(before, "before", stage)

    def _run(self, hooks: Sequence[Hook], when: str, stage: Stage | None) -> str | None:
        for hook in hooks:
            paths = [change.path for change in self._repo.changes(self._start, self._tree)]
            heard = self._runner.run(hook, self._tree, paths, {"event": f"{when}_stage", "stage": stage, **self._known})
            if heard.failed:
                objection = f"The hook `{hook.name}` failed {when} the stage `{stage}`: {heard.text}"
                if hook.blocking:
                    return objection
                self._warn("hook", objection)
        return None
