import json

import pytest

import hotlap
from hotlap import InputError

SENSES = """beam_range_m = 150
inputs = [
    { sensor = "beams", angles_deg = [-5, 5] },
    { sensor = "Track-Position" },
    { sensor = "angle", scale = 3 },
    { sensor = "speed" },
]
"""
SMALL = {"track": "hotlap-oval", "laps": 2, "population": 4, "polish": 0}


def test_a_file_chooses_the_inputs_and_the_run_needs_it_no_more(scratch):
    (scratch / "s.toml").write_text(SENSES)
    run = hotlap.evolve("hotlap-oval", senses="s.toml", laps=100, seed=1)
    senses = hotlap.load_driver(run.champion).senses
    assert [(each.sensor, each.scale) for each in senses.inputs] == [
        *(("beams", 1 / 150), ("track_position", 0.5), ("angle", 3), ("speed", 1 / 50))
    ]
    assert run.clean
    (scratch / "s.toml").unlink()
    assert hotlap.resume(run.folder).lap_time_s == run.lap_time_s


def test_ranges_in_quotes_give_the_same_scales(scratch):
    inputs = [{"sensor": name, "angles_deg": 0} for name in ("beams", "opponents")]
    ranges = {"beam_range_m": "150", "opponent_range_m": "80"}
    (scratch / "s.json").write_text(json.dumps({"inputs": inputs} | ranges))
    senses = hotlap.load_driver(hotlap.evolve(**SMALL, senses="s.json").champion).senses
    assert [each.scale for each in senses.inputs] == [1 / 150, 1 / 80]


def test_a_drivers_file_or_its_senses_alone_will_do(scratch):
    model = hotlap.load_driver("all-senses")
    model.save("whole.json")
    (scratch / "part.json").write_text(json.dumps(model.senses.model_dump()))
    for name in ("whole.json", "part.json"):
        assert (
            hotlap.load_driver(hotlap.evolve(**SMALL, senses=name).champion).senses == model.senses
        )


@pytest.mark.parametrize(
    ("text", "cause"),
    {
        "[]": "list of `inputs`",
        '{"inputs": [{"sensor": "smell"}]}': "inputs.0.sensor",
        '{"inputs": [{"sensor": "beams"}]}': "need angles",
        '{"inputs": [{"sensor": "speed"}]}': "1 to 32 beams",
        '{"inputs": [{"sensor": "beams", "angles_deg": 0}], "range": 5}': "range: there is no",
    }.items(),
)
def test_a_bad_file_is_refused_by_its_cause(scratch, text, cause):
    (scratch / "s.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        hotlap.evolve(**SMALL, senses="s.json")
    assert not (scratch / "runs").exists()


def test_they_cannot_differ_from_a_seed_drivers(scratch):
    (scratch / "s.toml").write_text(SENSES)
    with pytest.raises(InputError, match="has other senses"):
        hotlap.evolve(**SMALL, senses="s.toml", from_driver="driver")
