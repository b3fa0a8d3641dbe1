"""How far a run has got, folded from its journal."""

from dataclasses import dataclass, replace

from agent.domain.plan import Plan
from agent.journal.events import Event, ModelCalled, ModelFailed, PlanMade, Stage, StageStarted


@dataclass(frozen=True)
class Progress:
    # In the order in which they were first reached.
    stages: tuple[Stage, ...] = ("prepare",)
    stage: Stage = "prepare"
    plan: Plan | None = None
    turns: int = 0
    cost_usd: float = 0.0

    def after(self, event: Event) -> "Progress":
        match event:
            case StageStarted(stage=stage):
                return replace(self, stage=stage, stages=tuple(dict.fromkeys((*self.stages, stage))))
            case PlanMade(plan=plan):
                return replace(self, plan=plan)
            case ModelCalled() | ModelFailed():
                return replace(self, turns=self.turns + 1, cost_usd=self.cost_usd + event.cost_usd)
        return self
