"""The rules of `docs/architecture.md` that the import contract cannot hold."""

import ast
import collections
import inspect
import pkgutil
import subprocess
import sys

import pytest
from cruiser import Cruiser
from places import ROOT

import hotlap
from hotlap.engines.catalogue import ENGINES
from hotlap.policies.catalogue import KINDS

PACKAGE = ROOT / "src/hotlap"
ENGINE_NAMES = {*ENGINES, "SIMULATOR", "GAME", "BULLET"}
DRIVER_CLASSES = {pkgutil.resolve_name(name).__name__ for name in KINDS.values()}


def nodes(outside=""):
    for file in PACKAGE.rglob("*.py"):
        if file.relative_to(PACKAGE).parts[0] != outside:
            yield from ((file, node) for node in ast.walk(ast.parse(file.read_bytes())))


def words(node):
    """Its texts, and the names of its constants and classes."""
    names = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
    texts = {each.value for each in ast.walk(node) if isinstance(each, ast.Constant)}
    return texts | {name for name in names if name[0].isupper()}


def test_no_class_name_is_defined_twice():
    names = collections.Counter(node.name for _, node in nodes() if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_only_engines_test_an_engines_name():
    tests = [(file, node) for file, node in nodes("engines") if isinstance(node, ast.Compare)]
    # One of the formats of a track has the game's name.
    found = [(f, node) for f, node in tests if "format" not in ast.unparse(node)]
    assert [(f.name, node.lineno) for f, node in found if words(node) & ENGINE_NAMES] == []


def test_only_policies_test_a_drivers_kind():
    found = [
        (file.name, node.lineno)
        for file, node in nodes("policies")
        if isinstance(node, ast.Call)
        and ast.unparse(node.func) == "isinstance"
        and words(node.args[1]) & DRIVER_CLASSES
    ]
    assert found == []


def test_every_public_name_has_a_docstring():
    assert [name for name in hotlap.__all__ if not inspect.getdoc(getattr(hotlap, name))] == []


def test_a_new_kind_of_driver_is_a_module_and_a_line(monkeypatch, scratch):
    monkeypatch.setitem(KINDS, "cruiser", "cruiser:Cruiser")
    Cruiser(speed_m_s=25).save("cruiser.json")
    (_, lap_s) = hotlap.drive("cruiser.json", track="hotlap-oval").lap_times_s
    assert lap_s == pytest.approx(1577 / 25, rel=0.03)
    race = hotlap.race(["brisk", "cruiser.json"], track="hotlap-oval", laps=1, races=2)
    assert [(each.driver, each.unfinished) for each in race.standings][1] == ("cruiser", 0)
    assert hotlap.driver_info("cruiser.json")["kind"] == "cruiser"
    hotlap.export_driver("cruiser.json", "client.py", car="hotlap-gt")
    subprocess.run([sys.executable, "-I", "client.py", "--help"], check=True)
    assert "def cruise(" in (scratch / "client.py").read_text()


@pytest.mark.slow
def test_a_command_compiles_only_what_it_uses(tmp_path, monkeypatch):
    monkeypatch.setenv("HOTLAP_CACHE_DIR", str(tmp_path))
    subprocess.run([sys.executable, "-m", "hotlap", "drive", "brisk"], check=True)
    kernels = {file.name.split("-")[0].split(".")[-1] for file in tmp_path.glob("*/*.nbc")}
    assert kernels == {"drive_blocks", "drive_brisk", "sense_blocks", "set_down", "step_blocks"}
