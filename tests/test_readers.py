"""Every reader, on files as people save them and on damaged ones.

For a longer hunt: pytest tests/test_readers.py --hypothesis-profile thorough
"""

import json
import shutil
import warnings
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from random import Random
from tempfile import mkdtemp
from unittest import mock

import numpy as np
import pytest
from damages import capped, damage
from hypothesis import given, settings
from hypothesis import strategies as st
from places import STORED
from run_folders import StopError, stop_after
from searches import adapt, learn

import hotlap
from hotlap.training import trainer
from hotlap.world.cars.catalogue import KeptCar

NEWEST = max(STORED.iterdir(), key=lambda path: tuple(map(int, path.name.split("."))))
NEURAL, LINE = "drivers/neural.json", "drivers/line.json"
SETUP = """<?xml version="1.0" encoding="UTF-8"?>
<params name="setup">
  <section name="Rear Wing"><attnum name="angle" unit="deg" val="12"/></section>
  <section name="Front Right Suspension">
    <attnum name="spring" unit="lbs/in" val="2000"/>
  </section>
  <section name="Gearbox"><section name="gears">
    <section name="1"><attnum name="ratio" val="3.1"/></section>
  </section></section>
</params>
"""
SETTINGS = """laps = 4
population = 6
slot = 200
seed = 3
fuel = 30
vary_grip = 0.02
"""
SENSES = """beam_range_m = 150
[[inputs]]
sensor = "beams"
angles_deg = [-5, 5]
[[inputs]]
sensor = "angle"
scale = 3
"""
ENTRIES = """title = "Cup"
track = ["hotlap-oval"]
warm_up = 20
qualifying = 50
races = 0
points = [3, 1]
workers = 1
[entries]
"Car 1" = "sample"
second = { driver = "brisk" }
"""
CONES = "tag,x,y\n" + "".join(
    f"{colour},{radius_m * np.cos(angle):.3f},{radius_m * np.sin(angle):.3f}\n"
    for colour, radius_m in (("blue", 28), ("yellow", 33))
    for angle in np.linspace(0, 2 * np.pi, 30, endpoint=False)
)
RING = [
    (7 + 0.002 * np.cos(angle), 50 + 0.001 * np.sin(angle), 300 + np.sin(angle))
    for angle in np.linspace(0, 7, 70)
]
LINES = {
    "lines/ring.csv": "lon,lat,alt\n" + "".join("{:.7f},{:.7f},{:.1f}\n".format(*p) for p in RING),
    "lines/ring.geojson": json.dumps(
        {"type": "Feature", "geometry": {"type": "LineString", "coordinates": RING}}, indent=1
    ),
    "lines/ring.gpx": '<gpx version="1.1">\n<rte>\n'
    + "".join(
        '<rtept lon="{:.7f}" lat="{:.7f}"><ele>{:.1f}</ele></rtept>\n'.format(*p) for p in RING
    )
    + "</rte>\n</gpx>\n",
}
GRID = f"runs = 2\n[settings]\n{SETTINGS}[grid]\nhandover = [0, 5]\nneat.threshold = [1, 2.5]\n"
SETTINGS += "[neat]\nweight_power = 0.2\nmax_links = 80\n[selection]\nepsilon = 0.1\n"


def driven(driver="sample", **where):
    result = asdict(hotlap.drive(driver, ticks=150, **where))
    return [result[name] for name in ("distance_m", "damage", "ticks")]


def on_track(path):
    return [hotlap.track_info(path)["length_m"], *driven(track=path)]


def started(start, *arguments, **settings):
    """How far a job is at its first report."""
    reports, stop = [], stop_after(1)
    with suppress(StopError):
        start(*arguments, **settings, progress=lambda *now: stop(reports.append(now)))
    return [getattr(now[0], "simulated_s", now[-1]) for now in reports]


def evolved(path):
    return started(hotlap.evolve, config=path, out=path.parent / "run")


def experimented(path):
    return started(hotlap.experiment, path, out=path.parent / "grid", workers=1)


def contested(path):
    result = hotlap.championship(path, out=path.parent / "cup")
    return [each.distance_m for each in result.qualifying]


def resumed(path):
    return started(hotlap.resume, path.parent)


def learnt(path):
    learner = hotlap.Learner.load(path)
    for _ in range(20):
        ticket = learner.ask()
        learner.tell(ticket, float(ticket.network.step(np.ones(ticket.network.genome.inputs))[0]))
    return [learner.champion_score]


def played(path):
    return [hotlap.play_peons(from_population=path, seconds=1, seed=1).mines_found]


def tuned(folder):
    where = {"track": "hotlap-oval", "engine": "sim", "standing_start": True}
    return hotlap.tune("sample", vary="top_kmh=90:200", **where, minutes=1e-9, seed=1, out=folder)


