"""Each kind of driver drives as it did when its trajectory was pinned, on each engine."""

import json

import pytest
from golden.drives import DRIVES, PINNED

TOLERANCES = {"x_m": 0.05, "y_m": 0.05, "speed_x_m_s": 0.1, "gear": 0, "recovering": 0}
CONTROLS, ANSWERS = 0.02, 2e-4


@pytest.mark.parametrize("name", DRIVES)
def test_a_drive_keeps_to_its_pinned_trajectory(name, request):
    if needed := {"torcs": "game", "bullet": "bullet"}.get(name.split()[0]):
        request.getfixturevalue(needed)
    driven, usual = DRIVES[name](), ANSWERS if name.startswith("answers") else CONTROLS
    for column, pinned in json.loads(PINNED.read_text())[name].items():
        assert driven[column] == pytest.approx(pinned, abs=TOLERANCES.get(column, usual)), column
