import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotlap.world.breeding import algorithm
from hotlap.world.breeding.genotype import Genotype, crossover, mutate
from hotlap.world.breeding.layout import MIN_RADIUS_M, OVERALL_WIDTH_M, lay_out
from hotlap.world.breeding.raters import TASTES, Rater, trial

rngs = st.integers(0, 2**32).map(np.random.default_rng)


@pytest.fixture(scope="module")
def parents():
    return algorithm.first_generation(20, np.random.default_rng(1))


def assert_drivable(layout):
    end = layout.track("a", "A").pose_on(-1, layout.lengths_m[-1])
    start = layout.track("a", "A").segments[0]
    assert (end.x_m, end.y_m) == pytest.approx((start.x_m, start.y_m), abs=1e-6)
    assert abs(end.heading_rad) == pytest.approx(2 * np.pi)
    assert np.abs(layout.curvatures_per_m).max() <= 1 / MIN_RADIUS_M + 1e-12
    # No barrier stands inside another stretch's barriers.
    track, stations_m = layout.track("a", "A"), np.arange(0, layout.length_m, 4.0)
    middle = track.pose_at(stations_m)
    for side in (-0.5, 0.5):
        edge = track.pose_at(stations_m, side * OVERALL_WIDTH_M)
        apart_m = np.hypot(edge.x_m[:, None] - middle.x_m, edge.y_m[:, None] - middle.y_m)
        assert apart_m.min() > OVERALL_WIDTH_M / 2 - 1e-6


@given(rngs)
def test_whatever_is_bred_is_closed_wide_and_clear_of_itself(rng):
    first, second = algorithm.first_generation(2, rng)
    assert first.layout.clockwise == first.genotype.clockwise
    genotype = crossover(first.genotype, second.genotype, rng)
    for _ in range(8):
        mutant = mutate(genotype, rng)
        genotype = mutant if lay_out(mutant) else genotype
    assert_drivable(lay_out(genotype) or first.layout)


def through(*places_m):
    return Genotype.through(np.array(places_m, float), np.zeros(len(places_m)), False)


def test_a_road_that_crosses_or_touches_itself_is_discarded():
    def waisted(gap_m):
        lower = [(-500, -200), (0, -gap_m / 2), (500, -200)]
        return through(*lower, *[(-x, -y) for x, y in lower])

    assert lay_out(waisted(80))
    assert lay_out(waisted(20)) is None
    assert lay_out(waisted(-80)) is None


@given(rngs)
def test_a_child_is_the_head_of_one_parent_and_the_tail_of_the_other(parents, rng):
    first, second = parents[0].genotype, parents[1].genotype
    points = crossover(first, second, rng).points
    head = sum(point in first.points for point in points)
    assert points[:head] == first.points[:head]
    assert points[head:] == second.points[len(second.points) - len(points) + head :]


@pytest.mark.parametrize(("size", "fresh"), [(20, 2), (60, 0)])
def test_truncation_breeds_from_the_liked_and_small_populations_get_fresh_tracks(
    parents, size, fresh
):
    rng, liked = np.random.default_rng(2), set(parents[3].genotype.points)
    scores = [5 if k == 3 else 1 for k in range(20)]
    children = algorithm.next_generation(parents, scores, size, "truncation", rng)
    assert sum(not liked & set(child.genotype.points) for child in children) == fresh


def test_near_duplicates_share_a_representative_and_a_local_search_has_none(parents):
    layouts = [parents[k].layout for k in (0, 1, 0, 2, 1)]
    assert algorithm.representatives(layouts) == [0, 1, 0, 3, 1]
    found = algorithm.more_like(parents[0], 12, np.random.default_rng(3))
    assert algorithm.representatives([each.layout for each in found]) == list(range(12))
    assert all(set(each.genotype.points) & set(parents[0].genotype.points) for each in found)


def test_niching_keeps_a_crowd_from_taking_every_place(parents):
    fitness = algorithm.cleared([parents[0]] * 8 + parents[1:3], np.array([5.0] * 8 + [4, 1]))
    assert fitness.tolist() == [5, 5, 1, 1, 1, 1, 1, 1, 4, 1]


@pytest.mark.parametrize("selection", ["tournament", "truncation"])
def test_scores_rise(selection):
    rng = np.random.default_rng(4)
    curves = [trial([Rater(taste, "like")], selection, 20, 6, rng) for taste in TASTES]
    first, *_, last = np.mean(curves, axis=0)
    assert 2 < first < 3 < last - 0.5
