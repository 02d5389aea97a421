from types import SimpleNamespace

import pytest
from xml_files import oval, write

import hotlap
from hotlap.training.fitness import find_fitness

pytestmark = pytest.mark.usefixtures("bullet")

ADAPTING = {"engine": "bullet", "from_driver": "driver", "seed": 2}


def test_the_fitness_weighs_speed_by_6000_on_bullet():
    stint = SimpleNamespace(ticks=2000, distance_m=500.0, ticks_off_track=30)
    scores = [find_fitness("paper", "offline", engine)(stint) for engine in ("sim", "bullet")]
    assert scores == pytest.approx([1000 - 30 + weight * 0.25 + 500 for weight in (1000, 6000)])


@pytest.mark.slow
def test_a_seed_gives_one_result_on_any_number_of_workers(tmp_path):
    # Wild mutants, so that many hit barriers.
    settings = {"generations": 2, "population": 6, "neat": {"weight_power": 1.5}}
    runs = [
        hotlap.evolve(
            "hotlap-hills",
            method="offline",
            workers=n,
            out=tmp_path / str(n),
            **ADAPTING,
            **settings,
        )
        for n in (1, 2)
    ]
    for name in ("generations.csv", "champion.json"):
        assert (runs[0].folder / name).read_bytes() == (runs[1].folder / name).read_bytes()


@pytest.fixture(scope="module")
def adapted(tmp_path_factory):
    out = tmp_path_factory.mktemp("adapted")
    return hotlap.evolve("hotlap-oval", laps=4, population=3, out=out, **ADAPTING)


def test_a_driver_adapted_online_repeats_its_lap(adapted):
    again = hotlap.drive(adapted.champion, engine="bullet")
    assert (again.car, again.lap_times_s[1]) == ("hotlap-coupe", adapted.lap_time_s)
    assert hotlap.resume(adapted.folder).lap_time_s == adapted.lap_time_s


def test_it_goes_back_to_torcss_cars(adapted, tmp_path):
    on_sim = hotlap.drive(adapted.champion)
    assert (on_sim.completed, on_sim.track, on_sim.car) == (True, "hotlap-oval", "hotlap-gt")


def test_its_exports_have_its_own_cars_gears(adapted, tmp_path):
    def exported(name, **car):
        return hotlap.export_driver(adapted.champion, tmp_path / name, **car).read_text()

    first_shift_m_s = hotlap.load_driver(adapted.champion).gearbox.up_m_s[0]
    assert f"{first_shift_m_s}f" in exported("bot.c") == exported("bot.c", car="hotlap-coupe")
    assert exported("bot.py") == exported("bot.py", car="hotlap-coupe")
    assert exported("bot.py") != exported("bot.py", car="car1-trb1")


@pytest.mark.slow
def test_a_polish_on_bullet_is_in_proportion_to_the_run_unless_it_is_asked_for(adapted, tmp_path):
    assert adapted.polish == 0
    short = write(tmp_path / "t.xml", oval(straight=(40, "m"), radius=(25, "m")))
    asked = hotlap.evolve(short, laps=1, population=2, polish=1, out=tmp_path / "run", **ADAPTING)
    assert (asked.polish, asked.engine, asked.clean) == (1, "bullet", True)


def test_overtakes_are_tried_on_bullet():
    assert hotlap.overtake("overtaker", engine="bullet", trials=4).success_rate >= 0.5


def test_fastest_is_refused_at_the_start(tmp_path):
    with pytest.raises(hotlap.InputError, match="plans for TORCS's cars"):
        hotlap.evolve(engine="bullet", method="fastest", out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["vary_grip", "vary_delay"])
def test_a_variation_that_only_the_simulator_has_is_not_dropped_in_silence(name, tmp_path):
    with pytest.raises(hotlap.InputWarning, match=f"{name}: no effect on engine bullet"):
        hotlap.evolve(laps=1, population=2, out=tmp_path, **ADAPTING, **{name: 0.1})
