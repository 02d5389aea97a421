"""The ground under each wheel, looked up once a tick."""

from hotlap.compiled.kernel import inline
from hotlap.compiled.maths import TURN_RAD, clamp, wave
from hotlap.compiled.memory import gather
from hotlap.compiled.vectors import Vector, any_lane, floor, maximum, quarters, where
from hotlap.engines.sim.block import Block
from hotlap.engines.sim.terrain import CELL_M, Cell, Strip, Terrain
from hotlap.sensors.course import course_length_m

# Ripples are followed in full up to the first phase step per tick, and not at all from the second.
_FOLLOWED_RAD, _BLURRED_RAD = 1.3, 2.3
_RMS_OF_SINE = 0.5**0.5


@inline
def to_track(car: Block, forward_m: Vector, left_m: Vector) -> tuple[Vector, Vector]:
    """The station and offset of points near a car, given in the car's frame."""
    ahead_m = forward_m * car.angle_cos + left_m * car.angle_sin
    offset_m = car.offset_m + left_m * car.angle_cos - forward_m * car.angle_sin
    stretch = 1.0 / maximum(1.0 - car.curvature_per_m * offset_m, 0.25)
    along_m = ahead_m * stretch
    return car.station_m + along_m, offset_m - 0.5 * car.curvature_per_m * ahead_m * along_m


@inline
def downhill(car: Block, scale: float) -> tuple[Vector, Vector]:
    """How the ground under a car falls away forwards and to the left, times `scale`."""
    front_right, front_left, rear_right, rear_left = quarters(car.ground_m)
    nose_down_m = (rear_right - front_right) + (rear_left - front_left)
    left_down_m = (front_right - front_left) + (rear_right - rear_left)
    return (
        nose_down_m * (0.5 * scale * car.spec.per_wheelbase),
        left_down_m * (0.5 * scale * car.spec.per_track_width),
    )


@inline
def _ripple_m(car: Block, along_m: Vector, across_m: Vector, tick_s: Vector) -> Vector:
    """The height of the ripples that a tick can follow. Shorter ones only shake the dampers.

    Sampled once a tick, short ripples would turn into long bumps that are not there.
    """
    amplitude_m = car.ripple_m * wave(car.ripples_per_m * across_m)
    rate_rad_s = car.ripples_per_m * (TURN_RAD * abs(car.speed_x_m_s))
    blurred = clamp(
        (rate_rad_s * tick_s - _FOLLOWED_RAD) / (_BLURRED_RAD - _FOLLOWED_RAD), 0.0, 1.0
    )
    car.ripple_m_s = abs(amplitude_m) * rate_rad_s * blurred * _RMS_OF_SINE
    return amplitude_m * wave(car.ripples_per_m * along_m) * (1.0 - blurred)


@inline
def _enter_strips(car: Block, terrain: Terrain, index: Vector) -> None:
    strip = Strip(*gather(terrain.strips, index))
    car.strip = index
    car.friction, car.rolling_resistance = strip.friction, strip.rolling_resistance
    car.ripple_m, car.ripples_per_m = strip.ripple_m, strip.ripples_per_m
    car.follows_banking, car.kerb_slope = strip.follows_banking, strip.kerb_slope
    car.barrier_bounce, car.barrier_damage = strip.barrier_bounce, strip.barrier_damage


@inline
def look_up_ground(car: Block, terrain: Terrain, ahead_s: Vector) -> Vector:
    """Set the surface and barrier where the wheels will be in `ahead_s`, and return its height."""
    spec = car.spec
    forward_m = spec.wheel_x_m + (car.speed_x_m_s - car.yaw_rate_rad_s * spec.wheel_y_m) * ahead_s
    left_m = spec.wheel_y_m + (car.speed_y_m_s + car.yaw_rate_rad_s * spec.wheel_x_m) * ahead_s
    station_m, offset_m = to_track(car, forward_m, left_m)
    length_m = course_length_m(terrain.pieces)
    station_m -= length_m * floor(station_m * (1 / length_m))

    position = station_m * (1 / CELL_M)
    number = floor(position)
    cell = Cell(*gather(terrain.cells, number + number + where(offset_m > 0.0, 1.0, 0.0)))
    beyond_m = abs(offset_m) - car.half_width_m
    zone = where(beyond_m > cell.border_m, 2.0, where(beyond_m > 0.0, 1.0, 0.0))
    if any_lane(cell.strip + zone != car.strip):
        _enter_strips(car, terrain, cell.strip + zone)

    part = position - number
    banked_m = car.half_width_m + beyond_m * car.follows_banking
    height_m = cell.height_m + cell.rise_m * part + (cell.bank + cell.bank_change * part) * banked_m
    height_m += car.kerb_slope * beyond_m
    car.ripple_m_s = car.ripple_m
    if any_lane(car.ripple_m != 0.0):
        across_m = offset_m + car.half_width_m
        height_m += _ripple_m(car, station_m - cell.ripple_origin_m, across_m, ahead_s)
    car.barrier_m = car.half_width_m + cell.barrier_m
    return height_m
