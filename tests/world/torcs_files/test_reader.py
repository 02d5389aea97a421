import pytest
from xml_files import params, write

from hotlap import InputError
from hotlap.world.torcs_files.install import find_torcs
from hotlap.world.torcs_files.param_xml import read_params, si_factor
from hotlap.world.torcs_files.params import Number, Section, Text, overlaid


@pytest.mark.parametrize(
    ("unit", "factor"),
    [
        ("cm2", 1e-4),
        ("kg.m2", 1),
        ("km/h", 1 / 3.6),
        ("lbs/in/s", 17.858),
        ("KPA", 1e3),
        ("ft", 0.304801),
        ("%", 0.01),
    ],
)
def test_units(unit, factor):
    assert si_factor(unit) == pytest.approx(factor, rel=1e-5)


@pytest.mark.parametrize(
    ("value", "cause"),
    [(("12,5", "m"), "decimal point"), ((3, "yd"), "unit 'yd'"), (("1e99", ""), "large")],
)
def test_a_bad_number_is_an_error_only_when_it_is_needed(tmp_path, value, cause):
    section = read_params(write(tmp_path / "a.xml", {"S": {"bad": value, "good": 2}}), None)["S"]
    assert section.number("good", 0) == 2
    with pytest.raises(InputError, match=f"line 4.*{cause}"):
        section.number("bad", 0)


def test_overlays_keep_to_the_bounds_and_choices_below_them():
    base = Section(
        "", {"a": Number(1, 0, 2), "b": Number(1, 0, 2), "c": Text("X", ("x", "y")), "d": Text("X")}
    )
    top = Section.from_flat({"a": 1.5, "b": 7.0, "c": "Y", "d": "Y", "e": 3.0})
    assert dict(overlaid(base, top).flattened()) == {"a": 1.5, "b": 2, "c": "Y", "d": "X", "e": 3}


def with_entity(folder, target, uses=1):
    doctype = f'<!DOCTYPE params [<!ENTITY part SYSTEM "{target}">]>'
    return write(folder / "a.xml", {}, doctype=doctype, extra="&part;" * uses)


def test_an_entity_may_be_a_latin_1_fragment_with_several_roots(tmp_path):
    fragment = (
        b'<?xml version="1.0" encoding="UTF-8"?><!-- \xe9 --><section name="A"/><section name="B"/>'
    )
    (tmp_path / "part.xml").write_bytes(fragment)
    assert [
        child.name for child in read_params(with_entity(tmp_path, "part.xml"), None).children
    ] == ["A", "B"]


@pytest.mark.parametrize(
    "target", ["../private.xml", "{root}/private.xml", "link.xml", "file://{root}/private.xml"]
)
def test_entities_cannot_leave_the_folder(tmp_path, target):
    (tmp_path / "private.xml").write_text('<section name="Secret"/>')
    (tmp_path / "track").mkdir()
    (tmp_path / "track/link.xml").symlink_to(tmp_path / "private.xml")
    with pytest.raises(InputError, match="not a file in this file's folder"):
        read_params(with_entity(tmp_path / "track", target.format(root=tmp_path)), None)


LAUGHS = "".join(f'<!ENTITY e{k + 1} "{f"&e{k};" * 9}">' for k in range(9))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            params({}, f'<!DOCTYPE params [<!ENTITY e0 "ha">{LAUGHS}]>', "&e9;"),
            "expand without bound",
        ),
        (
            params({}, f'<!DOCTYPE params [<!ENTITY e "{"x" * 9999}">]>', "&e;" * 9999),
            "expand without bound",
        ),
        (params({}, extra='<section name="a">' * 99 + "</section>" * 99), "levels"),
        (params({}, extra="<a/>" * 200_001), "elements"),
        (params({}) + " " * 8_000_000, "limit of 8 MB"),
        (params({"A": {"b": 1}})[:-25], "cut short"),
        ("", "empty"),
        ("<html/>", "this is a web page"),
        ("<track/>", "not a TORCS file"),
        (params({}, extra='<attnum name="x"/>'), "has no val"),
    ],
    ids=lambda value: value[-22:] if len(value) < 30 else "",
)
def test_bombs_and_broken_files_are_refused_by_cause(tmp_path, text, cause):
    (tmp_path / "a.xml").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_params(tmp_path / "a.xml", None)


@pytest.mark.parametrize(("part", "uses"), [("&part;", 1), ("<a/>", 99)])
def test_files_cannot_include_without_end(tmp_path, part, uses):
    (tmp_path / "part.xml").write_text(part)
    with pytest.raises(InputError, match=r"recursive|over 32 files"):
        read_params(with_entity(tmp_path, "part.xml", uses), None)


def test_torcs_is_found_by_variable_prefix_or_data_folder(tmp_path, monkeypatch):
    data = tmp_path / "share/games/torcs"
    for folder in (data / "tracks", data / "cars", tmp_path / "lib/torcs"):
        folder.mkdir(parents=True)
    (tmp_path / "lib/torcs/torcs-bin").touch()
    monkeypatch.setenv("HOTLAP_TORCS_DIR", str(tmp_path))
    assert find_torcs() == find_torcs(data)
    assert (find_torcs().data, find_torcs().program.name) == (data.resolve(), "torcs-bin")
    with pytest.raises(InputError, match="no TORCS here"):
        find_torcs(tmp_path / "lib")
