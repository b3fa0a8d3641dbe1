from collections.abc import Sequence

from agent.domain.result import Outcome


class Ending(Exception):
    """How a run ends. A stage that knows that going on is pointless raises one."""

    def __init__(self, outcome: Outcome, message: str, questions: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.outcome = outcome
        self.questions = list(questions)
