"""VDrift's cars and tracks on engine `bullet`, beside VDrift's own figures.

It needs VDrift's data, as `vdrift` among the data.
"""

from dataclasses import asdict

import hotlap
from benchmarks.game import judged, marked
from benchmarks.markdown import paragraphs, table

CARS = "360", "XS"
# Each measure's title, its format, and what VDrift's own physics gives for each car.
MEASURES = {
    "mass_kg": ("Mass (kg)", ",.0f", 1366, 1367),
    "front_share": ("Weight on the front axle", ".1%", 0.418, 0.483),
    "zero_to_100_kmh_s": ("0 to 100 km/h from the tickover (s)", ".2f", 4.94, None),
    "zero_to_60_mph_s": ("0 to 60 mph from high revs (s)", ".2f", 4.10, 6.30),
    "top_speed_kmh": ("Top speed (km/h)", ".1f", 290.3, 238.5),
    "stop_from_100_kmh_m": ("100 to 0 km/h (m)", ".1f", 32.2, None),
    "stop_from_60_mph_m": ("60 to 0 mph (m)", ".1f", 30.9, 40.3),
    "cornering_at_20_m_s_g": ("Cornering at 20 m/s (g)", ".2f", 1.34, None),
    "cornering_at_35_m_s_g": ("Cornering at 35 m/s (g)", ".2f", 1.40, None),
}
# VDrift's length of each in metres, and its own AI's lap in seconds.
TRACKS = {"ruudskogen": (3196, 96.6), "suzuka2005": (5853, 164.7), "sepang": (5551, 154.7)}


def measure(place):
    data = place.data / "vdrift"
    cars = [asdict(hotlap.measure_car(data / "cars" / name)) for name in CARS]
    laps = {}
    for name in TRACKS:
        track = hotlap.load_track(data / "tracks" / name)
        drive = judged("brisk", "bullet", track=track, car=data / "cars" / CARS[0])
        laps[name] = drive | {"length_m": track.length_m}
    return {"cars": cars, "laps": laps}


def present(data):
    cars = [
        [title]
        + [
            f"{car[name]:{form}}" + (f" ({figure:{form}})" if figure else "")
            for car, figure in zip(data["cars"], theirs, strict=True)
        ]
        for name, (title, form, *theirs) in MEASURES.items()
    ]
    laps = [
        [
            *(f"`{name}`", f"{data['laps'][name]['length_m']:,.0f} ({length_m:,})"),
            f"{marked(data['laps'][name])} ({lap_s})",
        ]
        for name, (length_m, lap_s) in TRACKS.items()
    ]
    parts = (
        table(["Measure", *CARS], cars),
        f"These are the second laps of `brisk` in the {CARS[0]}, beside those of VDrift's own AI.",
        table(["Track", "Length (m)", "Lap (s)"], laps),
    )
    return {"table": paragraphs(*parts)}
