"""Python entries for a championship: one that remembers, and some that misbehave."""

import os
import threading
import time

from mine import drive

import hotlap


class Learner:
    """It crawls in any stage after the warm-up, unless it remembers that."""

    def __init__(self):
        self.stages = []

    def __call__(self, senses):
        if senses.time_s == 0:
            self.stages.append(senses.stage)
            print(*self.stages)
        return drive(senses, top_m_s=35 if "warm-up" in self.stages else 5)


class Locked:
    def __init__(self):
        self.lock = threading.Lock()

    def __call__(self, senses):
        return drive(senses)


def raises_in_races(senses):
    if senses.stage == "race" and senses.time_s > 2:
        raise ValueError("<b>lost</b>")
    return drive(senses)


def dies_in_the_warm_up(senses):
    if senses.stage == "warm-up" and senses.time_s > 1:
        os.abort()
    return drive(senses)


def hangs_in_qualifying(senses):
    while senses.stage == "qualifying" and senses.time_s > 1:
        pass
    return drive(senses)


def dawdles(senses):
    if 1 <= senses.time_s < 1.01:
        time.sleep(1)
    return hotlap.Controls(throttle=0.3)
