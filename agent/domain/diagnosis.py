from agent.domain.record import Record


class RedRun(Record):
    """The CI run that went red."""


class Diagnosis(Record):
    """Why it did."""
