"""The folder that a run leaves. Another job can publish it, or resume from it."""

import json
import os
from collections.abc import Collection
from contextlib import AbstractContextManager, suppress
from itertools import count
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from agent.domain.result import RESULT_FORMAT, Result
from agent.errors import BadInput, file_error
from agent.journal.lock import exclusive
from agent.safety.redaction import Redactor

Stored = TypeVar("Stored", bound=BaseModel)

MAX_STORED_BYTES = 200_000_000


def write_atomically(path: Path, data: bytes) -> None:
    """Writes a file so that a reader sees the old content or the new, even if this process is killed halfway."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.draft")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(data)
        draft.replace(path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise file_error(f"write {path}", error) from error


class ResultFolder:
    def __init__(self, path: Path, redactor: Redactor | None = None) -> None:
        self.path = path.absolute()
        self.result_path = self.path / "result.json"
        self.patch_path = self.path / "change.patch"
        self.journal_path = self.path / "journal.jsonl"
        self.checkpoint_path = self.path / "checkpoint.json"
        self.settings_path = self.path / "settings.json"
        self.trace_path = self.path / "trace.html"
        self.tests_path = self.path / "independent-tests.patch"
        self._redactor = redactor or Redactor()

    def create(self) -> None:
        try:
            self.path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise file_error(f"make the result folder {self.path}", error) from error

    def held(self) -> AbstractContextManager[None]:
        """Refuse any other run that wants this folder meanwhile."""
        busy = f"Another run is writing to {self.path}. Wait for it, or give another --out."
        return exclusive(self.path, busy=busy, reentrant=True)

    def set_aside(self) -> None:
        """Make room for a new run. What an earlier one left moves to a subfolder."""
        if not self.journal_path.exists():
            return
        earlier = next(path for number in count(1) if not (path := self.path / f"earlier-{number}").exists())
        earlier.mkdir()
        own = (self.result_path, self.patch_path, self.checkpoint_path, self.settings_path, self.trace_path)
        for path in filter(Path.exists, (*own, self.tests_path, self.journal_path)):
            path.rename(earlier / path.name)

    def save(self, result: Result, patch: bytes | None = None) -> None:
        """With no `patch`, the stored one stays."""
        if patch is not None:
            self.write(self.patch_path, patch)
        self.write_record(self.result_path, result)

    def redacted(self, result: Result) -> Result:
        """Give the result as it is stored, without its secrets."""
        return Result.model_validate(self._redactor.data(result.model_dump()))

    def load(self) -> Result:
        return self.read_record(self.result_path, Result, RESULT_FORMAT)

    def patch(self) -> bytes:
        return self.read(self.patch_path) if self.patch_path.exists() else b""

    def write(self, path: Path, data: bytes) -> None:
        self.create()
        write_atomically(path, data)

    def write_record(self, path: Path, record: BaseModel, *, verbatim: Collection[str] = ()) -> None:
        """Secrets are redacted from all but the `verbatim` fields."""
        fields = record.model_dump().items()
        data = {name: value if name in verbatim else self._redactor.data(value) for name, value in fields}
        self.write(path, json.dumps(data, indent=2).encode())

    def read_record(self, path: Path, kind: type[Stored], known_format: int) -> Stored:
        try:
            data = json.loads(self.read(path))
            if isinstance(data, dict) and data.get("format", known_format) != known_format:
                raise BadInput(f"{path} has format {data['format']}. Upgrade Darner to read it.")
            return kind.model_validate(data)
        except ValidationError as error:
            first = error.errors()[0]
            raise BadInput(f"{path} is damaged: {'.'.join(map(str, first['loc']))}: {first['msg']}.") from error
        except (ValueError, RecursionError) as error:
            raise BadInput(f"{path} is not valid JSON: {error}.") from error

    def read(self, path: Path) -> bytes:
        # The folder may be another job's artifact.
        if path.is_symlink():
            raise BadInput(f"{path} is a link. A result folder holds plain files only.")
        try:
            if path.stat().st_size > MAX_STORED_BYTES:
                raise BadInput(f"{path} is larger than {MAX_STORED_BYTES // 1_000_000} MB.")
            return path.read_bytes()
        except OSError as error:
            raise BadInput(f"Cannot read {path}: {error.strerror}. Is {self.path} a result folder?") from error
