"""The method `fastest` with the stock setup, beside TORCS's robots."""

from benchmarks.drivers._lines import PAPERS_TRACKS, beside_robots, searched
from benchmarks.markdown import paragraphs


def measure(place, tracks=PAPERS_TRACKS):
    return searched(tracks, place.scratch / "fastest-stock", engine="torcs", minutes=1)


def present(data):
    method = "These searches keep the car's stock setup, and last one minute."
    return {"table": paragraphs(method, beside_robots(data))}
