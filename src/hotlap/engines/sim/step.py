"""One tick of one block of cars."""

from hotlap.compiled.hints import align_stack
from hotlap.compiled.kernel import inline, kernel
from hotlap.compiled.maths import clamp, wrap_angle
from hotlap.compiled.memory import as_vectors
from hotlap.compiled.records import Array
from hotlap.compiled.vectors import Vector, any_lane, quarters, where
from hotlap.engines.sim.aero import MAX_DAMAGE
from hotlap.engines.sim.barriers import hit_barriers
from hotlap.engines.sim.block import SUBSTEPS, Block
from hotlap.engines.sim.body import feel_air_and_gravity, move_body
from hotlap.engines.sim.contacts import collide
from hotlap.engines.sim.drivetrain import engage_gear, turn_wheels, work_gearbox
from hotlap.engines.sim.ground import look_up_ground
from hotlap.engines.sim.slipstream import share_slipstream
from hotlap.engines.sim.suspension import bottom_out, note_skimming, ride_heights_m, wheel_loads_n
from hotlap.engines.sim.terrain import Terrain
from hotlap.engines.sim.tyres import peak_force_n, touch_ground, tyre_forces_n
from hotlap.engines.sim.wheels import total
from hotlap.sensors.position import locate
from hotlap.sensors.state import NOT_FINITE, OUT_OF_FUEL, WRECKED


@inline
def _steer(car: Block, step_s: Vector) -> Vector:
    """Turn the steering as fast as it goes. Returns its angle in the middle of the substep."""
    start_rad = car.steer_rad
    wanted_rad = (
        where(abs(car.steer) >= 0.0, clamp(car.steer, -1.0, 1.0), 0.0) * car.spec.steer_lock_rad
    )
    reach_rad = car.spec.steer_speed_rad_s * step_s
    car.steer_rad = clamp(wanted_rad, start_rad - reach_rad, start_rad + reach_rad)
    return clamp(wanted_rad, start_rad - 0.5 * reach_rad, start_rad + 0.5 * reach_rad)


@inline
def _substep(car: Block, throttle: Vector, step_s: Vector) -> None:
    ride_m = ride_heights_m(car)
    bottom_out(car, ride_m)
    load_n = wheel_loads_n(car, ride_m, car.ripple_m_s)
    peak_n = peak_force_n(car.spec, load_n)
    if any_lane(car.ripple_m_s > 0.0):
        # Half of the time a wheel goes up a short ripple, and half of it down.
        low_n = wheel_loads_n(car, ride_m, -car.ripple_m_s)
        shaken = car.ripple_m_s > 0.0
        load_n = where(shaken, 0.5 * (load_n + low_n), load_n)
        peak_n = where(shaken, 0.5 * (peak_n + peak_force_n(car.spec, low_n)), peak_n)
    peak_n *= car.friction * car.grip
    contact = touch_ground(car, _steer(car, step_s), peak_n, step_s)
    turn_wheels(car, contact, throttle, step_s)
    forward_n, left_n = tyre_forces_n(car, contact, step_s)
    move_body(car, (forward_n, left_n, load_n), ride_m, step_s)
    car.ground_m += car.ground_rate_m_s * step_s


@inline
def _flushed(x: Vector) -> Vector:
    return where(abs(x) < 1e-12, 0.0, x)


@inline
def _tidy(car: Block) -> None:
    """Stop a parked car's speeds from decaying into denormals, which some processors crawl on."""
    car.speed_x_m_s, car.speed_y_m_s = _flushed(car.speed_x_m_s), _flushed(car.speed_y_m_s)
    car.yaw_rate_rad_s, car.spin_rad_s = _flushed(car.yaw_rate_rad_s), _flushed(car.spin_rad_s)
    car.yaw_rad = wrap_angle(car.yaw_rad)
    car.height_m = car.z_m - 0.25 * total(car.ground_m)


@inline
def _retire(car: Block) -> None:
    worn = where(
        car.damage * car.suffers > MAX_DAMAGE, WRECKED, where(car.fuel_l <= 0.0, OUT_OF_FUEL, 0.0)
    )
    finite = abs(car.x_m) + abs(car.y_m) + abs(car.z_m) < 1e9
    car.retired = where(car.retired > 0.0, car.retired, where(finite, worn, NOT_FINITE))


@inline
def step(block: Block, terrain: Terrain) -> None:
    car = as_vectors(block)
    tick_s = car.tick_ms * 0.001
    # The ground moves in a straight line to where the wheels will be, so one look-up serves a tick.
    car.ground_rate_m_s = (look_up_ground(car, terrain, tick_s) - car.ground_m) * (1.0 / tick_s)
    throttle, step_s = work_gearbox(car), tick_s * (1 / SUBSTEPS)
    ride_m = ride_heights_m(car)
    note_skimming(car, ride_m)
    feel_air_and_gravity(car, ride_m, step_s)
    for _ in range(SUBSTEPS):
        _substep(car, throttle, step_s)
    _tidy(car)
    locate(car, terrain.pieces)
    hit_barriers(car)
    _retire(car)
    for lane in range(len(block.time_ms)):
        block.time_ms[lane] += int(block.tick_ms[lane])


@inline
def _meet(race: Array) -> None:
    for index in range(len(race)):
        car = as_vectors(race[index])
        car.touched, car.drag_share = 0.0 * car.grip, 0.0 * car.grip + 1.0
        for other in range(index):
            collide(as_vectors(race[other]), car)
            share_slipstream(as_vectors(race[other]), car)


@inline
def step_races(race: Array, terrain: Terrain) -> None:
    """Step blocks whose cars meet those in the same lane of the others."""
    for index in range(len(race)):
        step(race[index], terrain)
    if len(race) > 1:
        _meet(race)


@kernel
def step_blocks(blocks: Array, terrain: Terrain, race_size: int) -> None:
    align_stack()
    for first in range(0, len(blocks), race_size):
        step_races(blocks[first : first + race_size], terrain)


@kernel
def set_down(blocks: Array, terrain: Terrain) -> None:
    """Stand every car on the ground at its pose, in its gear, with its springs at rest."""
    for index in range(len(blocks)):
        car = as_vectors(blocks[index])
        spec = car.spec
        locate(car, terrain.pieces)
        engage_gear(car, car.gear == car.gear, car.gear)
        car.ground_m = look_up_ground(car, terrain, 0.0 * car.tick_ms)
        front_right, front_left, rear_right, rear_left = quarters(car.ground_m + spec.ride_height_m)
        car.pitch_rad = (
            (rear_right + rear_left - front_right - front_left) * 0.5 * spec.per_wheelbase
        )
        car.roll_rad = (
            (front_left + rear_left - front_right - rear_right) * 0.5 * spec.per_track_width
        )
        car.z_m += 0.25 * total(spec.ride_height_m - ride_heights_m(car))
        _tidy(car)
