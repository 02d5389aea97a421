"""A study's findings, as one HTML page that needs no other file, and as tidy CSV."""

import base64
import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from hotlap.experiments.experiment import Claim
from hotlap.storage import check_output, checksum, is_sealed, replacing, sealed
from hotlap.text import as_cell, readable

_MARK = "<!doctype html><!-- A Hotlap report, for the CSV of checksum "
_COMMENT = "<!-- {} -->"
_POINTS = 40
_NOT_TIDY = ["curve", "champion", "scenario", "online"]
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 75em; margin: 2em auto; padding: 0 1em }
div { overflow-x: auto } img { max-width: 100% } p { color: #444 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { border-bottom: 1px solid #ddd; padding: .25em .7em; text-align: left }
td:first-child { min-width: 7em }
"""

# Each line's name, and its runs' curves.
Lines = Mapping[str, Sequence[np.ndarray]]


@dataclass
class Report:
    title: str
    tidy: pd.DataFrame  # A row per run, test or race.
    claims: list[Claim] = field(default_factory=list)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    figures: dict[str, Figure] = field(default_factory=dict)
    method: str | None = None  # How it tested and what its cells hold, if not as usual.


def _draw_line(axes: Any, name: str, curves: Sequence[np.ndarray]) -> None:
    length = min(map(len, curves))
    steps = np.array_split(np.arange(length), max(min(length, _POINTS), 1))
    values = np.array([[curve[part].mean() for part in steps if len(part)] for curve in curves])
    places, means = [part.mean() + 1 for part in steps if len(part)], values.mean(axis=0)
    (line,) = axes.plot(places, means, label=readable(name).replace("$", r"\$"))
    if len(curves) > 1:
        errors = values.std(axis=0, ddof=1) / np.sqrt(len(curves))
        axes.fill_between(places, means - errors, means + errors, color=line.get_color(), alpha=0.2)


def curves_figure(
    panels: Mapping[str, Lines], *, online: bool = True, measure: str = "best fitness"
) -> Figure:
    """Mean curves with a band of one standard error."""
    columns = min(len(panels), 2 if len(panels) in (2, 4) else 3)
    rows = -(-len(panels) // columns)
    figure = Figure(figsize=(4.2 * columns + 1, 3.3 * rows), layout="constrained")
    for number, (title, lines) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, columns, number)
        for name, curves in lines.items():
            _draw_line(axes, name, curves)
        axes.set_title(readable(title), parse_math=False)
        axes.set_xlabel("lap" if online else "generation")
        axes.set_ylabel("lap time (s)" if online else measure)
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False, fontsize="small")
    return figure


def _image(title: str, figure: Figure) -> str:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=110)
    source = f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"
    return f'<img alt="{escape(title)}" src="{source}">'


def _page(report: Report, note: str, csv_checksums: Iterable[str]) -> str:
    rows = [(c.claim, "held" if c.held else "did not hold", c.evidence) for c in report.claims]
    claims = {"Claims": pd.DataFrame(rows, columns=["claim", "here", "evidence"])} if rows else {}
    sections = {
        title: f"<div>{table.to_html(index=False, border=0, na_rep='')}</div>"
        for title, table in (claims | report.tables).items()
    }
    sections |= {title: _image(title, figure) for title, figure in report.figures.items()}
    page = [
        f"{_MARK}{' '.join(csv_checksums)} -->",
        f'<html lang="en"><meta charset="utf-8"><title>{escape(report.title)}</title>',
        f'<meta name="viewport" content="width=device-width"><style>{_STYLE}</style>',
        f"<h1>{escape(report.title)}</h1><p>{escape(note)}</p>",
        *(f"<h2>{escape(title)}</h2>\n{body}" for title, body in sections.items()),
    ]
    return sealed(readable("\n".join(page)) + "</html>\n", _COMMENT)


def check_report_paths(page: Path, table: Path) -> None:
    """Raise `InputError` unless each is new, or is just as an earlier experiment wrote it."""

    def is_the_pages(table: Path) -> bool:
        if not page.is_file():
            return False
        with page.open("rb") as file:
            return checksum(table.read_bytes()).encode() in file.readline()

    check_output(page, "report", lambda page: is_sealed(page, _COMMENT))
    check_output(table, "results", is_the_pages)


def write_report(report: Report, note: str, page: Path, table: Path) -> None:
    """Write the HTML page, with `note` under its title, and the CSV."""
    check_report_paths(page, table)
    tidy = report.tidy.drop(columns=_NOT_TIDY, errors="ignore").map(as_cell)
    rows = readable(tidy.rename(columns=as_cell).to_csv(index=False, lineterminator="\n"))
    # The page vouches for the old CSV too, as a kill may come between the two files.
    contents = [rows.encode(), *([table.read_bytes()] if table.exists() else [])]
    text = _page(report, note, dict.fromkeys(map(checksum, contents)))
    for path, content in ((page, text), (table, rows)):
        with replacing(path) as draft:
            draft.write_bytes(content.encode())
