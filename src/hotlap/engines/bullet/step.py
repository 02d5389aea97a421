"""The compiled halves of a tick: reading what Bullet did, and working out what it must do next.

Each car's barrier is a slab that lies along the nearer one, abreast of the car. A barrier made of
many pieces would catch a sliding body on their seams, and a thin one would let a fast body through.
"""

import math

from hotlap.compiled.kernel import inline, kernel
from hotlap.compiled.memory import as_vectors
from hotlap.compiled.records import Array
from hotlap.engines.bullet import mechanics, parts
from hotlap.engines.bullet.parts import Machine, Triple, WheelState, bounded, cross, dot
from hotlap.engines.sensors.course import course_length_m
from hotlap.engines.sensors.position import locate
from hotlap.engines.sensors.state import NOT_FINITE, ControlledCars

HALF_SLAB_M = 6.0, 3.0, 5.0  # Along, across and up.
_NEAR_M = 4.0  # More than a car reaches from its centre, and moves in a tick.
_PARKED_Z_M = -1e5

# A car's port is the vectors that pass to and from Bullet, in the world's frame. These are its
# rows; the last four names each begin a row per wheel.
AHEAD, LEFT, UP, POSITION, VELOCITY, SPIN, IMPULSE, TWIST, BARRIER, BARRIER_TURN = range(10)
RAY_FROM, RAY_TO, HIT, NORMAL, PORT_ROWS = range(10, 27, 4)
# The columns of a row of materials.
FRICTION, TREADED_FRICTION, ROLLING_FACTOR, DRAG, BUMP_M, BUMP_RAD_PER_M = range(6)
NO_HIT = -1

_AIR_KG_M3 = 1.2
_PASSES = 3
_RAY_ABOVE_M = 0.5  # Of the hub.
_UNSETTLED_M = 0.05  # Past its bump stop.
_TOO_FAST = 1000.0


@inline
def lay_barrier(
    car: ControlledCars, feet_m: Array, length_m: float, centre_m: Array, turn_deg: Array
) -> bool:
    """Set the slab's centre, and its heading, pitch and roll. Returns whether the car is near."""
    count, side = len(feet_m), 1 if car.offset_m[0] > 0.0 else 0
    centre_m[2] = _PARKED_Z_M
    if count == 0:
        return False
    place = car.station_m[0] / length_m * count
    row = min(max(int(place), 0), count - 1)
    here_m, next_m = feet_m[row, side], feet_m[(row + 1) % count, side]
    behind_m, ahead_m = feet_m[row - 1, side], feet_m[(row + 2) % count, side]
    east, north = ahead_m[0] - behind_m[0], ahead_m[1] - behind_m[1]
    size_m = math.sqrt(east * east + north * north)
    # Inside a hairpin the feet crowd together, and may even run backwards.
    track_cos = car.yaw_cos[0] * car.angle_cos[0] - car.yaw_sin[0] * car.angle_sin[0]
    track_sin = car.yaw_sin[0] * car.angle_cos[0] + car.yaw_cos[0] * car.angle_sin[0]
    if east * track_cos + north * track_sin <= 0.9 * size_m:
        east, north, size_m = track_cos, track_sin, 1.0
    out_x, out_y = (1 - 2 * side) * north / size_m, (2 * side - 1) * east / size_m
    x_m = here_m[0] + (place - row) * (next_m[0] - here_m[0])
    y_m = here_m[1] + (place - row) * (next_m[1] - here_m[1])
    if (x_m - car.x_m[0]) * out_x + (y_m - car.y_m[0]) * out_y > _NEAR_M:
        return False
    centre_m[0], centre_m[1] = x_m + out_x * HALF_SLAB_M[1], y_m + out_y * HALF_SLAB_M[1]
    centre_m[2], turn_deg[0] = here_m[2], math.degrees(math.atan2(north, east))
    return True


@inline
def _to_body(port: Array, vector: Triple | Array) -> Triple:
    return dot(port[AHEAD], vector), dot(port[LEFT], vector), dot(port[UP], vector)


@inline
def _to_world(port: Array, row: int, x: float, y: float, z: float, from_car: bool) -> None:
    for axis in range(3):
        origin_m = port[POSITION, axis] if from_car else 0.0
        port[row, axis] = (
            origin_m + x * port[AHEAD, axis] + y * port[LEFT, axis] + z * port[UP, axis]
        )


