"""The README's animation: `ace` passes TORCS's robots in the 3D game."""

import av
from PIL import Image, ImageFilter

import hotlap
from benchmarks.drivers._ace import ROBOT_DRIVERS

TRACK = "wheel-1"
FROM_S, TO_S = 10.4, 15.6  # Of the film, which begins with the countdown.
SIZE, EVERY, COLOURS = (480, 300), 2, 160


def cut(film, path):
    """Write a part of the film as a GIF that is small enough for a first page."""
    with av.open(film) as video:
        step_s = EVERY / video.streams.video[0].average_rate
        frames = (each for each in video.decode(video=0) if FROM_S <= each.time < TO_S)
        # The grain of the asphalt would take most of the file.
        images = [each.to_image().filter(ImageFilter.MedianFilter(5)) for each in frames][::EVERY]
    small = (each.resize(SIZE, Image.Resampling.LANCZOS) for each in images)
    first, *rest = (each.quantize(COLOURS, Image.Quantize.FASTOCTREE) for each in small)
    first.save(path, save_all=True, append_images=rest, duration=round(1000 * step_s), loop=0)


def measure(place):
    film = place.scratch / "overtaking.mp4"
    field = [*ROBOT_DRIVERS, "ace"]
    (race,) = hotlap.race(field, track=TRACK, laps=1, window=True, video=film).races
    cut(film, place.pictures / "overtaking.gif")
    return {"place": next(each.position for each in race.finishes if each.driver == "ace")}


def present(data):
    return {"result": f"`ace` starts last on `{TRACK}`, and ends the lap in place {data['place']}."}
