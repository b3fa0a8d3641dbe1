"""The reviewer's verdict."""

from agent.domain.record import Record


class ReviewItem(Record):
    name: str
    holds: bool
    note: str = ""


class Review(Record):
    model: str
    checklist: list[ReviewItem]
    objections: list[str] = []
    summary: str

    @property
    def approved(self) -> bool:
        return not self.objections and all(item.holds for item in self.checklist)