@inline
def _report(car: ControlledCars, machine: Machine, wheels: Array, port: Array) -> None:
    car.x_m[0], car.y_m[0] = port[POSITION, 0], port[POSITION, 1]
    car.yaw_rad[0] = math.atan2(port[AHEAD, 1], port[AHEAD, 0])
    car.roll_rad[0] = math.atan2(port[LEFT, 2], port[UP, 2])
    car.pitch_rad[0] = -math.asin(bounded(port[AHEAD, 2], 1.0))
    car.speed_x_m_s[0], car.speed_y_m_s[0], car.speed_z_m_s[0] = _to_body(port, port[VELOCITY])
    car.revs_rad_s[0], car.gear[0], car.height_m[0] = machine.revs_rad_s, machine.gear, 0.0
    for index, wheel in enumerate(wheels):
        car.spin_rad_s[index, 0] = wheel.spin_rad_s
        car.height_m[0] += (wheel.radius_m - wheel.hub_m[2] - wheel.compression_m) / 4


@kernel
def read_bodies(
    blocks: Array, machines: Array, wheels: Array, ports: Array, pieces: Array, feet_m: Array
) -> bool:
    """Report each car, and aim its wheels' rays. Returns whether any is near a barrier."""
    near, length_m = False, course_length_m(pieces)
    for index in range(len(blocks)):
        car, port = blocks[index], ports[index]
        if car.retired[0] == NOT_FINITE:
            continue
        _report(car, machines[index], wheels[index], port)
        locate(as_vectors(car), pieces)
        near |= lay_barrier(car, feet_m, length_m, port[BARRIER], port[BARRIER_TURN])
        for k, wheel in enumerate(wheels[index]):
            x_m, y_m, z_m = wheel.hub_m[0], wheel.hub_m[1], wheel.hub_m[2]
            _to_world(port, RAY_FROM + k, x_m, y_m, z_m + _RAY_ABOVE_M, True)
            _to_world(port, RAY_TO + k, x_m, y_m, z_m - wheel.radius_m - mechanics.DROOP_M, True)
    return near


@inline
def _meet_ground(
    machine: Machine, wheel: WheelState, port: Array, index: int, material: Array, steer: float
) -> None:
    hit_m, centre_m = port[HIT + index], port[POSITION]
    z_m = dot(port[UP], (hit_m[0] - centre_m[0], hit_m[1] - centre_m[1], hit_m[2] - centre_m[2]))
    if material[BUMP_M] > 0.0:
        waves = material[BUMP_RAD_PER_M]
        z_m += material[BUMP_M] / 4 * (math.sin(waves * hit_m[0]) + math.sin(waves * hit_m[1]))
    mechanics.touch_down(machine, wheel, z_m, _to_body(port, port[NORMAL + index]), steer)
    slick, treaded = material[FRICTION], material[TREADED_FRICTION]
    wheel.friction = (1 - wheel.tread) * slick + wheel.tread * treaded
    wheel.rolling_factor, wheel.drag_n_s_m = material[ROLLING_FACTOR], material[DRAG]


@inline
def _air_forces(machine: Machine) -> tuple[Triple, Triple]:
    """The force and the torque. Drag opposes the body's way; lift needs air from ahead."""
    x, y, z = machine.motion[0], machine.motion[1], machine.motion[2]
    against = -_AIR_KG_M3 / 2 * math.sqrt(x * x + y * y + z * z)
    drag_pa, lift_pa = (against * x, against * y, against * z), _AIR_KG_M3 / 2 * max(x, 0.0) ** 2
    area_m2, lift_n = machine.drag_area_m2, machine.lift_area_m2 * lift_pa
    roll, pitch, yaw = cross(machine.drag_moment_m3, drag_pa)
    lift_roll, lift_pitch, _ = cross(machine.lift_moment_m3, (0.0, 0.0, lift_pa))
    force_n = area_m2 * drag_pa[0], area_m2 * drag_pa[1], area_m2 * drag_pa[2] + lift_n
    return force_n, (roll + lift_roll, pitch + lift_pitch, yaw)


