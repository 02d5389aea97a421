import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotlap.world.breeding import algorithm
from hotlap.world.breeding.algorithm import TASTES, Rater, trial
from hotlap.world.breeding.genotype import Genotype, TurnGenes, crossover, mutate, plain_genotype
from hotlap.world.breeding.layout import MIN_RADIUS_M, OVERALL_WIDTH_M
from hotlap.world.breeding.mapping import SHARPEST_CREST_PER_M, STEEPEST, lay_out

rngs = st.integers(0, 2**32).map(np.random.default_rng)


@pytest.fixture(scope="module")
def parents():
    return algorithm.first_generation(20, np.random.default_rng(1))


def assert_drivable(layout):
    track = layout.track("a", "A")
    start, end = track.segments[0], track.pose_on(-1, track.segments[-1].length_m)
    assert track.segments[-1].left_heights_m[1] == pytest.approx(start.left_heights_m[0])
    slopes = np.diff(track.height_at(np.arange(0, track.length_m, 20.0))) / 20
    assert abs(slopes).max() <= 1.01 * STEEPEST
    assert abs(np.diff(slopes)).max() / 20 <= 1.05 * SHARPEST_CREST_PER_M
    assert (end.x_m, end.y_m) == pytest.approx((start.x_m, start.y_m), abs=1e-6)
    assert abs(end.heading_rad) == pytest.approx(2 * np.pi)
    assert np.abs(layout.curvatures_per_m).max() <= 1 / MIN_RADIUS_M + 1e-12
    # No barrier stands inside another stretch's barriers.
    stations_m = np.arange(0, layout.length_m, 4.0)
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


def through(*places_m, first=(), clockwise=False):
    turns = [TurnGenes(*first)] + [TurnGenes()] * (len(places_m) - 1)
    return Genotype.through(np.array(places_m, float), np.array(turns), clockwise)


@pytest.mark.parametrize("clockwise", [False, True])
def test_a_points_genes_give_its_turn_two_radii_a_height_and_a_lean(clockwise):
    corners_m = [(500 * np.cos(k), 400 * np.sin(k)) for k in np.arange(6) * np.pi / 3]
    genes = TurnGenes(spiral=0.5, height_m=20, banking_deg=10)
    plain, shaped = (
        lay_out(through(*corners_m, first=x, clockwise=clockwise)) for x in ((), genes)
    )
    assert (plain.heights_m, plain.turns, shaped.turns) == ((), 6, 6)
    assert shaped.distance_m(plain) < 15
    bends = shaped.curvatures_per_m
    radii_m = 1 / abs(bends[(bends != 0) & ~np.isin(bends, plain.curvatures_per_m)])
    assert (np.diff(radii_m) * (-1 if clockwise else 1) > 0).all()
    assert radii_m.max() / radii_m.min() > 1.8

    track = shaped.track("a", "A")
    left_m, right_m = (track.column(f"{side}_heights_m")[:, 0] for side in ("left", "right"))
    top = (left_m + right_m).argmax()
    on_map = shaped.sampled(1000)
    at = round(1000 * track.segments[top].station_m / track.length_m)
    assert (on_map.x_m[at], on_map.y_m[at]) == pytest.approx(corners_m[0], abs=30)
    assert 16 < shaped.height_range_m <= 20
    inwards_m = (left_m - right_m)[top] * (1 if clockwise else -1)
    assert np.degrees(np.arctan(inwards_m / track.width_m)) == pytest.approx(10, abs=0.5)


def test_hills_spirals_and_banking_evolve_from_tracks_that_have_none():
    rng = np.random.default_rng(5)
    tracks = [algorithm.random_individual(rng, plain_genotype) for _ in range(20)]
    for _ in range(10):
        heights_m = [each.layout.height_range_m for each in tracks]
        tracks = algorithm.next_generation(tracks, heights_m, 51, "tournament", rng)
    assert np.median([each.layout.height_range_m for each in tracks]) > 25
    assert all(np.mean([each.genotype.turns.any(axis=0) for each in tracks], axis=0) > 0.5)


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
