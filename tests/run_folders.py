import itertools

import numpy as np


def laps_of(result):
    return np.genfromtxt(result.folder / "laps.csv", delimiter=",", names=True)


def kept(folder):
    return [(folder / name).read_bytes() for name in ("champion.json", "laps.csv")]


class StopError(Exception):
    pass


def stop_after(reports):
    """A `progress` that stops a run."""
    counter = itertools.count(1)

    def progress(*_):
        if next(counter) >= reports:
            raise StopError

    return progress