@inline
def _run_substeps(machine: Machine, wheels: Array, gravity_m_s2: Triple) -> None:
    force_n, torque_nm = _air_forces(machine)
    for _ in range(parts.SUBSTEPS):
        for axis in range(3):
            pull_m_s2 = gravity_m_s2[axis] + force_n[axis] * machine.per_kg[axis]
            machine.motion[axis] += pull_m_s2 * parts.SUBSTEP_S
            machine.motion[3 + axis] += torque_nm[axis] * machine.per_kg[3 + axis] * parts.SUBSTEP_S
        mechanics.carry_body(machine, wheels)
        for wheel in wheels:
            mechanics.prepare_tyre(machine, wheel)
        mechanics.turn_engine(machine)
        mechanics.lock_differentials(machine, wheels)
        for _ in range(_PASSES):
            mechanics.solve_clutch(machine, wheels)
            for wheel in wheels:
                mechanics.solve_wheel(machine, wheel)


@inline
def _control(value: float, least: float) -> float:
    """Clamp a control. Anything that is not a number counts as 0."""
    return min(max(value, least), 1.0) if value == value else 0.0


@inline
def _take_controls(car: ControlledCars, machine: Machine, wheels: Array) -> float:
    """Apply the pedals and the gear, and return the steering."""
    running = car.retired[0] == 0
    pedal = _control(car.throttle[0], 0.0) * running
    for wheel in wheels:
        mechanics.find_peaks(wheel)
    machine.throttle = mechanics.controlled_throttle(machine, wheels, pedal)
    mechanics.work_gearbox(machine, wheels, car.wanted_gear[0], _control(car.clutch[0], 0.0))
    for wheel in wheels:
        brake = _control(car.brake[0], 0.0) if running else 1.0
        mechanics.brake_wheel(wheel, brake, machine.motion[0])
    front = wheels[1] if wheels[1].lock_rad > 0.0 else wheels[0]
    return mechanics.assisted_steer(machine, front, _control(car.steer[0], -1.0))


@inline
def _hand_over(machine: Machine, port: Array, speeds: Triple, spins: Triple) -> bool:
    """Write the impulses that take the body from these to its new motion, if that is sane."""
    motion, per_kg, sane = machine.motion, machine.per_kg, True
    for axis in range(6):
        sane &= abs(motion[axis]) < _TOO_FAST
    x, y, z = motion[0] - speeds[0], motion[1] - speeds[1], motion[2] - speeds[2]
    _to_world(port, IMPULSE, x / per_kg[0], y / per_kg[1], z / per_kg[2], False)
    x, y, z = motion[3] - spins[0], motion[4] - spins[1], motion[5] - spins[2]
    _to_world(port, TWIST, x / per_kg[3], y / per_kg[4], z / per_kg[5], False)
    # The tyres had to feel gravity, but Bullet adds it too.
    port[IMPULSE, 2] += parts.GRAVITY_M_S2 * parts.TICK_S / per_kg[0]
    for axis in range(0 if sane else 3):
        port[IMPULSE, axis] = port[TWIST, axis] = 0.0
    return sane


@inline
def _is_unsettled(machine: Machine, wheels: Array) -> bool:
    """Whether its body might meet the ground."""
    touching, unsettled = 0, False
    for wheel in wheels:
        touching += wheel.touches
        unsettled |= not wheel.touches or wheel.compression_m > wheel.travel_m + _UNSETTLED_M
    machine.airborne_ticks = 0 if touching > 2 else machine.airborne_ticks + 1
    return unsettled


@kernel
def push_bodies(
    blocks: Array, machines: Array, wheels: Array, ports: Array, hits: Array, materials: Array
) -> bool:
    """One tick of every car's own physics. Returns whether any car is unsettled."""
    unsettled = False
    for index in range(len(blocks)):
        car, machine, own, port = blocks[index], machines[index], wheels[index], ports[index]
        speeds, spins = _to_body(port, port[VELOCITY]), _to_body(port, port[SPIN])
        for axis in range(3):
            machine.motion[axis], machine.motion[3 + axis] = speeds[axis], spins[axis]
        steer = _take_controls(car, machine, own)
        for k, wheel in enumerate(own):
            if hits[4 * index + k] == NO_HIT:
                mechanics.lift_off(wheel)
            else:
                _meet_ground(machine, wheel, port, k, materials[hits[4 * index + k]], steer)
        _run_substeps(machine, own, _to_body(port, (0.0, 0.0, -parts.GRAVITY_M_S2)))
        if not _hand_over(machine, port, speeds, spins):
            car.retired[0] = NOT_FINITE
        unsettled |= _is_unsettled(machine, own)
        car.time_ms[0] += parts.TICK_MS
    return unsettled
