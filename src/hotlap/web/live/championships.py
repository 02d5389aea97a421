"""What the pages show of a championship's folder. Entries' own files in it are never shown."""

import csv
import html
import io
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hotlap.championships.report import REPORT
from hotlap.championships.tables import TABLES
from hotlap.errors import InputError
from hotlap.storage import MB, read_text
from hotlap.text import as_cell, is_one_line

_STANDINGS, _TITLE_WITHIN = TABLES[0], 2000
_COLUMNS = "position", "driver", "points", "wins"


@dataclass(frozen=True)
class ChampionshipSummary:
    name: str
    title: str | None = None  # None until it has a report.
    standings: tuple[dict[str, str], ...] = ()


def _standings(path: Path) -> tuple[dict[str, str], ...]:
    def unquoted(cell: str) -> str:
        return cell[1:] if cell != cell[1:] and as_cell(cell[1:]) == cell else cell

    # A spreadsheet may have sorted this table, or saved it in a form of its own.
    with suppress(InputError, KeyError, ValueError, csv.Error):
        rows = csv.DictReader(io.StringIO(read_text(path, MB)), restval="")
        placed = sorted((x for x in rows if x["driver"]), key=lambda row: float(row["position"]))
        return tuple({key: unquoted(row[key]) for key in _COLUMNS} for row in placed)
    return ()


def summarise_championship(name: str, folder: Path) -> ChampionshipSummary:
    with suppress(OSError), (folder / REPORT).open(encoding="utf-8", errors="replace") as report:
        found = re.search("<title>([^<]*)<", report.read(_TITLE_WITHIN))
        title = html.unescape(found[1]) if found else name
        return ChampionshipSummary(name, title, _standings(folder / _STANDINGS))
    return ChampionshipSummary(name)


def public_files(folder: Path) -> list[str]:
    return [name for name in (REPORT, *TABLES) if (folder / name).is_file()]


def replays_in(folder: Path) -> dict[str, Path]:
    """The races that are over and then the qualifying runs, by their paths in the folder."""

    def in_order(path: Path) -> list[str]:
        return [part.zfill(4) for part in re.split(r"(\d+)", path.as_posix())]

    races = (each for each in folder.glob("*/race-*.json") if each.stem[5:].isdecimal())
    found = *sorted(races, key=in_order), *sorted(folder.glob("*/*/qualifying.json"), key=in_order)
    named = {each.relative_to(folder).as_posix(): each for each in found}
    return {name: path for name, path in named.items() if is_one_line(name)}
