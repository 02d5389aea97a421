"""The student league's lap, driven by an exported client through the SCR server.

It needs the kit's setup, as `setups/ibm-league-car1-ow1.xml` among the data.
"""

import subprocess
import sys

from scr_clients import serving

import hotlap
from benchmarks.markdown import number, paragraphs, table

TRACK, CAR = "corkscrew", "car1-ow1"
KIT, OWN = "The kit's setup", "The car's own"


def client_of(setup, folder):
    settings = {"method": "fastest", "car": CAR, "standing_start": True, "seed": 0}
    run = hotlap.evolve(TRACK, **settings, setup=setup, out=folder)
    return hotlap.export_driver(run.champion, folder / "client.py")


def served(client, setup):
    where = "--engine", "torcs", "--track", TRACK, "--car", CAR, "--laps", 1
    with serving(*where, *(["--setup", setup] if setup else [])) as server:
        command = [sys.executable, "-I", "-S", client, "--port", str(server.ports[0])]
        subprocess.run(command, check=True, capture_output=True)
        (result,) = server.result()["clients"]
    return {"lap_s": next(iter(result["lap_times_s"]), None), "off": result["ticks_off_track"]}


def measure(place):
    setups = {KIT: place.data / "setups/ibm-league-car1-ow1.xml", OWN: None}
    clients = {
        title: client_of(setup, place.scratch / f"league-{k}")
        for k, (title, setup) in enumerate(setups.items())
    }
    return [
        {"searched": searched, "driven": driven} | served(clients[searched], setups[driven])
        for searched, driven in ((KIT, KIT), (KIT, OWN), (OWN, OWN))
    ]


def present(data):
    rows = [
        [each["searched"], each["driven"], number(each["lap_s"], 3), each["off"]] for each in data
    ]
    method = (
        "Each client comes from the default search of two minutes, with seed 0. It drives one lap "
        "of real TORCS, through `scr serve --engine torcs`."
    )
    head = "Searched with", "Driven with", "Lap (s)", "Ticks off the track"
    return {"table": paragraphs(method, table(head, rows))}
