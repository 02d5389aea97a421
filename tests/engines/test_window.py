import subprocess
import sys

import numpy as np
import pytest
from PIL import ImageGrab
from processes import games_of, is_running, wait_for

import hotlap


@pytest.mark.slow
@pytest.mark.parametrize("track", ["g-track-1", "hotlap-oval"])
def test_the_window_drives_as_the_headless_game_does(display, track):
    seen, unseen = (
        hotlap.drive("brisk", track=track, engine="torcs", ticks=200, window=window)
        for window in (True, False)
    )
    assert seen.distance_m == pytest.approx(unseen.distance_m, rel=0.02)
    assert seen.distance_m > 30


@pytest.mark.slow
def test_the_window_shows_a_race_and_closes_with_a_killed_parent(display, oval_run):
    def shows_a_scene():
        pixels = np.asarray(ImageGrab.grab(xdisplay=display).convert("RGB"))
        return len(np.unique(pixels[::4, ::4].reshape(-1, 3), axis=0)) > 3000

    command = [sys.executable, "-m", "hotlap", "drive", oval_run.champion, "--window"]
    with subprocess.Popen([*command, "--laps", "99"]) as process:
        try:
            (child,) = wait_for(lambda: games_of(process.pid))
            wait_for(shows_a_scene)
        finally:
            process.kill()
    wait_for(lambda: not is_running(child), 10)


def test_no_display_is_refused(game, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    with pytest.raises(hotlap.InputError, match="no display"):
        hotlap.drive("sample", window=True)
