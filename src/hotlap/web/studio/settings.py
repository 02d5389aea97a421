"""Where a studio keeps its data and its jobs, and how its shared population works."""

from pathlib import Path
from typing import Annotated

from platformdirs import user_data_path
from pydantic import Field

from hotlap.errors import InputError
from hotlap.storage import user_path
from hotlap.validation import Model


class StudioSettings(Model):
    data: str | None = None
    database: str | None = None
    queue: str | None = None
    shared_size: Annotated[int, Field(ge=4, le=500)] = 60
    shared_votes: Annotated[int, Field(ge=1, le=100_000)] = 60  # For each new generation.

    def file(self, name: str) -> Path:
        """In the data folder, which is made for its owner alone."""
        folder = user_path(self.data) if self.data else user_data_path("hotlap", False)
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"data: cannot keep it in {folder}: {error.strerror}") from None
        return folder.absolute() / name
