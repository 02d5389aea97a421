"""What every engine takes from the drivers of a block of cars."""

from hotlap.compiled.records import PerCar
from hotlap.engines.sensors.state import CarStates


class ControlledCars(CarStates):
    throttle: PerCar  # 0 to 1.
    brake: PerCar  # 0 to 1.
    steer: PerCar  # +1 is full left.
    clutch: PerCar  # 1 is the pedal down.
    wanted_gear: PerCar  # -1 is reverse, 0 neutral.
    finished: PerCar  # 1 once it has taken the flag: it slows down, and takes no more damage.
