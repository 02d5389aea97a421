import math

import pytest
from xml_files import write

from hotlap import InputError, InputWarning, drive, list_cars, load_car


def test_car1_trb1_has_the_numbers_of_its_files(torcs):
    car = load_car("car1-trb1")
    assert (car.mass_kg, car.fuel_l, car.layout, len(car.gears)) == (1150, 94, "rwd", 6)
    assert car.steer_lock_rad == pytest.approx(0.366519)
    assert [wheel.tyre.radius_m for wheel in car.wheels[1:3]] == pytest.approx([0.3306, 0.3276])
    assert car.engine.limiter_rad_s == pytest.approx(958.395)


def test_stock_cars_cover_all_three_layouts_some_through_their_category(torcs):
    layouts = {name: load_car(name).layout for name in ("155-DTM", "p406", "acura-nsx-sz")}
    assert layouts == {"155-DTM": "4wd", "p406": "fwd", "acura-nsx-sz": "rwd"}


@pytest.mark.filterwarnings("ignore::hotlap.InputWarning")
def test_users_setups_load(torcs, shared):
    setups = shared / "data/setups"
    league = load_car("car1-ow1", setup=setups / "ibm-league-car1-ow1.xml")
    assert league.setup
    assert load_car("car1-ow1", setup=league.setup) == league
    assert not any(
        "private" in path
        for path in load_car("car1-trb1", setup=setups / "vtorcs-default.xml").setup
    )
    assert load_car("car1-trb1", setup=setups / "infogail-empty-latin1.xml") == load_car(
        "car1-trb1"
    )


def test_a_setup_is_held_to_the_cars_limits_with_a_warning(tmp_path):
    setup = write(
        tmp_path / "s.xml",
        {"Rear Wing": {"angle": (45, "deg")}, "Front Wing": {"angle": (3, "deg")}},
    )
    with pytest.warns(InputWarning, match="rear wing/angle$"):
        car = load_car("hotlap-gt", setup=setup)
    assert (car.front.wing.angle_rad, car.rear.wing.angle_rad) == pytest.approx(
        (math.radians(3), math.radians(20))
    )


@pytest.mark.parametrize(
    ("own", "category"),
    [
        ("cars/mine/mine.xml", "categories/gt.xml"),
        ("cars/mine/mine.xml", "categories/GT/GT.xml"),
        ("cars/models/mine/mine.xml", "cars/categories/gt/gt.xml"),
    ],
)
def test_a_car_in_its_own_tree_brings_its_category(tmp_path, no_torcs, own, category):
    for file in (own, category):
        (tmp_path / file).parent.mkdir(parents=True)
    car = write(tmp_path / own, {"Car": {"category": "gt"}, "Steer": {"steer lock": 0.3}})
    with pytest.raises(InputError, match="category 'gt'"):
        load_car(car)
    (tmp_path / category).write_text(list_cars()["hotlap-gt"].read_text())
    assert (load_car(car).mass_kg, load_car(car).steer_lock_rad) == (1210, 0.3)


@pytest.mark.parametrize("fuel", [0, -1, 91, float("nan")])
def test_impossible_fuel_is_refused(fuel):
    with pytest.raises(InputError, match="up to 90 l"):
        load_car("hotlap-gt", fuel=fuel)


def test_speed_dreams_units_are_read(shared):
    assert load_car(shared / "faults/springs-kn-m.xml").front.left.spring.rate_n_m == 105_000


def test_a_dead_top_gear_is_left_out(shared):
    assert len(load_car(shared / "faults/dead-top-gear.xml").gears) == 5


def test_the_gears_above_a_dead_one_move_down_in_torcs_too(game, tmp_path):
    whole = load_car("hotlap-gt")
    text = list_cars()["hotlap-gt"].read_text()
    before, mark, after = text.partition('<section name="3">\n        <attnum name="ratio"')
    dead = after.replace('name="efficiency" val="', 'name="efficiency" val="0" was="', 1)
    (tmp_path / "dead.xml").write_text(before + mark + dead)
    assert load_car(tmp_path / "dead.xml").gears == (*whole.gears[:2], *whole.gears[3:])
    on_sim, in_game = (
        drive("brisk", car=tmp_path / "dead.xml", engine=x) for x in ("sim", "torcs")
    )
    assert in_game.lap_times_s == pytest.approx(on_sim.lap_times_s, rel=0.01)
