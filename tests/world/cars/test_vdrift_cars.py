import re
import shutil

import pytest

import hotlap
from hotlap import InputError, load_car

BUILTIN = hotlap.list_cars()["hotlap-coupe"]
TEXT = BUILTIN.read_text()


def read(folder, text):
    shutil.copy(BUILTIN.with_name("hotlap-road.tire"), folder)
    (folder / "mine.car").write_bytes(text.encode())
    return load_car(folder / "mine.car")


def figures(car):
    return car.model_dump(exclude={"name", "reference"})


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        TEXT.upper().replace("HOTLAP-ROAD.TIRE", "hotlap-road.tire"),
        TEXT.replace(" = ", "\t=").replace(", ", ","),
        "My car\n\n" + TEXT.replace("\n", " ; a remark\n\n"),
    ],
    ids=["windows", "capitals", "spacing", "remarks"],
)
def test_a_car_reads_alike_however_it_is_saved(tmp_path, text):
    assert figures(read(tmp_path, text)) == figures(load_car("hotlap-coupe"))


def test_a_part_may_be_included_from_carparts(tmp_path):
    folder, parts = tmp_path / "cars/mine", tmp_path / "carparts"
    folder.mkdir(parents=True), parts.mkdir()
    section = re.search(r"\[clutch\]\n(.*?)\n\n", TEXT, re.DOTALL)
    (parts / "sport").write_text(section[1])
    read(folder, "clutch = &sport\n" + TEXT.replace(section[0], ""))
    assert figures(load_car(folder)) == figures(load_car("hotlap-coupe"))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("final-drive = 3.9", "final-drive = 3,9", "final-drive must be a number"),
        ("rpm-limit = 7800", "", r"\[engine\] rpm-limit is missing"),
        ("[engine]", "[motor]", r"no \[engine\]"),
        ("[clutch]", "[clutch", "does not close"),
        ("gears = 6", "gears = 60", "1 to 8"),
        ("mass = 190", "mass = -190", "negative"),
        ("hotlap-road.tire", "slick.tire", "neither in its folder"),
        ("hotlap-road.tire", "../hotlap-road.tire", "must be in the car's folder"),
        ("[clutch]", "again = &mine.car\n[clutch]", "includes itself"),
        ("225, 40, 18", "0.225, 40, 18", "width in mm"),
    ],
)
def test_a_bad_car_is_refused_by_cause(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, TEXT.replace(old, new))


def test_each_engine_takes_its_own_kind_of_car(bullet):
    with pytest.raises(InputError, match="--engine bullet"):
        hotlap.drive("sample", car="hotlap-coupe")
    with pytest.raises(InputError, match="hotlap-coupe or a"):
        hotlap.drive("sample", car="hotlap-gt", engine="bullet")
    with pytest.raises(InputError, match="burns none"):
        hotlap.drive("sample", engine="bullet", fuel=10)


def test_a_mass_with_no_position_is_at_the_origin(tmp_path):
    placed = read(tmp_path, f"{TEXT}[ballast]\nmass = 40\nposition = 0, 0, 0\n")
    assert figures(read(tmp_path, f"{TEXT}[ballast]\nmass = 40\n")) == figures(placed)
    assert placed.mass_kg == pytest.approx(1339, abs=0.5)
