"""The copies of its tracks and its car that a run's folder holds."""

import os
from dataclasses import dataclass
from pathlib import Path

from hotlap.policies.policy import Origin
from hotlap.world.tracks import kept
from hotlap.world.tracks.centre_line import split_scale

# Begins the reference of a track that was given as an object, and that only its run has.
ONLY_IN_RUN = "run:"


def is_gone(reference: str) -> bool:
    """Whether the track or car that a driver names can no longer be loaded by that name."""
    file = split_scale(reference)[0]
    return reference.startswith(ONLY_IN_RUN) or (os.path.isabs(file) and not os.path.exists(file))  # noqa: PTH110, PTH117


@dataclass(frozen=True)
class Copies:
    run_folder: Path

    @property
    def folder(self) -> Path:
        return self.run_folder.absolute() / "copies"

    @property
    def car_folder(self) -> Path:
        return self.folder / "car"

    def track(self, index: int) -> Path:
        return self.folder / f"{index + 1}{kept.SUFFIX}"

    def car(self) -> Path | None:
        files = sorted(self.car_folder.glob("*"))
        return next((file for file in files if file.suffix in (".xml", ".json")), None)

    def standing_in(self, origin: Origin) -> Origin:
        """The origin of the run's champion, with a copy for its track or car if that is gone."""
        changes = {}
        if origin.track and is_gone(origin.track) and self.track(0).is_file():
            changes["track"] = str(self.track(0))
        if is_gone(origin.car) and (car := self.car()):
            changes["car"] = str(car)
        return origin.model_copy(update=changes)
