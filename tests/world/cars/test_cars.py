import math

import pytest
from xml_files import write

from hotlap import InputError, InputWarning, list_cars, load_car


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


def test_a_car_in_its_own_tree_brings_its_category(tmp_path, no_torcs):
    for folder in ("cars/mine", "categories"):
        (tmp_path / folder).mkdir(parents=True)
    car = write(
        tmp_path / "cars/mine/mine.xml", {"Car": {"category": "gt"}, "Steer": {"steer lock": 0.3}}
    )
    with pytest.raises(InputError, match="category 'gt'"):
        load_car(car)
    (tmp_path / "categories/gt.xml").write_text(list_cars()["hotlap-gt"].read_text())
    assert (load_car(car).mass_kg, load_car(car).steer_lock_rad) == (1210, 0.3)


@pytest.mark.parametrize("fuel", [0, -1, 91, float("nan")])
def test_impossible_fuel_is_refused(fuel):
    with pytest.raises(InputError, match="up to 90 l"):
        load_car("hotlap-gt", fuel=fuel)
