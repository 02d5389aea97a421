from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from xml_files import oval, write

from hotlap import list_cars, list_tracks, load_car, load_track
from hotlap.driving.line import CURVATURE, OFFSET, SPEED
from hotlap.driving.loop import Reading
from hotlap.driving.stints import Limits
from hotlap.driving.tally import Stint
from hotlap.training.fastest.blueprint import Blueprint
from hotlap.training.fastest.outing import Outing
from hotlap.training.fastest.profile import CORNERING, SHIFT
from hotlap.training.fastest.repair import Fault, Mender, knot_of, repair
from hotlap.training.fastest.rig import Rig
from hotlap.training.fastest.sectors import cut_sectors
from hotlap.training.variation import Variation

CAR = load_car("hotlap-gt")
seeds = st.integers(0, 2**32)


@pytest.fixture(scope="module")
def blueprint():
    return Blueprint(load_track("hotlap-hills"), CAR, tune_setup=True)


def first_guess(blueprint):
    genes = blueprint.first_genes()
    return genes.local, blueprint.package(genes.shared, genes.fuel_l)


def test_the_first_line_widens_bends_and_closes(tmp_path):
    blueprint = Blueprint(load_track(write(tmp_path / "t.xml", oval())), CAR)
    local, package = first_guess(blueprint)
    table = blueprint.table(local, package.grip)
    chords_m = blueprint.cell_m - table[:, OFFSET] * blueprint.cells["turn_rad"]
    assert abs(table[:, CURVATURE] @ chords_m) == pytest.approx(2 * np.pi, rel=0.01)
    assert np.square(table[:, CURVATURE]) @ chords_m < 0.92 * 2 * np.pi / 50
    # This track's barriers are at the road's edge.
    room_m = blueprint.track.width_m - CAR.overall_width_m
    assert np.ptp(table[:, OFFSET]) == pytest.approx(room_m - 2, abs=0.01)


def test_the_first_line_stays_on_stock_roads_and_straightens_them(torcs):
    for name in list(list_tracks())[::3]:
        blueprint = Blueprint(load_track(name), CAR)
        cells, (local, package) = blueprint.cells, first_guess(blueprint)
        bends = blueprint.table(local, package.grip)[:, CURVATURE]
        assert (abs(cells["offset_m"]) < cells["half_width_m"] - 0.9).all(), name
        assert bends @ bends < np.square(cells["turn_rad"] / blueprint.cell_m).sum(), name


@given(seeds, st.floats(-3000, 3000), st.floats(1, 3000))
def test_a_stretch_is_laid_as_the_whole_lap_is(blueprint, seed, from_m, length_m):
    local, package = first_guess(blueprint)
    table = blueprint.table(local, package.grip)
    local = np.random.default_rng(seed).normal(0, 0.1, local.shape)
    blueprint.lay(local, package.grip, from_m, from_m + length_m, table)
    rows = np.arange(from_m, from_m + length_m) // blueprint.cell_m % len(table)
    whole = blueprint.table(local, package.grip)
    assert table[rows.astype(int)] == pytest.approx(whole[rows.astype(int)], abs=1e-3)


@pytest.mark.filterwarnings("error")
@given(seeds, st.sampled_from([1, 10, 1000]))
def test_any_shared_genes_give_a_legal_car_and_driver(blueprint, seed, size):
    shared = np.random.default_rng(seed).normal(0, size, len(blueprint.knobs))
    package = blueprint.package(shared, 5.0)
    driver = blueprint.driver(blueprint.first_genes().local, package)
    assert load_car("hotlap-gt", setup=driver.setup) == package.car
    ratios = [gear.ratio for gear in package.car.gears]
    assert ratios == sorted(ratios, reverse=True)


@pytest.mark.filterwarnings("error")
def test_every_stock_car_is_tuned_within_its_limits(torcs):
    track, random = load_track("hotlap-oval"), np.random.default_rng(0)
    for name in (name for name, path in list_cars().items() if path.suffix == ".xml"):
        blueprint = Blueprint(track, load_car(name), tune_setup=True)
        car = blueprint.package(random.normal(0, 30, len(blueprint.knobs)), 5.0).car
        assert load_car(name, setup=car.setup).wheels == car.wheels, name


@pytest.mark.parametrize("laps", [1, 2])
def test_sectors_share_out_the_knots_and_cover_the_timed_lap(blueprint, laps):
    local, length_m = blueprint.first_genes().local, blueprint.track.length_m
    sectors = cut_sectors(blueprint, local, [], laps, 8, np.random.default_rng(0))
    assert sorted(np.concatenate([s.knots for s in sectors])) == list(range(blueprint.knots))
    timed = sorted(w for sector in sectors for w in sector.windows if w.weight == 1)
    assert all(a.to_m > b.from_m for a, b in pairwise(timed))
    assert timed[-1].to_m - timed[0].from_m >= length_m
    assert min(w.from_m for sector in sectors for w in sector.windows) < 0


@pytest.mark.parametrize("too_fast", [True, False])
def test_a_repair_is_local_and_slows_only_a_car_that_was_too_fast(blueprint, too_fast):
    local, package = first_guess(blueprint)
    before, place = blueprint.table(local, package.grip), len(blueprint.cells) // 2
    fault = Fault(place * blueprint.cell_m, 30.0, -0.3, too_fast)
    repair(blueprint, local, package.grip, [fault, fault], [0.03, 0.03])
    change = blueprint.table(local, package.grip) - before
    assert -0.3 <= local[:, SHIFT].min() <= change[place, OFFSET] < -0.2
    assert local[:, CORNERING].any() == too_fast
    assert change[0, [OFFSET, SPEED]] == pytest.approx(0, abs=1e-3)


def test_a_car_that_has_finished_is_not_charged_for_rolling_on(blueprint):
    local, package = first_guess(blueprint)
    slow = package._replace(grip=package.grip._replace(cornering=0.3))
    rig, costs_s = Rig(blueprint, 8, Variation(0, 0)), []
    for companion in (package, slow):
        rig.line_up([package, companion], local, np.arange(8))
        costs_s.append(rig.drive(Limits(10_000, laps=1)).mistakes_s[0])
    assert costs_s[0] == costs_s[1]


def test_a_fault_that_keeps_coming_back_ends_slowly_on_the_smooth_line(blueprint):
    local, package = first_guess(blueprint)
    local[:, SHIFT] = 2.0
    mender, fault = Mender(blueprint, package.grip), Fault(700.0, 30.0, too_fast=False)
    knot = int(knot_of(blueprint, fault))
    mender.mend(local, [fault])
    assert local[knot, SHIFT] > 1.9
    assert not local[:, CORNERING].any()
    for _ in range(12):
        mender.mend(local, [fault])
    assert local[knot, SHIFT] < 0.2
    assert local[knot, CORNERING] < -0.2
    assert local[knot - blueprint.knots // 2, SHIFT] == pytest.approx(2.0, abs=0.01)


def test_a_spin_is_mended_where_it_began(blueprint):
    readings = Reading.zeros(400)
    frames, ticks = readings["frame"], np.arange(400)
    frames["time_s"], frames["station_m"], frames["speed_x_m_s"] = ticks / 50, ticks * 0.6, 30
    frames["speed_y_m_s"] = ((ticks - 200) * 0.5).clip(0, 40)
    frames["track_position"][300:] = 1.5
    stint = Stint(400, 8.0, 240.0, 100, 0, 0.0, (), None)
    (fault,) = Outing(stint, readings, blueprint.track, 2).faults()
    assert fault.too_fast
    assert fault.place_m == pytest.approx(200 * 0.6, abs=5)
