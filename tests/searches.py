"""The method `fastest` on a clock that counts steps, so that no test depends on speed."""

import itertools
from unittest import mock

import numpy as np

import hotlap
from hotlap.training.fastest import method


def counted_clock():
    return mock.patch.object(method, "clock_s", itertools.count().__next__)


def search(track, steps, **settings):
    with counted_clock():
        settings = {"engine": "sim", "seed": 0} | settings
        return hotlap.evolve(track, method="fastest", minutes=steps / 60, **settings)


def steps_of(result):
    return np.genfromtxt(result.folder / "search.csv", delimiter=",", names=True, ndmin=1)


def is_clean(drive):
    return drive.completed and drive.ticks_off_track == drive.damage == 0
