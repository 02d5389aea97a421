import numpy as np


def laps_of(result):
    return np.genfromtxt(result.folder / "laps.csv", delimiter=",", names=True)
