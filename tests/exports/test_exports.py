import ctypes
import runpy
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image
from scr_clients import client_laps_s

import hotlap
from hotlap import InputError, export_driver
from hotlap.engines.engine import NO_WEAR
from hotlap.engines.sim.simulator import Simulator
from hotlap.rollout.batch import Batch
from hotlap.rollout.tally import Limits

CAR = hotlap.load_car("hotlap-gt")


@pytest.mark.slow
def test_the_exported_client_laps_in_torcs_as_hotlap_does(game, tmp_path):
    options = "--engine", "torcs", "--track", "g-track-2", "--car", "car1-trb1"
    direct = hotlap.drive("mix", engine="torcs", track="g-track-2")
    assert client_laps_s("mix", tmp_path / "c.py", *options) == pytest.approx(
        direct.lap_times_s, rel=0.01
    )


@pytest.mark.parametrize("name", ["sample", "brisk", "rules", "free-distance", "all-senses", "ace"])
def test_any_driver_becomes_a_client(name, tmp_path):
    direct = hotlap.drive(name, track="hotlap-oval", car=CAR)
    laps_s = client_laps_s(name, tmp_path / "c.py", "--track", "hotlap-oval", "--car", "hotlap-gt")
    assert laps_s[0] == pytest.approx(direct.lap_times_s[0], rel=0.01)


def test_a_clients_packed_sums_are_true_for_weights_and_inputs_of_any_size(tmp_path):
    sums = runpy.run_path(str(export_driver("ace", tmp_path / "c.py")))["weighted_sums"]
    rng, kept = np.random.default_rng(0), []
    for case in range(60):
        rows, count = map(int, rng.integers(1, 97, 2))
        weights = 10.0 ** rng.integers(-3, 7) * rng.uniform(-1, 1, (rows, count))
        inputs = 10.0 ** rng.integers(-3, 30) * rng.uniform(-1, 1, count)
        if case % 3 == 0:  # The largest sum that there can be, of either sign.
            weights, inputs = np.sign(weights[:, :1]) * np.full(count, 1e6), abs(inputs)
        kept.append(weights.tolist())
        sums(kept[-1], values := inputs.tolist(), 0, count, count)
        most = (abs(weights).max() + 1) * (abs(inputs).sum() + 1)
        assert values[count:] == pytest.approx(weights @ inputs, abs=1e-7 * most)
    sums(kept[-1], values := [np.nan] * count, 0, count, count)
    assert np.isnan(values[count:]).tolist() == [True] * rows


def grown(driver):
    """The driver with many hidden nodes and recurrent links."""
    neat = {"add_node_chance": 0.5, "add_link_chance": 1, "recurrent_chance": 0.4}
    learner = hotlap.Learner(8, 2, population=4, seed=0, neat=neat, start=driver.network)
    while learner.evaluations == 0 or learner.champion.hidden_nodes < 12:
        ticket = learner.ask()
        learner.tell(ticket, len(ticket.network.genome.links))
    return driver.model_copy(update={"network": learner.champion})


def eventful_readings(driver, track):
    """A drive that starts against a barrier, and goes on through traffic."""
    sim, chunks = (
        Simulator(hotlap.load_track(track), [CAR] * 2, wear=NO_WEAR, race_size=2),
        [],
    )
    batch = Batch(sim, [driver, hotlap.load_driver("sample-slow")], [CAR] * 2)
    batch.reset([[0, 10], [-30, 0], [1.8, 0]])
    batch.run(Limits(8000), on_readings=lambda rows: chunks.append(rows[:, 0].copy()))
    return np.concatenate(chunks)


def made(name, request):
    """A driver by its name, or by what it is."""
    if "+" in name:
        return hotlap.mix_drivers(*(made(part, request) for part in name.split("+")))
    if name in ("line", "adapted"):
        return hotlap.load_driver(request.getfixturevalue(f"{name}_run").champion)
    return grown(hotlap.load_driver("driver")) if name == "grown" else hotlap.load_driver(name)