FILES = "settings", "checkpoint"
READERS = {
    "torcs/hills.xml": on_track,
    "centre/hotlap-oval.csv": on_track,
    **{f"hotlap-oval/{name}": on_track for name in ("roads.trk", "track.txt", "surfaces.txt")},
    **{f"lines/ring.{suffix}": on_track for suffix in ("gpx", "geojson", "csv")},
    "cones/ring.csv": on_track,
    "polishing/copies/1.track.json": on_track,
    "polishing/checkpoint.json": resumed,
    "car/gt.xml": lambda path: driven(car=path),
    "car/setup.xml": lambda path: driven(setup=path),
    **dict.fromkeys(
        ("coupe/hotlap-coupe.car", "coupe/hotlap-road.tire"),
        lambda path: driven(car=path.with_name("hotlap-coupe.car"), engine="bullet"),
    ),
    "kept/coupe.car.json": lambda path: driven(car=path, engine="bullet"),
    **{f"drivers/{kind}.json": driven for kind in ("neural", "mix", "line")},
    **dict.fromkeys(("dense/adapted.json", "dense/line-mix.json"), driven),
    **{f"{run}/{name}.json": resumed for run in ("general", "adapt") for name in FILES},
    "genome/driver.txt": lambda path: driven(hotlap.import_driver(path)),
    "toml/settings.toml": evolved,
    "toml/grid.toml": experimented,
    "toml/entries.toml": contested,
    **{
        f"stopped/{run}/{name}.json": resumed
        for run in ("rtneat", "adaptive", "offline", "fastest")
        for name in FILES
    },
    "stopped/neat/laps.csv": resumed,
    "other/replay.json": lambda path: hotlap.Replay.load(path).races[0].cars[0].x_m,
    "other/peons.json": played,
    "other/learner.json": learnt,
    "other/genome.json": lambda path: (
        hotlap.Network(hotlap.Genome.load(path)).step([1] * 8).tolist()
    ),
    "senses/senses.toml": lambda path: started(
        hotlap.evolve, senses=path, seed=1, out=path.parent / "run"
    ),
    "tuning/tuning.json": lambda path: [tuned(path.parent).lap_time_s or 0],
}
SAVED = {
    "CRLF and a byte-order mark": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "blank rows and trailing spaces": lambda text: text.replace("\n", " \t\n\n"),
    "no last line break": str.rstrip,
}


def stop_polish(now):
    if now.stage == "polish":
        raise StopError


@pytest.fixture(scope="module")
@mock.patch.multiple(trainer, CHECKPOINT_S=0, _CHECKPOINT_SHARE=1e9)
def samples(tmp_path_factory):
    root, cars = shutil.copytree(NEWEST, tmp_path_factory.mktemp("s") / "all"), hotlap.list_cars()
    copies = {
        "torcs/hills.xml": hotlap.list_tracks()["hotlap-hills"],
        "car/gt.xml": cars["hotlap-gt"],
        **{f"coupe/{each.name}": each for each in cars["hotlap-coupe"].parent.iterdir()},
        **{f"other/{name}.json": root / f"{name}.json" for name in ("replay", "peons", "learner")},
    }
    texts = {name: path.read_text() for name, path in copies.items()}
    texts |= {"car/setup.xml": SETUP, "toml/settings.toml": SETTINGS, "toml/grid.toml": GRID}
    texts |= {"cones/ring.csv": CONES, "senses/senses.toml": SENSES, "toml/entries.toml": ENTRIES}
    for name, text in (texts | LINES | {"genome/driver.txt": ""}).items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)
    hotlap.export_driver("driver", root / "genome/driver.txt")
    hotlap.export_track("hotlap-oval", root, format="vdrift")
    hotlap.export_track("hotlap-oval", root / "centre", format="csv")
    with suppress(StopError):
        hotlap.evolve(
            laps=1, population=2, polish=4, seed=0, out=root / "polishing", progress=stop_polish
        )
    hotlap.load_driver("driver").network.save(root / "other/genome.json")
    tuned(root / "tuning")
    for run, start in {
        "general": partial(learn, 99),
        "adapt": partial(adapt, "hotlap-oval", 99),
    }.items():
        with suppress(StopError):
            start(out=root / run, progress=stop_after(1))
    (root / "dense").mkdir()
    shutil.copy(adapt("hotlap-oval", 1, out=root / "adapted").champion, root / "dense/adapted.json")
    hotlap.mix_drivers(root / LINE, "ace").save(root / "dense/line-mix.json")
    (root / "kept").mkdir()
    KeptCar(car=hotlap.load_car("hotlap-coupe")).save(root / "kept/coupe.car.json")
    return root


@pytest.fixture(params=READERS)
def reader(request, samples, tmp_path, monkeypatch):
    """A function that changes a fresh copy of the good file, and gives what comes of reading it."""
    monkeypatch.setattr(trainer, "_PROGRESS_S", 0)
    if request.param.startswith(("coupe/", "kept/")):
        request.getfixturevalue("bullet")
    good = samples / request.param

    def read(change):
        folder = shutil.copytree(good.parent, tmp_path / mkdtemp(dir=tmp_path) / good.parent.name)
        change(folder / good.name)
        with warnings.catch_warnings(action="ignore", category=hotlap.InputWarning):
            return READERS[request.param](folder / good.name)

    read.clean = read(lambda path: None)  # This also compiles, before any cap.
    return read


