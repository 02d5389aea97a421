"""The methods that go by minutes, on a clock that counts steps, so no test depends on speed."""

import itertools
from contextlib import ExitStack
from unittest import mock

import numpy as np

import hotlap
from hotlap.training.adapting import method as adapting
from hotlap.training.fastest import method as fastest
from hotlap.training.general import method as general


def counted_clock():
    patches = ExitStack()
    for method in (fastest, general, adapting):
        patches.enter_context(mock.patch.object(method, "clock_s", itertools.count().__next__))
    return patches


def search(track, steps, **settings):
    with counted_clock():
        settings = {"engine": "sim", "seed": 0} | settings
        return hotlap.evolve(track, method="fastest", minutes=steps / 60, **settings)


def adapt(track, generations, **settings):
    with counted_clock():
        settings = {"from_driver": "ace", "seed": 0, "car": "hotlap-gt"} | settings
        return hotlap.evolve(track, minutes=generations / 60, **settings)


def learn(rounds, track=None, **settings):
    with counted_clock():
        settings = {"seed": 0, "generated": 6, "hold_out": "hotlap-oval"} | settings
        return hotlap.evolve(track, method="general", minutes=rounds / 60, **settings)


def steps_of(result):
    return np.genfromtxt(result.folder / "search.csv", delimiter=",", names=True, ndmin=1)


def is_clean(drive):
    return drive.completed and drive.ticks_off_track == drive.damage == 0
