"""A championship's results as CSV."""

import csv
import io
from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any

from hotlap.championships.scoring import (
    ChampionshipResult,
    Incident,
    Qualifier,
    Ranking,
    ScoredFinish,
)
from hotlap.text import as_cell

_LEFT_OUT = {"points_by_track", "warm_up_lap_times_s", "lap_times_s", "replay", "log"}
TABLES = "standings.csv", "qualifying.csv", "races.csv", "laps.csv", "incidents.csv"


def _columns(kind: Any) -> list[str]:
    return [field.name for field in fields(kind) if field.name not in _LEFT_OUT]


def _table(columns: list[str], rows: Iterable[Mapping[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([as_cell(row[name]) for name in columns] for row in rows)
    return text.getvalue()


def csv_tables(result: ChampionshipResult) -> dict[str, str]:
    """Each of `TABLES` and its text."""
    finishes = [
        {"track": race.track, "race": race.number, **vars(finish)}
        for race in result.races
        for finish in race.finishes
    ]
    laps = (
        finish | {"lap": lap, "time_s": time_s}
        for finish in finishes
        for lap, time_s in enumerate(finish["lap_times_s"], 1)
    )
    texts = (
        _table(_columns(Ranking), map(vars, result.standings)),
        _table(_columns(Qualifier), map(vars, result.qualifying)),
        _table(["track", "race", *_columns(ScoredFinish)], finishes),
        _table(["track", "race", "driver", "lap", "time_s"], laps),
        _table(_columns(Incident), map(vars, result.incidents)),
    )
    return dict(zip(TABLES, texts, strict=True))
