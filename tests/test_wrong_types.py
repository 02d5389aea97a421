"""Whatever is given for a track, a car or a driver, the refusal is an `InputError`."""

import gymnasium
import pytest

import hotlap
import hotlap.gym

WRONG = [5, 2.5, b"brisk", {"a": 1}, [[5]], [None], object(), True]
FIELD = ["sample", "brisk"]
CALLS = {
    "load_track": hotlap.load_track,
    "track_info": hotlap.track_info,
    "export_track": lambda x: hotlap.export_track(x, "out"),
    "load_car": hotlap.load_car,
    "measure_car": hotlap.measure_car,
    "load_driver": hotlap.load_driver,
    "driver_info": hotlap.driver_info,
    "export_driver": lambda x: hotlap.export_driver(x, "out.py"),
    "export_driver car": lambda x: hotlap.export_driver("driver", "out.py", car=x),
    "export_network": lambda x: hotlap.export_network(x, "out.c"),
    "import_driver": hotlap.import_driver,
    "mix_drivers": lambda x: hotlap.mix_drivers(x, "overtaker"),
    "snakeoil": hotlap.snakeoil,
    "film_replay": lambda x: hotlap.film_replay(x, "out.gif"),
    "resume": hotlap.resume,
    "evolve from": lambda x: hotlap.evolve(from_driver=x),
    "evolve against": lambda x: hotlap.evolve(method="fastest", against=x),
    "serve opponent": lambda x: hotlap.serve_scr(opponent=x),
    "gym opponents": lambda x: gymnasium.make("Hotlap-v0", opponents=x),
    "gym reset": lambda x: gymnasium.make("Hotlap-v0").reset(options={"track": x}),
}
STARTS = {
    **dict.fromkeys(("drive", "overtake", "evaluate", "tune"), ("sample",)),
    **dict.fromkeys(("race", "compare", "championship"), (FIELD,)),
    **dict.fromkeys(("evolve", "serve_scr"), ()),
}
for name, first in STARTS.items():
    CALLS |= {name: getattr(hotlap, name)} if first else {}
    for key in ("track", "car", "setup", "torcs_dir"):
        CALLS[f"{name} {key}"] = lambda x, f=name, a=first, k=key: getattr(hotlap, f)(*a, **{k: x})
CALLS |= {
    f"gym {k}": lambda x, k=k: gymnasium.make("Hotlap-v0", **{k: x}) for k in ("track", "car")
}


@pytest.mark.parametrize("call", CALLS)
def test_a_wrong_type_is_an_input_error(call, scratch):
    swapped = (
        hotlap.load_car("hotlap-gt") if "car" not in call else hotlap.load_track("hotlap-oval")
    )
    for value in [*WRONG, swapped]:
        with pytest.raises(hotlap.InputError):
            CALLS[call](value)
    assert list(scratch.iterdir()) == []