@pytest.mark.parametrize("name", ["adapted", "line+ace", "line+overtaker"])
def test_a_driver_for_one_track_becomes_a_client(name, tmp_path, request):
    driver, where = made(name, request), ("--track", "hotlap-hills", "--car", "hotlap-gt")
    direct = hotlap.drive(driver, track="hotlap-hills", car=CAR)
    laps_s = client_laps_s(driver, tmp_path / "c.py", *where)
    assert laps_s[0] == pytest.approx(direct.lap_times_s[0], rel=0.005)


@pytest.mark.parametrize(
    "name",
    ["mix", "all-senses", "grown", "line", "ace", "adapted", "line+adapted", "line+overtaker"],
)
def test_the_c_file_compiles_and_decides_as_hotlap_does(name, tmp_path, request):
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    driver, is_dense = made(name, request), name.endswith(("ace", "adapted"))
    has_clutch = is_dense or "line" in name
    source = export_driver(driver, tmp_path / "9 my-bot.c", car=CAR)
    flags = "-std=c99 -pedantic -Wall -Wextra -Werror -O2 -shared -fPIC"
    subprocess.run(["cc", *flags.split(), source, "-o", tmp_path / "bot.so", "-lm"], check=True)

    class Controls(ctypes.Structure):
        _fields_ = (
            *((n, ctypes.c_float) for n in ("throttle", "brake", "steer")),
            ("gear", ctypes.c_int),
            *[("clutch", ctypes.c_float)] * has_clutch,
        )

    drive = ctypes.CDLL(str(tmp_path / "bot.so")).driver_9_my_bot_drive
    drive.restype, beams = Controls, len(driver.observation.beam_angles_deg)
    names = "angle_rad", "track_position", "speed_x_m_s", "speed_y_m_s", "revs_rad_s"
    layout = [("beams_m", "f4", beams), ("opponents_m", "f4", 36), ("spin_rad_s", "f4", 4)]
    layout += [*((n, "f4") for n in names), ("gear", "i4"), ("time_s", "f8")]
    layout += [("station_m", "f4")] * has_clutch
    layout += [("speed_z_m_s", "f4")] * is_dense
    track = "hotlap-hills" if has_clutch else "hotlap-fast"
    readings, state = eventful_readings(driver, track), ctypes.create_string_buffer(10_000)
    senses = np.zeros(len(readings), np.dtype(layout, align=True))
    for field, *_ in layout:
        values = readings["observation"][field]
        senses[field] = values[:, :beams] if field == "beams_m" else values
    decided = [drive(state, each.tobytes()) for each in senses]
    assert -1 in readings["wanted_gear"]
    assert [each.gear for each in decided] == readings["wanted_gear"].tolist()
    for control in ("throttle", "brake", "steer", *["clutch"] * has_clutch):
        found = [getattr(each, control) for each in decided]
        np.testing.assert_allclose(found, readings[control], atol=1e-3)


def test_a_picture_shows_each_network(tmp_path):
    one = Image.open(export_driver(grown(hotlap.load_driver("driver")), tmp_path / "a.png"))
    two = Image.open(export_driver("mix", tmp_path / "b.PNG"))
    assert two.width == 2 * one.width
    assert b"<svg" in export_driver("driver", tmp_path / "c.svg").read_bytes()


def test_only_an_earlier_export_is_replaced(tmp_path):
    for _ in "ab":
        export_driver("sample", tmp_path / "bot.py")
    (tmp_path / "mine.py").write_text("my work")
    with pytest.raises(InputError, match="exists"):
        export_driver("sample", tmp_path / "mine.py")


@pytest.mark.parametrize(("file", "cause"), [("a.c", "no network"), ("a.exe", "format: choose")])
def test_what_cannot_be_exported_is_refused(tmp_path, file, cause):
    with pytest.raises(InputError, match=cause):
        export_driver("sample", tmp_path / file)
