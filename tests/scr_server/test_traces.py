import numpy as np
import pytest
from scr_clients import replay_trace
from traces import SINGLE_CAR

pytestmark = pytest.mark.usefixtures("game", "shared")

# These come from Hotlap's own track geometry; docs/scr.md explains each.
TOLERANCES = {
    "angle": 1e-4,
    "trackPos": 5e-4,
    "distFromStart": 0.021,
    "distRaced": 0.031,
    "curLapTime": 1e-4,
}


@pytest.mark.slow
@pytest.mark.parametrize("name", SINGLE_CAR)
def test_recorded_controls_give_the_recorded_states(name):
    sensors = replay_trace(name)
    beam_errors_m = abs(np.subtract(*sensors.pop("track")))
    assert np.quantile(beam_errors_m, 0.99) < 0.02
    served, recorded = sensors.pop("focus")
    assert np.mean((served < 0) != (recorded < 0)) < 0.04
    for key, (served, recorded) in sensors.items():
        np.testing.assert_allclose(served, recorded, 1e-5, TOLERANCES.get(key, 0), err_msg=key)


def test_opponents_are_sensed_as_recorded():
    # The robots soon part from the recording: their fuel depends on the race's length.
    served, recorded = replay_trace("g-track-2-opponents", ticks=60)["opponents"]
    assert recorded.min() < 20
    np.testing.assert_allclose(served, recorded, atol=0.01)