def test_a_file_as_people_save_it_reads_as_a_clean_one(reader):
    for how, save in SAVED.items():
        found = reader(lambda path, save=save: path.write_bytes(save(path.read_text()).encode()))
        assert found == reader.clean, how
    with pytest.raises(hotlap.InputError, match="UTF-16"):
        reader(lambda path: path.write_text(path.read_text(), "utf-16"))


def with_many(name, *keys, item):
    whole = parent = json.loads((NEWEST / name).read_text())
    for key in keys[:-1]:
        parent = parent[key]
    parent[keys[-1]] = [item] * 1_500_000
    return json.dumps(whole)


def with_keys(name, key=None):
    whole = json.loads((NEWEST / name).read_text())
    (whole[key] if key else whole).update({f"{k:x}": [] for k in range(600_000)})
    return json.dumps(whole, separators=(",", ":"))


# Each is under its limit of bytes.
FLOODS = {
    "links.json": (hotlap.load_driver, lambda: with_many(NEURAL, "network", "links", item=[])),
    "inputs.json": (hotlap.load_driver, lambda: with_many(NEURAL, "senses", "inputs", item={})),
    "line.json": (hotlap.load_driver, lambda: with_many(LINE, "line", "speeds_m_s", item=-1)),
    "replay.json": (hotlap.Replay.load, lambda: with_many("replay.json", "races", item={})),
    "keys.json": (hotlap.load_driver, lambda: with_keys(NEURAL)),
    "setup.json": (hotlap.load_driver, lambda: with_keys(NEURAL, "setup")),
    "roads.json": (hotlap.Replay.load, lambda: with_keys("replay.json", "roads")),
    "words.csv": (hotlap.load_track, lambda: "a\n" * 9_000_000),
    "wide.csv": (hotlap.load_track, lambda: "1," * 9_000_000),
    "tags.gpx": (hotlap.load_track, lambda: "<gpx>" + "<a/>" * 4_000_000),
    "lists.geojson": (hotlap.load_track, lambda: "[" + "[]," * 6_000_000),
    "roads.trk": (hotlap.load_track, lambda: "2000000" + " 0" * 2_000_000),
    "genes.txt": (hotlap.read_genomes, lambda: "genomestart\n" + "gene 1 1 2 1 0 1 1 1\n" * 10**6),
}


@pytest.mark.parametrize("name", FLOODS)
def test_a_flood_of_small_items_is_refused_cheaply(tmp_path, name):
    read, text = FLOODS[name]
    (tmp_path / name).write_text(text())
    with capped(400_000_000), pytest.raises(hotlap.InputError, match=r"may have|not a valid"):
        read(tmp_path / name)


@settings(max_examples=settings().max_examples * 3)
@given(seed=st.integers(0, 2**32), suffix=st.sampled_from([".npy", ".zip"]))
def test_a_damaged_binary_file_gives_a_track_or_one_line(samples, seed, suffix):
    path, random = Path(mkdtemp(dir=samples), f"t{suffix}"), Random(seed)
    if suffix == ".npy":
        np.save(path, np.array(RING)[:, :2] * 1e5)
    else:
        shutil.make_archive(path.with_suffix(""), "zip", samples, "torcs")
    data = bytearray(path.read_bytes())
    for _ in range(2):  # Both formats describe themselves at their ends.
        data[random.randrange(-200, 130)] = random.randrange(256)
    path.write_bytes(data[: random.choice([None, None, random.randrange(len(data))])])
    with capped(), warnings.catch_warnings(action="ignore", category=hotlap.InputWarning):
        try:
            said = json.dumps(hotlap.track_info(path), allow_nan=False)
        except hotlap.InputError as error:
            said = str(error)
    assert "\n" not in said


@pytest.mark.parametrize(
    ("reader", "old", "new", "cause"),
    [
        ("car/setup.xml", 'val="3.1"', 'val="1e-30"', "too near to 0"),
        ("coupe/hotlap-road.tire", "b5 = 0.02", "b5 = -1e9", "b5 must"),
        ("other/learner.json", '"rng":[', '"rng":[-', "rng"),
        ("other/learner.json", '"births":', f'"births":{10**30}', "births"),
    ],
    indirect=["reader"],
)
def test_a_number_that_would_overflow_is_named(reader, old, new, cause):
    with pytest.raises(hotlap.InputError, match=cause):
        reader(lambda path: path.write_text(path.read_text().replace(old, new)))


@settings(max_examples=settings().max_examples // 3)  # There are many readers.
@given(seed=st.integers(0, 2**32))
def test_a_damaged_file_gives_finite_figures_or_one_line(reader, seed):
    try:
        with capped():
            found = reader(lambda path: damage(path, Random(seed)))
    except hotlap.InputError as error:
        message = str(error)
    else:
        message = json.dumps(found, allow_nan=False)[:100]
    assert "\n" not in message
    assert len(message) < 500
