import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from hotlap.experiments.statistics import (
    PROCEDURES,
    alike_groups,
    anova,
    differing,
    least_difference,
    spread,
)
from hotlap.experiments.statistics import tests_table as table_of_tests


def one_way(groups):
    rows = [(level, value) for level, values in groups.items() for value in values]
    return anova(pd.DataFrame(rows, columns=["level", "y"]), "y", ["level"])


def least_differences(result, procedure, spans):
    error = np.sqrt(2 * result.mean_square_error / 3)
    return [error * least_difference(procedure, 4, span, result.error_freedom) for span in spans]


@pytest.fixture(scope="module")
def sweet_potato():
    """Yields under four viruses: the worked example of de Mendiburu's R package agricolae."""
    return one_way(
        {
            "cc": [28.5, 21.7, 23.0],
            "fc": [14.9, 10.6, 13.1],
            "ff": [41.8, 39.2, 28.0],
            "oo": [38.2, 40.4, 32.1],
        }
    )


def test_one_way_anova_matches_the_published_example(sweet_potato):
    assert sweet_potato.mean_square_error == pytest.approx(22.48917)
    assert sweet_potato.f_values["level"] == pytest.approx(17.34, abs=0.01)
    assert sweet_potato.p_values["level"] == pytest.approx(0.000733, abs=1e-6)


@pytest.mark.parametrize(
    ("procedure", "spans", "published", "groups"),
    [
        ("SNK", [2, 3, 4], [8.928965, 11.06417, 12.39967], [["fc"], ["cc"], ["ff", "oo"]]),
        ("Tukey", [4], [12.39967], [["fc", "cc"], ["cc", "ff"], ["ff", "oo"]]),
        ("Scheffé", [4], [13.52368], [["fc", "cc"], ["cc", "ff", "oo"]]),
        ("Bonferroni", [4], [13.4704], [["fc", "cc"], ["cc", "ff", "oo"]]),
    ],
)
def test_post_hoc_tests_match_the_published_example(
    sweet_potato, procedure, spans, published, groups
):
    assert least_differences(sweet_potato, procedure, spans) == pytest.approx(published, abs=1e-4)
    assert alike_groups(sweet_potato, "level", procedure) == groups


def test_two_way_anova_matches_montgomerys_batteries():
    """From Design and Analysis of Experiments: hours of life, by material and temperature."""
    hours = [
        *(130, 155, 74, 180, 34, 40, 80, 75, 20, 70, 82, 58),
        *(150, 188, 159, 126, 136, 122, 106, 115, 25, 70, 58, 45),
        *(138, 110, 168, 160, 174, 120, 150, 139, 96, 104, 82, 60),
    ]
    cells = pd.MultiIndex.from_product([[1, 2, 3], [15, 70, 125], range(4)])
    table = cells.to_frame(index=False, name=["material", "heat (F)", "run"]).assign(y=hours)
    assert anova(table, "y", ["material", "heat (F)"]).f_values == pytest.approx(
        {"material": 7.91, "heat (F)": 28.97, "material x heat (F)": 3.56}, abs=0.01
    )


@pytest.mark.parametrize("seed", range(3))
def test_tukey_agrees_with_scipy_on_uneven_groups(seed):
    rng = np.random.default_rng(seed)
    groups = [rng.normal(0.8 * level, 1, rng.integers(3, 12)) for level in range(4)]
    found = differing(one_way(dict(enumerate(groups))), "level", "Tukey")
    theirs = stats.tukey_hsd(*groups)
    assert found == set(map(tuple, np.argwhere((theirs.pvalue < 0.05) & (theirs.statistic < 0))))


@given(st.integers(0, 2**32))
def test_stricter_procedures_find_no_more_differences(seed):
    rng = np.random.default_rng(seed)
    result = one_way({level: rng.normal(level, 1, 5) for level in range(4)})
    snk, tukey, scheffe, bonferroni = (differing(result, "level", name) for name in PROCEDURES)
    assert snk >= tukey >= scheffe | bonferroni


def test_drivers_that_did_not_finish_are_counted():
    result = one_way({"a": [1, 2, np.nan], "b": [5, 6, 7]})
    assert list(table_of_tests({"laps": result})["did not finish"]) == [1]
    assert spread(pd.Series([1, 3, np.nan])) == "2.00 ± 1.41 (2 of 3 finished)"
    assert spread(pd.Series([np.nan])) == "none (0 of 1 finished)"


@pytest.mark.parametrize("groups", [{"a": [1], "b": [2]}, {"a": [1, 2], "b": [np.nan, np.nan]}])
def test_too_few_values_are_said_to_be_so(groups):
    assert list(table_of_tests({"laps": one_way(groups)})["effect"]) == ["too few values to test"]
