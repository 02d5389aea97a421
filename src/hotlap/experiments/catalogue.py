"""Experiments by name, and a user's own: a TOML grid over any of `evolve`'s settings."""

import json
import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import pandas as pd
from pydantic import Field

from hotlap.errors import InputError, did_you_mean
from hotlap.experiments.experiment import MAX_RUNS
from hotlap.experiments.report import Report, curves_figure
from hotlap.experiments.session import Cell, Session, combinations
from hotlap.experiments.statistics import MEASURES, anova, panels_by, spread, summary, tests_table
from hotlap.experiments.studies import online, peons, racing, tracks, transfer
from hotlap.storage import StrPath, is_bare_name, user_path
from hotlap.training.settings import plain_settings, read_toml
from hotlap.validation import Model, validated

_TABLES = ("neat", "selection")
_MAX_LINES, _MAX_PANELS, _MAX_TESTED_CELLS = 12, 12, 256
_USUAL_RUNS = 10


class GridFile(Model):
    title: str | None = None
    runs: Annotated[int, Field(ge=1, le=MAX_RUNS)] | None = None
    test_tracks: list[str] = Field(default_factory=list, max_length=100)
    settings: dict[str, Any] = Field(default_factory=dict)
    grid: dict[str, Any] = Field(default_factory=dict)


def _flat(table: dict[str, Any]) -> dict[str, Any]:
    """Settings under keys such as `neat.threshold`, however the file wrote them."""
    flat: dict[str, Any] = {}
    for name, value in table.items():
        if name in _TABLES and isinstance(value, dict):
            flat |= {f"{name}.{key}": inner for key, inner in value.items()}
        else:
            flat[name] = value
    return flat


def _nested(flat: dict[str, Any]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for name, value in flat.items():
        table, _, key = name.partition(".")
        if table in _TABLES and key and isinstance(settings.setdefault(table, {}), dict):
            settings[table][key] = value
        else:
            settings[name] = value
    return settings


def _label(value: Any) -> Any:
    return json.dumps(value, default=str) if isinstance(value, list | dict) else value


class GridStudy:
    def __init__(self, path: Path) -> None:
        self.path, self.file = path, validated(GridFile, read_toml(path), path)
        self.written = _flat(self.file.grid)
        self.levels = _flat(plain_settings(self.file.grid, path))
        for name, levels in self.levels.items():
            if not isinstance(levels, list) or not levels:
                raise InputError(f"{path}: grid.{name} must be a list of the values to try")
            if len({str(level) for level in levels}) < len(levels):
                raise InputError(f"{path}: grid.{name} lists a value twice")
        if math.prod(map(len, self.levels.values())) > MAX_RUNS:
            raise InputError(f"{path}: a grid may have {MAX_RUNS:,} runs")

    def _cells(self) -> list[Cell]:
        common = _flat(plain_settings(self.file.settings, self.path))
        # Labels are as the file wrote them, and not absolute paths.
        labels = dict(zip(self.levels, self.written.values(), strict=False))
        return [
            ({name: _label(value) for name, value in label.items()}, _nested(common | cell))
            for label, cell in zip(combinations(**labels), combinations(**self.levels), strict=True)
        ]

    def study(self, session: Session) -> Report:
        tested = plain_settings({"track": self.file.test_tracks}, self.path)["track"]
        tracks = dict(zip(self.file.test_tracks, tested, strict=True))
        for track in tested:
            session.track(track)
        runs = session.evolve(self._cells())
        report, factors = Report(self.file.title or self.path.stem, runs), list(self.levels)
        measures = {name: text for name, text in MEASURES.items() if name in runs}
        for label, track in tracks.items():
            cars = {id(scenario): scenario.car for scenario in runs["scenario"]}
            scenarios = {key: session.test_scenario(track, car) for key, car in cars.items()}
            places = [scenarios[id(scenario)] for scenario in runs["scenario"]]
            runs[f"on {label}_s"] = session.test(list(runs["champion"]), places)
            measures[f"on {label}_s"] = f"the champions' second laps on {label}"
        varied = [name for name in factors if runs[name].nunique() > 1]
        tests = {}
        for measure, text in measures.items():
            some = runs if measure.startswith(("champion", "on ")) else runs[runs["online"]]
            report.tables[text[0].upper() + text[1:]] = _table(some, measure, varied)
            if varied and len(some.drop_duplicates(varied)) <= _MAX_TESTED_CELLS:
                tests[measure] = anova(some, measure, varied)
        if tests:
            report.tables["Analysis of variance"] = tests_table(tests)
        _add_curves(report, runs, varied)
        return report


def _table(runs: pd.DataFrame, measure: str, factors: list[str]) -> pd.DataFrame:
    if len(factors) > 1:
        return summary(runs, measure, factors[1:], factors[:1])
    if factors:
        return runs.groupby(factors, sort=False)[measure].agg(spread).reset_index()
    return pd.DataFrame({measure: [spread(runs[measure])]})


def _add_curves(report: Report, runs: pd.DataFrame, factors: list[str]) -> None:
    """A line for each level of the last factor, in a panel for each cell of the others."""
    for is_online, part in runs.groupby("online"):
        panels = list(panels_by(part, factors[:-1], factors[-1:]).items())[:_MAX_PANELS]
        shown = {title: dict(list(lines.items())[:_MAX_LINES]) for title, lines in panels}
        title = f"{'Lap times' if is_online else 'Fitness'}, with standard errors"
        report.figures[title] = curves_figure(shown, online=bool(is_online))


class Study(NamedTuple):
    run: Callable[[Session], Report]
    runs: int = _USUAL_RUNS  # Of each cell.


STUDIES = {
    "scratch": Study(online.scratch),
    "seeded": Study(online.seeded),
    "generalisation": Study(online.generalisation),
    "slot-length": Study(online.slot_length),
    "re-evaluations": Study(online.re_evaluations),
    "offline": Study(online.offline),
    "adaptive": Study(online.adaptive),
    "distances": Study(racing.distances),
    "overtakes": Study(racing.overtakes),
    "points": Study(racing.points),
    "transfer": Study(transfer.transfer, runs=3),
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
