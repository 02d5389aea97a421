"""Analysis of variance, the papers' four post-hoc procedures, and the tables and claims that
studies make of them."""

import functools
import itertools
import math
import warnings
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from scipy import stats
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

from hotlap.experiments.experiment import Claim
from hotlap.experiments.report import Lines

PROCEDURES = ("SNK", "Tukey", "Scheffé", "Bonferroni")
ALPHA = 0.05

MEASURES = {
    "first_100_s": "mean lap time over the first 100 laps",
    "first_500_s": "mean lap time over the first 500 laps",
    "last_100_s": "mean lap time over the last 100 laps",
    "champion_s": "the champions' second laps",
}
_MAX_POST_HOC_LEVELS = 20


@dataclass(frozen=True)
class Anova:
    """An analysis of variance. Effects are factors joined by ` x `; too few values give none."""

    f_values: Mapping[str, float]
    p_values: Mapping[str, float]
    mean_square_error: float
    error_freedom: float
    values: pd.DataFrame  # Those that were analysed, in the column `value`.
    missing: int  # Rows with no value, such as drivers that did not finish.

    def is_significant(self, effect: str) -> bool:
        return self.p_values.get(effect, 1.0) < ALPHA

    def means(self, factor: str) -> pd.Series:
        return self.values.groupby(factor)["value"].mean().sort_values(kind="stable")


def anova(table: pd.DataFrame, measure: str, factors: Sequence[str]) -> Anova:
    """One-way, or factorial with interactions. Sums of squares are of type II, for uneven cells."""
    values = table[[*factors]].assign(value=table[measure]).dropna(subset="value")
    missing, levels = len(table) - len(values), values[[*factors]].nunique()
    cells = len(values.drop_duplicates([*factors]))
    if (levels < 2).any() or cells < levels.prod() or len(values) <= cells:
        return Anova({}, {}, math.nan, 0, values, missing)
    # Users' names never enter the formula.
    coded = {f"f{k}": pd.factorize(values[name])[0] for k, name in enumerate(factors)}
    formula = "value ~ " + " * ".join(f"C({name})" for name in coded)
    with warnings.catch_warnings(action="ignore"):  # Of values that do not vary.
        fit = ols(formula, pd.DataFrame(coded | {"value": values["value"].to_numpy()})).fit()
        found = anova_lm(fit, typ=2).drop("Residual")
    names = [" x ".join(factors[int(t[3:-1])] for t in term.split(":")) for term in found.index]
    f_values, p_values = (dict(zip(names, found[key], strict=True)) for key in ("F", "PR(>F)"))
    return Anova(f_values, p_values, fit.mse_resid, fit.df_resid, values, missing)


@functools.cache
def least_difference(procedure: str, levels: int, span: int, freedom: float) -> float:
    """How many standard errors must part two means that span `span` of `levels` ranked ones."""
    if procedure == "Scheffé":
        return math.sqrt((levels - 1) * stats.f.isf(ALPHA, levels - 1, freedom))
    if procedure == "Bonferroni":
        return float(stats.t.isf(ALPHA / 2 / math.comb(levels, 2), freedom))
    if procedure == "SNK" and span < levels:
        return least_difference("Tukey", span, span, freedom)
    return float(stats.studentized_range.isf(ALPHA, levels, freedom)) / math.sqrt(2)


def differing(result: Anova, factor: str, procedure: str) -> set[tuple[Hashable, Hashable]]:
    """The pairs of levels whose means differ, each with the lower first."""
    if not result.p_values:
        return set()
    means, counts = result.means(factor), result.values[factor].value_counts()
    levels, alike = list(means.index), list[tuple[int, int]]()
    pairs = sorted(itertools.combinations(range(len(levels)), 2), key=lambda p: p[0] - p[1])
    found = set()
    for low, high in pairs:
        pair = levels[low], levels[high]
        error = math.sqrt(result.mean_square_error * sum(1 / counts[level] for level in pair))
        span = high - low + 1 if procedure == "SNK" else len(levels)
        needed = error * least_difference(procedure, len(levels), span, result.error_freedom)
        # SNK finds no difference inside a range that it has found alike.
        inside = procedure == "SNK" and any(a <= low and high <= b for a, b in alike)
        if inside or means.iloc[high] - means.iloc[low] <= needed:
            alike.append((low, high))
        else:
            found.add(pair)
    return found


def alike_groups(result: Anova, factor: str, procedure: str) -> list[list[Hashable]]:
    """The longest runs of ranked levels in which no two differ."""
    levels, pairs = list(result.means(factor).index), differing(result, factor, procedure)
    groups, reached = [], 0
    for start in range(len(levels)):
        end = start + 1
        while end < len(levels) and not any((a, levels[end]) in pairs for a in levels[start:end]):
            end += 1
        if end > reached:
            groups.append(levels[start:end])
            reached = end
    return groups


def paper_figures(table: str) -> pd.DataFrame:
    """One of the online paper's tables, with a row per cell and its text in `paper`."""
    figures = pd.read_csv(Path(__file__).with_name("online-paper.csv"))
    return figures[figures["table"] == table].drop(columns="table").dropna(axis=1, how="all")


def _label(key: Any) -> str:
    return ", ".join(map(str, key))


def spread(values: pd.Series, digits: int = 2, verb: str = "finished") -> str:
    """Mean and deviation. Missing values are drivers that did not finish, and are counted."""
    count = values.count()
    text = f"{values.mean():.{digits}f}" if count else "none"
    text += f" ± {values.std():.{digits}f}" if count > 1 else ""
    return text if count == len(values) else f"{text} ({count} of {len(values)} {verb})"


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
    lines = runs.groupby([*factors], sort=False) if factors else [(["all"], runs)]
    return {_label(key): list(part["curve"]) for key, part in lines}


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
