"""The tables and claims that studies have in common."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from hotlap.experiments.findings import Claim
from hotlap.experiments.report import Lines
from hotlap.experiments.statistics import PROCEDURES, Anova, alike_groups, differing

MEASURES = {
    "first_100_s": "mean lap time over the first 100 laps",
    "first_500_s": "mean lap time over the first 500 laps",
    "last_100_s": "mean lap time over the last 100 laps",
    "champion_s": "the champions' second laps",
}
_MAX_POST_HOC_LEVELS = 20


def paper_figures(table: str) -> pd.DataFrame:
    """One of the online paper's tables, with a row per cell and its text in `paper`."""
    figures = pd.read_csv(Path(__file__).with_name("online-paper.csv"))
    return figures[figures["table"] == table].drop(columns="table").dropna(axis=1, how="all")


def _label(key: Any) -> str:
    return ", ".join(map(str, key))


def spread(values: pd.Series) -> str:
    """Mean and deviation. Missing values are drivers that did not finish, and are counted."""
    count = values.count()
    text = f"{values.mean():.2f}" if count else "none"
    text += f" ± {values.std():.2f}" if count > 1 else ""
    return text if count == len(values) else f"{text} ({count} of {len(values)} finished)"


def summary(
    runs: pd.DataFrame,
    measure: str,
    rows: Sequence[str],
    columns: Sequence[str],
    paper: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """`spread` for each cell, followed by the paper's figure where it has one."""
    keys = [*rows, *columns]
    cells = runs.groupby(keys, sort=False)[measure].agg(spread).rename("text").reset_index()
    if paper is not None:
        theirs = cells.merge(paper, "left", keys)["paper"]
        cells["text"] += ("; paper " + theirs).fillna("")
    table = cells[[*rows]].drop_duplicates()
    for key, column in cells.groupby([*columns], sort=False):
        table = table.merge(column[[*rows, "text"]].rename(columns={"text": _label(key)}), "left")
    return table


def tests_table(results: Mapping[str, Anova]) -> pd.DataFrame:
    """A row for each effect of each analysis, with the post-hoc groups of a significant factor."""
    rows = []
    for name, result in results.items():
        common = {"data": name, "did not finish": result.missing}
        if not result.p_values:
            rows.append(common | {"effect": "too few values to test"})
        for effect, p_value in result.p_values.items():
            row = common | {"effect": effect, "F": f"{result.f_values[effect]:.2f}"}
            row["p"] = f"{p_value:.2g}"
            levels = result.values[effect].nunique() if effect in result.values else 0
            if result.is_significant(effect) and 2 <= levels <= _MAX_POST_HOC_LEVELS:
                for procedure in PROCEDURES:
                    groups = alike_groups(result, effect, procedure)
                    row[f"{procedure}, lowest first"] = " | ".join(map(_label, groups))
            rows.append(row)
    return pd.DataFrame(rows)


def lines_by(runs: pd.DataFrame, factors: Sequence[str]) -> Lines:
    groups = (
        runs.groupby([*factors], sort=False)["curve"] if factors else [(["all"], runs["curve"])]
    )
    return {_label(key): list(curves) for key, curves in groups}


def panels_by(runs: pd.DataFrame, panels: Sequence[str], lines: Sequence[str]) -> dict[str, Lines]:
    groups = runs.groupby([*panels], sort=False) if panels else [([""], runs)]
    return {_label(key): lines_by(part, lines) for key, part in groups}


def evidence(results: Mapping[str, Anova], factor: str) -> str:
    def one(name: str, result: Anova) -> str:
        means = ", ".join(f"{level} {mean:.3g}" for level, mean in result.means(factor).items())
        return f"{name}: {means} (p = {result.p_values.get(factor, float('nan')):.2g})"

    return "; ".join(one(*pair) for pair in results.items())


def claim_alike(text: str, results: Mapping[str, Anova], factor: str) -> Claim:
    """That the factor is significant nowhere."""
    held = all(each.p_values and not each.is_significant(factor) for each in results.values())
    return Claim(text, held, evidence(results, factor))


def claim_lower(
    text: str, results: Mapping[str, Anova], factor: str, pairs: Sequence[tuple[Any, Any]]
) -> Claim:
    """That everywhere, by Tukey's test, the first of each pair is lower than the second."""
    held = all(set(pairs) <= differing(each, factor, "Tukey") for each in results.values())
    return Claim(text, held, evidence(results, factor))
