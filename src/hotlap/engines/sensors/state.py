"""What an engine reports of a block of cars, and where on the track that puts them."""

from hotlap.compiled.records import PerCar, PerWheel, PrecisePerCar, Record

# Values of `retired`.
RUNNING, OUT_OF_FUEL, WRECKED, NOT_FINITE, ELIMINATED, RACE_OVER = range(6)
DRIVER_CRASHED, DRIVER_ENDED, DRIVER_SILENT, DRIVER_RESTARTED = range(6, 10)
RETIREMENTS = {
    OUT_OF_FUEL: "out of fuel",
    WRECKED: "wrecked",
    NOT_FINITE: "simulation diverged",
    ELIMINATED: "too slow",
    RACE_OVER: "the race was ended",
    DRIVER_CRASHED: "its program crashed",
    DRIVER_ENDED: "its program ended",
    DRIVER_SILENT: "its program did not answer",
    DRIVER_RESTARTED: "its program asked for a restart",
}


class Readouts(Record):
    """What a driver senses just as the engine reports it."""

    speed_x_m_s: PerCar  # Forwards.
    speed_y_m_s: PerCar  # To the left.
    speed_z_m_s: PerCar  # Upwards.
    height_m: PerCar  # Of the centre of gravity above the ground.
    revs_rad_s: PerCar
    spin_rad_s: PerWheel
    gear: PerCar
    fuel_l: PerCar
    damage: PerCar


class CarStates(Readouts):
    x_m: PerCar
    y_m: PerCar
    yaw_rad: PerCar
    roll_rad: PerCar  # Positive lifts the left side.
    pitch_rad: PerCar  # Positive lowers the nose.
    retired: PerCar
    touched: PerCar  # 1 if it hit another car in the last tick.
    hit_barrier: PerCar  # Likewise.
    # Near misses in the last tick, which only the simulator reports.
    scraped_m: PerCar  # How far a barrier pushed it.
    skimmed_m2: PerCar  # The squares of how far its corners were into their last travel.
    time_ms: PrecisePerCar

    # The rest follows from the pose, by `position.locate`.
    piece: PerCar
    station_m: PerCar  # Along the centre line, from the start line.
    offset_m: PerCar  # To the left of the centre line.
    half_width_m: PerCar
    curvature_per_m: PerCar
    angle_rad: PerCar  # The track's heading minus the yaw.
    angle_cos: PerCar
    angle_sin: PerCar
    yaw_cos: PerCar
    yaw_sin: PerCar


class ControlledCars(CarStates):
    """The same, with the controls that every engine takes."""

    throttle: PerCar  # 0 to 1.
    brake: PerCar  # 0 to 1.
    steer: PerCar  # +1 is full left.
    clutch: PerCar  # 1 is the pedal down.
    wanted_gear: PerCar  # -1 is reverse, 0 neutral.
    finished: PerCar  # 1 once it has taken the flag: it slows down, and takes no more damage.
