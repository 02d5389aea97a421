"""One tick of one block of cars."""

from hotlap.compiled.hints import afresh, align_stack, unknown
from hotlap.compiled.kernel import inline, kernel, subroutine
from hotlap.compiled.maths import clamp, wrap_angle
from hotlap.compiled.memory import as_vectors, rows
from hotlap.compiled.records import Array
from hotlap.compiled.vectors import Vector, any_lane, join, quarters, where
from hotlap.engines.sensors.course import course_length_m
from hotlap.engines.sensors.position import locate
from hotlap.engines.sim.barriers import hit_barriers
from hotlap.engines.sim.block import STEPS_PER_STRIDE, STRIDES, TICK_MS, Block, largest, total
from hotlap.engines.sim.body import feel_air_and_gravity
from hotlap.engines.sim.contacts import collide, hit_pit_wall, share_slipstream
from hotlap.engines.sim.damage import overrule_driver, retire, tow
from hotlap.engines.sim.drivetrain import engage_gear
from hotlap.engines.sim.ground import follow_ground, hold_rows, ripple_heights_m, to_track
from hotlap.engines.sim.stride import take_stride
from hotlap.engines.sim.suspension import join_body, ride_heights_m, split_body
from hotlap.engines.sim.terrain import Barrier, Span, Terrain


@inline
def _flushed(x: Vector) -> Vector:
    return where(abs(x) < 1e-12, 0.0, x)


@inline
def _tidy(car: Block) -> None:
    """Stop a parked car's speeds from decaying into denormals, which some processors crawl on."""
    car.speed_x_m_s, car.speed_y_m_s = _flushed(car.speed_x_m_s), _flushed(car.speed_y_m_s)
    car.yaw_rate_rad_s = _flushed(car.yaw_rate_rad_s)
    car.spin_rad_s, car.raw_spin_rad_s = _flushed(car.spin_rad_s), _flushed(car.raw_spin_rad_s)
    car.yaw_rad = wrap_angle(car.yaw_rad)
    car.height_m = car.z_m - 0.25 * total(car.ground_m)


@inline
def _meet_surroundings(car: Block, terrain: Terrain) -> None:
    """Barriers, pit walls and the crane. Few cars are near enough for any of them."""
    spec, clear_m = car.spec, -largest(-Span(*rows(car.span)).clear_m)
    half_width_m = spec.half_width_m + spec.margin_m
    reach_m = abs(car.angle_sin) * spec.half_length_m + abs(car.angle_cos) * half_width_m
    # In a bend the edge curves in towards the corners.
    reach_m += abs(car.curvature_per_m) * 2.0 * spec.half_length_m * spec.half_length_m
    near = abs(car.offset_m) + reach_m > car.half_width_m + clear_m
    wanted, car.hit_barrier = near | (car.retired > 0.0), 0.0 * car.grip
    if any_lane(wanted):
        lap_m = course_length_m(terrain.pieces)
        x_m, y_m = spec.half_length_m, spec.half_width_m
        corners = to_track(car, join(x_m, x_m, -x_m, -x_m), join(-y_m, y_m, -y_m, y_m), lap_m)
        hold_rows(car.barrier, terrain.barriers, corners, wanted)
        barrier = Barrier(*rows(car.barrier))
        tow(car, largest(barrier.beyond_m))
        near &= car.towed_s == 0.0
        hit_barriers(car, barrier, corners, near)
        hit_pit_wall(car, barrier, near, lap_m)
    else:
        car.scraped_m = car.hit_barrier


@subroutine
def step(block: Block, terrain: Terrain) -> None:
    """Advance a block's cars by one tick, as if each were alone."""
    align_stack()
    car = as_vectors(block)
    overrule_driver(car)
    ride_m, left_ground_m = ride_heights_m(car), car.ground_m
    split_body(car, ride_m)
    follow_ground(car, terrain)
    drift = feel_air_and_gravity(car, ride_m, 0.5 * (left_ground_m + car.ground_m))
    throttle = car.throttle
    for stride in range(unknown(STRIDES)):
        throttle = take_stride(afresh(car, stride), drift, throttle, stride * STEPS_PER_STRIDE)
    join_body(car, ride_m)
    _tidy(car)
    locate(car, terrain.pieces)
    _meet_surroundings(car, terrain)
    retire(car)
    car.time_ms += TICK_MS


@kernel
def step_blocks(blocks: Array, terrain: Terrain) -> None:
    for index in range(len(blocks)):
        step(blocks[index], terrain)


@kernel
def meet(race: Array) -> None:
    """After a step, let each car touch and shelter those in the same lane of the other blocks."""
    for index in range(len(race)):
        car = as_vectors(race[index])
        car.touched, car.drag_share = 0.0, 1.0
        for other in range(index):
            collide(as_vectors(race[other]), car)
            share_slipstream(as_vectors(race[other]), car)


@inline
def _stand_on_springs(car: Block) -> None:
    spec = car.spec
    front_right, front_left, rear_right, rear_left = quarters(car.ground_m + spec.ride_height_m)
    car.pitch_rad = (rear_right + rear_left - front_right - front_left) * 0.5 * spec.per_wheelbase
    car.roll_rad = (front_left + rear_left - front_right - rear_right) * 0.5 * spec.per_track_width
    car.z_m += 0.25 * total(spec.ride_height_m - ride_heights_m(car))


@kernel
def set_down(blocks: Array, terrain: Terrain, at_rest: bool) -> None:
    """Work out all that follows from each car's pose, gear and spin.

    With `at_rest`, its height, roll and pitch follow too, as those of springs at rest.
    """
    for index in range(len(blocks)):
        car = as_vectors(blocks[index])
        locate(car, terrain.pieces)
        engage_gear(car, car.gear == car.gear, car.gear)
        car.strip_index = 0.0 * car.zone - 1.0
        # The second time the wheels have not moved, so no trace of an earlier place is left.
        for _ in range(2):
            follow_ground(car, terrain, 0.0)
        if at_rest:
            _stand_on_springs(car)
        ride_m = ride_heights_m(car) - ripple_heights_m(car)
        car.spring_m = clamp(ride_m, car.spec.packers_m, car.spec.travel_m)
        car.raw_spin_rad_s = car.spin_rad_s
        _tidy(car)
