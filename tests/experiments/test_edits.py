"""After an edit to any code that decides a result, an experiment gives what a new folder gives."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import hotlap

pytestmark = pytest.mark.usefixtures("scratch")

MODULES = {
    "helper": "SIGN = 1\n",
    "late": "SIGN = 1\n",
    "ideas": """
import functools, threading
import hotlap, helper
from helper import SIGN

LOCK, KINDS = threading.Lock(), {"a", "b", "c"}

def through_module(stint): return helper.SIGN * hotlap.paper_fitness(stint)
def through_name(stint): return SIGN * len(KINDS) * hotlap.paper_fitness(stint)
def imported_late(stint):
    import late
    return late.SIGN * hotlap.paper_fitness(stint)
def scaled(stint, k): return k * hotlap.paper_fitness(stint)
tuned = functools.partial(scaled, k=1)

class Scaled:
    def __init__(self): self.k = 1
    def __call__(self, stint): return scaled(stint, self.k)
""",
}
EDITS = {
    "through_module": ("helper", "SIGN = 1", "SIGN = -1"),
    "through_name": ("helper", "SIGN = 1", "SIGN = -1"),
    "imported_late": ("late", "SIGN = 1", "SIGN = -1"),
    "tuned": ("ideas", "k=1", "k=-1"),
    "Scaled": ("ideas", "k = 1", "k = -1"),
}
SCRIPT = """
import hotlap
heard = []
hotlap.experiment("grid.toml", workers=1, out="kept", progress=lambda *now: heard.append(now))
print(heard[0][1])
"""


@pytest.fixture(autouse=True)
def _users_modules(scratch, monkeypatch):
    monkeypatch.setattr(sys, "path", [str(scratch), *sys.path])
    for name, source in MODULES.items():
        Path(f"{name}.py").write_text(source)
    yield
    for name in MODULES:
        sys.modules.pop(name, None)


def write_grid(*names):
    fitnesses = [f"ideas:{name}" for name in names]
    settings = 'track = "hotlap-oval"\nlaps = 8\npopulation = 6'
    Path("grid.toml").write_text(f"runs = 1\n[settings]\n{settings}\n[grid]\nfitness = {fitnesses}")


def edit(module, old, new):
    file = Path(f"{module}.py")
    file.write_text(file.read_text().replace(old, new))


def results(out, workers=1):
    return hotlap.experiment("grid.toml", workers=workers, out=out).csv.read_text()


def found_kept_by_a_new_process():
    return int(subprocess.check_output([sys.executable, "-c", SCRIPT]))


@pytest.mark.parametrize("fitness", EDITS)
def test_an_edit_counts_though_its_module_is_loaded(fitness):
    write_grid(fitness)
    before = results("kept")
    edit(*EDITS[fitness])
    after = results("kept")
    for name in MODULES:
        sys.modules.pop(name, None)
    assert before != after == results("kept") == results("new")


def test_a_value_that_a_program_changes_counts():
    write_grid("through_module")
    before = results("kept")
    sys.modules["helper"].SIGN = -1
    assert before != results("kept") == results("new")


@pytest.mark.slow
def test_a_new_process_keeps_just_the_runs_that_no_edit_can_have_changed():
    write_grid(*EDITS)
    results("kept")
    assert found_kept_by_a_new_process() == len(EDITS)
    edit("late", "1", "-1")
    assert found_kept_by_a_new_process() == 0


@pytest.mark.slow
def test_an_edit_to_hotlap_itself_counts():
    write_grid("tuned")
    package = Path(hotlap.__file__).parent
    shutil.copytree(package, "hotlap", ignore=shutil.ignore_patterns("__pycache__"))
    assert [found_kept_by_a_new_process() for _ in "ab"] == [0, 1]
    edit("hotlap/training/fitness", "_OFFSET = 1000.0", "_OFFSET = 900.0")
    assert found_kept_by_a_new_process() == 0
