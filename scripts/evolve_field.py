"""Evolve the rivals that the overtaking paper describes, each by its authors' kind of search.

Needs TORCS's files. Run: python scripts/evolve_field.py [NAME...]
"""

import json
import sys
from importlib.metadata import version

import numpy as np

import hotlap
from hotlap.policies.gearbox import plan_gearbox
from hotlap.policies.policy import Origin
from hotlap.policies.programs import rules
from hotlap.policies.scripted import SHIPPED, TUNES
from hotlap.policies.senses import ALL_SENSES
from hotlap.training.settings import OFFLINE_NEAT
from hotlap.types import Driver

# None of these is among the paper's three test tracks.
TRACKS = [hotlap.load_track(name) for name in ("wheel-1", "e-track-3", "forza", "d-speedway")]
CAR = hotlap.load_car("car1-trb1")
TICKS, POPULATION = 5000, 64
BANDS, RULES = 10, 64


def scores(drivers, parameters=None):
    """The distance raced, less damage and ticks off the track, summed over the tracks."""
    found = hotlap.evaluate(drivers, parameters, track=TRACKS, car=CAR, ticks=TICKS)
    return (found.distance_m - 0.1 * found.damage - found.ticks_off_track).sum(axis=1)


def evolve_free_distance(rng):
    """A (16, 64) evolution strategy, in which each parent carries its own step size."""
    names = ("crawl_kmh", "kmh_per_m", "clear_m", "aim_gain", "edge_gain")
    parents, steps = np.log([[30, 1.0, 90, 0.5, 0.05]]), np.array([0.3])
    for _ in range(40):
        chosen = rng.integers(len(parents), size=POPULATION)
        steps = steps[chosen] * np.exp(0.3 * rng.normal(size=POPULATION))
        children = parents[chosen] + steps[:, None] * rng.normal(size=(POPULATION, len(names)))
        best = np.argsort(-scores("free-distance", np.exp(children).round(4)))[:16]
        parents, steps = children[best], steps[best]
    return dict(zip(names, np.exp(parents[0]).round(4).tolist(), strict=True))


def evolve_turn_speeds(rng):
    """A cultural algorithm: the best fifth set the ranges and the example that guide the rest."""
    speeds = rng.uniform(30, 200, (POPULATION, BANDS))
    for _ in range(40):
        speeds = speeds[np.argsort(-scores("turn-speeds", speeds.round(1)))]
        accepted = speeds[: POPULATION // 5]
        parents = accepted[rng.integers(len(accepted), size=POPULATION - len(accepted))]
        towards = 0.5 * rng.random(parents.shape) * (accepted[0] - parents)
        spread = 0.25 * np.ptp(accepted, axis=0) * rng.normal(size=parents.shape)
        speeds = np.vstack([accepted, (parents + towards + spread).clip(20, 300)])
    return {"table": speeds[0, :, None].round(1).tolist()}


def first_rules():
    """A slow driver that keeps to the middle: rows of six conditions, pedal, steering and gear."""
    grid = np.meshgrid([-4.5, -1.5, -0.5, 0.5, 1.5, 4.5, -9, 9], [-1, 1], [1, 3], [1, 3])
    angle, position, speed, ahead = (values.ravel() for values in grid)
    steer = (angle * rules.STEPS[0] - 0.1 * position * rules.STEPS[1]) / CAR.steer_lock_rad
    pedal = np.where(speed < 2, 0.8, np.where(ahead > 2, 0.5, -0.2))
    gear = 1 + np.searchsorted(plan_gearbox(CAR).up_m_s, speed * rules.STEPS[2])
    ones = np.ones(RULES)
    return np.column_stack([angle, position, speed, ones, ahead, ones, pedal, steer, gear])


def evolve_rules(rng):
    """Cross two rules, mutate the child, and let it replace the rule most like it if that helps."""
    count = len(rules.STEPS)

    def varied(rows):
        first, second = rows[rng.integers(len(rows), size=2)]
        child = np.where(rng.random(len(first)) < 0.8, first, second)
        child += (rng.random(len(child)) < 0.4) * rng.normal(0, [1] * count + [0.4, 0.05, 1])
        child[count:] = child[count:].clip([-1, -1, 1], [1, 1, len(CAR.gears)])
        rows = rows.copy()
        rows[abs(rows[:, :count] - child[:count]).sum(axis=1).argmin()] = child
        return rows

    best = first_rules()
    for _ in range(250):
        trials = [best, *(varied(best) for _ in range(POPULATION - 1))]
        best = trials[scores("rules", np.reshape(trials, (POPULATION, -1)).round(2)).argmax()]
    return {"table": best.round(2).tolist()}


def evolve_all_senses(generations=150):
    learner = hotlap.Learner(len(ALL_SENSES.inputs), 3, population=100, seed=0, neat=OFFLINE_NEAT)
    parts = {"senses": ALL_SENSES, "gearbox": plan_gearbox(CAR)}
    for _ in range(generations):
        tickets = [learner.ask() for _ in range(100)]
        drivers = [Driver(network=ticket.network.genome, **parts) for ticket in tickets]
        for ticket, score in zip(tickets, scores(drivers), strict=True):
            learner.tell(ticket, score)
    first, *others = (track.name for track in TRACKS)
    origin = Origin(
        hotlap=version("hotlap"),
        engine="sim",
        track=first,
        other_tracks=others,
        car=CAR.name,
        method="offline",
        algorithm="neat",
        strategy="once",
        seed=0,
        generations=generations,
        lap_time_s=None,
    )
    return Driver(network=learner.champion, origin=origin, **parts)


TUNERS = {
    "free-distance": evolve_free_distance,
    "turn-speeds": evolve_turn_speeds,
    "rules": evolve_rules,
}

if __name__ == "__main__":
    for name in sys.argv[1:] or [*TUNERS, "all-senses"]:
        if name == "all-senses":
            evolve_all_senses().save(SHIPPED / "all-senses.json")
        else:
            tunes = json.loads(TUNES.read_text()) | {name: TUNERS[name](np.random.default_rng(0))}
            TUNES.write_text(json.dumps(tunes) + "\n")
        print(f"{name} is done", flush=True)
