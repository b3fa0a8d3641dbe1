"""The base class of all stored data."""

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """Immutable data that is stored as JSON. Unknown fields are ignored, so that a format can gain some."""

    model_config = ConfigDict(frozen=True, defer_build=True)
