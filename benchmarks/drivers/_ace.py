"""What the benchmarks of dense drivers share."""

import hotlap
from benchmarks.game import ROBOTS

ASPHALT = (
    *("g-track-1", "wheel-1", "e-track-3", "forza", "alpine-2", "street-1", "c-speedway"),
    *("e-track-6", "wheel-2", "brondehach", "eroad", "g-track-2"),
)
TEST_TRACKS = (*ASPHALT, "dirt-3", "mixed-2")
LAPS, RACE_LAPS = 3, 5
ROBOT_DRIVERS = [f"torcs:{robot.module}/{robot.index}" for robot in ROBOTS]


def raced(driver, track):
    """Its place and damage in a race from last on the grid, behind the four robots."""
    field = [*ROBOT_DRIVERS, driver]
    (race,) = hotlap.race(field, track=track, engine="torcs", laps=RACE_LAPS).races
    (own,) = (each for each in race.finishes if each.grid_place == len(field))
    return {"place": own.position, "damage": own.damage, "stopped": own.stopped}


def race_cells(race):
    return race["stopped"] or race["place"], f"{race['damage']:,.0f}"
