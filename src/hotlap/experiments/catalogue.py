"""Experiments by name or path."""

import os
from collections.abc import Callable
from typing import NamedTuple

from hotlap.errors import InputError, did_you_mean
from hotlap.experiments.grid import GridStudy
from hotlap.experiments.report import Report
from hotlap.experiments.session import Session
from hotlap.experiments.studies import online, peons, racing, tracks, transfer, variants
from hotlap.storage import StrPath, is_bare_name, user_path

_USUAL_RUNS = 10


class Study(NamedTuple):
    run: Callable[[Session], Report]
    runs: int = _USUAL_RUNS  # Of each cell.


STUDIES = {
    "scratch": Study(online.scratch),
    "seeded": Study(online.seeded),
    "generalisation": Study(online.generalisation),
    "slot-length": Study(variants.slot_length),
    "re-evaluations": Study(variants.re_evaluations),
    "offline": Study(variants.offline),
    "adaptive": Study(variants.adaptive),
    "distances": Study(racing.distances),
    "overtakes": Study(racing.overtakes),
    "points": Study(racing.points),
    "transfer": Study(transfer.transfer, runs=1),
    "tracks": Study(tracks.tracks, runs=20),
    "peons": Study(peons.peons, runs=100),
}


def find_study(name: StrPath) -> tuple[str, Study]:
    """The name of its report, and the study."""
    text = os.fspath(name)
    if isinstance(name, str) and (known := text.strip().lower()) in STUDIES:
        return known, STUDIES[known]
    path = user_path(text)
    if is_bare_name(path):
        hint = did_you_mean(text, STUDIES) or f"; use a TOML file, or {', '.join(STUDIES)}"
        raise InputError(f"unknown experiment {text!r:.80}{hint}")
    grid = GridStudy(path)
    return path.stem, Study(grid.study, grid.file.runs or _USUAL_RUNS)
