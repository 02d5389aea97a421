"""Analysis of variance, and the four post-hoc procedures of the papers."""

import functools
import itertools
import math
import warnings
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd
from scipy import stats
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

PROCEDURES = ("SNK", "Tukey", "Scheffé", "Bonferroni")
ALPHA = 0.05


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
