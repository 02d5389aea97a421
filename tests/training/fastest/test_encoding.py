from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from xml_files import oval, write

from hotlap import list_cars, list_tracks, load_car, load_track
from hotlap.policies.line import CURVATURE, OFFSET, SPEED
from hotlap.rollout.batch import new_readings
from hotlap.rollout.results import Stint
from hotlap.rollout.tally import Limits
from hotlap.training.fastest.encoding import LineEncoding
from hotlap.training.fastest.game_search import RaceTrajectory
from hotlap.training.fastest.profile import CORNERING, SHIFT
from hotlap.training.fastest.rig import Rig
from hotlap.training.fastest.sectors import Fault, Mender, cut_sectors, knot_of, repair
from hotlap.training.scoring import Variation

CAR = load_car("hotlap-gt")
seeds = st.integers(0, 2**32)


@pytest.fixture(scope="module")
def encoding():
    return LineEncoding(load_track("hotlap-hills"), CAR, tune_setup=True)


def first_guess(encoding):
    genes = encoding.first_genes()
    return genes.local, encoding.package(genes.shared, genes.fuel_l)


def test_the_first_line_widens_bends_and_closes(tmp_path):
    encoding = LineEncoding(load_track(write(tmp_path / "t.xml", oval())), CAR)
    local, package = first_guess(encoding)
    table = encoding.table(local, package.grip)
    chords_m = encoding.cell_m - table[:, OFFSET] * encoding.cells["turn_rad"]
    assert abs(table[:, CURVATURE] @ chords_m) == pytest.approx(2 * np.pi, rel=0.01)
    assert np.square(table[:, CURVATURE]) @ chords_m < 0.92 * 2 * np.pi / 50
    # This track's barriers are at the road's edge.
    room_m = encoding.track.width_m - CAR.overall_width_m
    assert np.ptp(table[:, OFFSET]) == pytest.approx(room_m - 2, abs=0.01)


def test_the_first_line_stays_on_stock_roads_and_straightens_them(torcs):
    for name in list(list_tracks())[::3]:
        encoding = LineEncoding(load_track(name), CAR)
        cells, (local, package) = encoding.cells, first_guess(encoding)
        bends = encoding.table(local, package.grip)[:, CURVATURE]
        assert (abs(cells["offset_m"]) < cells["half_width_m"] - 0.9).all(), name
        assert bends @ bends < np.square(cells["turn_rad"] / encoding.cell_m).sum(), name


@given(seeds, st.floats(-3000, 3000), st.floats(1, 3000))
def test_a_stretch_is_laid_as_the_whole_lap_is(encoding, seed, from_m, length_m):
    local, package = first_guess(encoding)
    table = encoding.table(local, package.grip)
    local = np.random.default_rng(seed).normal(0, 0.1, local.shape)
    encoding.lay(local, package.grip, from_m, from_m + length_m, table)
    rows = np.arange(from_m, from_m + length_m) // encoding.cell_m % len(table)
    whole = encoding.table(local, package.grip)
    assert table[rows.astype(int)] == pytest.approx(whole[rows.astype(int)], abs=1e-3)


@pytest.mark.filterwarnings("error")
@given(seeds, st.sampled_from([1, 10, 1000]))
def test_any_shared_genes_give_a_legal_car_and_driver(encoding, seed, size):
    shared = np.random.default_rng(seed).normal(0, size, len(encoding.knobs))
    package = encoding.package(shared, 5.0)
    driver = encoding.driver(encoding.first_genes().local, package)
    assert load_car("hotlap-gt", setup=driver.setup) == package.car
    ratios = [gear.ratio for gear in package.car.gears]
    assert ratios == sorted(ratios, reverse=True)


@pytest.mark.filterwarnings("error")
def test_every_stock_car_is_tuned_within_its_limits(torcs):
    track, random = load_track("hotlap-oval"), np.random.default_rng(0)
    for name in (name for name, path in list_cars().items() if path.suffix == ".xml"):
        encoding = LineEncoding(track, load_car(name), tune_setup=True)
        car = encoding.package(random.normal(0, 30, len(encoding.knobs)), 5.0).car
        assert load_car(name, setup=car.setup).wheels == car.wheels, name


@pytest.mark.parametrize("laps", [1, 2])
def test_sectors_share_out_the_knots_and_cover_the_timed_lap(encoding, laps):
    local, length_m = encoding.first_genes().local, encoding.track.length_m
    sectors = cut_sectors(encoding, local, [], laps, 8, np.random.default_rng(0))
    assert sorted(np.concatenate([s.knots for s in sectors])) == list(range(encoding.knots))
    timed = sorted(w for sector in sectors for w in sector.windows if w.weight == 1)
    assert all(a.to_m > b.from_m for a, b in pairwise(timed))
    assert timed[-1].to_m - timed[0].from_m >= length_m
    assert min(w.from_m for sector in sectors for w in sector.windows) < 0


@pytest.mark.parametrize("too_fast", [True, False])
def test_a_repair_is_local_and_slows_only_a_car_that_was_too_fast(encoding, too_fast):
    local, package = first_guess(encoding)
    before, place = encoding.table(local, package.grip), len(encoding.cells) // 2
    fault = Fault(place * encoding.cell_m, 30.0, -0.3, too_fast)
    repair(encoding, local, package.grip, [fault, fault], [0.03, 0.03])
    change = encoding.table(local, package.grip) - before
    assert -0.3 <= local[:, SHIFT].min() <= change[place, OFFSET] < -0.2
    assert local[:, CORNERING].any() == too_fast
    assert change[0, [OFFSET, SPEED]] == pytest.approx(0, abs=1e-3)


def test_a_car_that_has_finished_is_not_charged_for_rolling_on(encoding):
    local, package = first_guess(encoding)
    slow = package._replace(grip=package.grip._replace(cornering=0.3))
    rig, costs_s = Rig(encoding, 8, Variation(0, 0)), []
    for companion in (package, slow):
        rig.line_up([package, companion], local, np.arange(8))
        costs_s.append(rig.drive(Limits(10_000, laps=1))[1][0])
    assert costs_s[0] == costs_s[1]


def test_a_fault_that_keeps_coming_back_ends_slowly_on_the_smooth_line(encoding):
    local, package = first_guess(encoding)
    local[:, SHIFT] = 2.0
    mender, fault = Mender(encoding, package.grip), Fault(700.0, 30.0, too_fast=False)
    knot = int(knot_of(encoding, fault))
    mender.mend(local, [fault])
    assert local[knot, SHIFT] > 1.9
    assert not local[:, CORNERING].any()
    for _ in range(12):
        mender.mend(local, [fault])
    assert local[knot, SHIFT] < 0.2
    assert local[knot, CORNERING] < -0.2
    assert local[knot - encoding.knots // 2, SHIFT] == pytest.approx(2.0, abs=0.01)


def test_a_spin_is_mended_where_it_began(encoding):
    readings = new_readings(400)[:, 0]
    frames, ticks = readings["observation"], np.arange(400)
    frames["time_s"], frames["station_m"], frames["speed_x_m_s"] = ticks / 50, ticks * 0.6, 30
    frames["speed_y_m_s"] = ((ticks - 200) * 0.5).clip(0, 40)
    frames["track_position"][300:] = 1.5
    stint = Stint(400, 8.0, 240.0, 100, 0, 0.0, (), None)
    (fault,) = RaceTrajectory(stint, readings, encoding.track, 2).faults()
    assert fault.too_fast
    assert fault.place_m == pytest.approx(200 * 0.6, abs=5)
