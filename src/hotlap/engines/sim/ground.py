"""The ground under each wheel: looked up once a tick, and traced through each of its steps."""

from numba.cpython.unsafe.numbers import trailing_zeros

from hotlap.compiled.hints import plain_index, unknown
from hotlap.compiled.kernel import inline
from hotlap.compiled.maths import clamp, wave
from hotlap.compiled.memory import (
    group_lanes,
    hold_row,
    lane_bits,
    rows,
    spilled,
    store,
    store_rows,
)
from hotlap.compiled.records import Array
from hotlap.compiled.vectors import Mask, Vector, any_lane, floor, maximum, minimum, quarters, where
from hotlap.engines.sensors.course import course_length_m
from hotlap.engines.sim.block import STEPS, TICK_S, Block, Trace
from hotlap.engines.sim.terrain import Span, Strip, Terrain


@inline
def to_track(car: Block, forward_m: Vector, left_m: Vector, lap_m: float) -> tuple[Vector, Vector]:
    """The station and offset of points near a car, given in the car's frame."""
    ahead_m = forward_m * car.angle_cos + left_m * car.angle_sin
    offset_m = car.offset_m + left_m * car.angle_cos - forward_m * car.angle_sin
    along_m = ahead_m / maximum(1.0 - car.curvature_per_m * offset_m, 0.25)
    station_m = car.station_m + along_m
    return (
        clamp(station_m - lap_m * floor(station_m * (1 / lap_m)), 0.0, lap_m),
        offset_m - (0.5 * car.curvature_per_m) * ahead_m * along_m,
    )


@inline
def shortest_m(gap_m: Vector, lap_m: float) -> Vector:
    """A difference of stations, the short way round the lap."""
    return gap_m - lap_m * floor(gap_m * (1 / lap_m) + 0.5)


@inline
def _segment_at(table: Array, station_m: float) -> int:
    low, high = 0, len(table) // 2
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if table[2 * middle, 0] <= station_m else (low, middle)
    return low


@inline
def hold_rows(held: Array, table: Array, place: tuple[Vector, Vector], wanted: Mask) -> None:
    """Bring the rows that are held for each car's four places up to date, where `wanted`.

    Few places leave their segment in one tick, so those go one by one.
    """
    (station_m, offset_m), (from_m, to_m, side, segment) = place, rows(held)[:4]
    past, short, left = station_m >= to_m, station_m < from_m, offset_m > 0.0
    lanes = lane_bits((past | short | (where(left, 1.0, -1.0) != side)) & wanted)
    if not lanes:
        return
    segment = clamp(segment + where(past, 1.0, where(short, -1.0, 0.0)), 0.0, len(table) // 2 - 1)
    guesses, stations_m = spilled(segment * 2.0 + where(left, 1.0, 0.0)), spilled(station_m)
    while lanes:
        lane = trailing_zeros(lanes)
        lanes &= lanes - 1
        index, at_m = int(guesses[lane]), stations_m[lane]
        if not table[plain_index(index), 0] <= at_m < table[plain_index(index), 1]:
            index = 2 * _segment_at(table, at_m) + (index & 1)
        hold_row(held, lane, table, index)


@inline
def downhill(car: Block, ground_m: Vector) -> tuple[Vector, Vector]:
    """How the ground under the four wheels falls away forwards and to the left."""
    front_right, front_left, rear_right, rear_left = quarters(ground_m)
    nose_down_m = (rear_right - front_right) + (rear_left - front_left)
    left_down_m = (front_right - front_left) + (rear_right - rear_left)
    return (
        nose_down_m * (0.5 * car.spec.per_wheelbase),
        left_down_m * (0.5 * car.spec.per_track_width),
    )


@inline
def _enter_strips(car: Block, terrain: Terrain, index: Vector) -> None:
    index = clamp(index, 0.0, len(terrain.strips) - 1)
    lanes, car.strip_index = lane_bits(index != car.strip_index), index
    indices = spilled(index)
    while lanes:
        lane = trailing_zeros(lanes)
        lanes &= lanes - 1
        hold_row(car.strip, lane, terrain.strips, int(indices[lane]))


@inline
def surface(car: Block) -> Strip:
    """What each wheel is on."""
    return Strip(*rows(car.strip))


@inline
def _ripples(car: Block, along_m: Vector, moved_m: Vector) -> tuple[Vector, Vector, Vector]:
    """The ripple at the tick's start and a step before, and its `turn`.

    A surface's ripples are a sine along the segment times one across it. A kerb's grow outwards.
    """
    strip = surface(car)
    if not any_lane(strip.ripple_m != 0.0):
        car.ripple_height_m = strip.ripple_m
        return strip.ripple_m, strip.ripple_m, strip.ripple_m
    offset_m = car.wheel_offset_m
    across = wave(strip.ripples_per_m * (offset_m + car.half_width_m))
    car.ripple_height_m = height_m = strip.ripple_m * where(
        strip.ripple_m < 0.0, car.half_width_m - abs(offset_m), across
    )
    # The road counts its waves along the centre line, and a strip beside it along itself.
    per_m = strip.ripples_per_m * where(car.zone > 0.0, 1.0 - car.curvature_per_m * offset_m, 1.0)
    start, each = (along_m - moved_m) * per_m, moved_m * per_m * (1 / STEPS)
    half = wave(0.5 * each)
    turn = where(strip.ripple_m != 0.0, 2.0 - 4.0 * half * half, 0.0)
    return height_m * wave(start), height_m * wave(start - each), turn


@inline
def ripple_heights_m(car: Block) -> Vector:
    """What ripples add to `ground_m` between two ticks."""
    return Trace(*rows(car.left_trace)).ripple_m


@inline
def _advanced(trace: Trace) -> Trace:
    line_m, rise_m, ripple_m, before_m, turn, first_step = trace
    return Trace(line_m + rise_m, rise_m, turn * ripple_m - before_m, ripple_m, turn, first_step)


@inline
def _lay_path(car: Block) -> None:
    """Kinks and ledges stay as sharp as in TORCS, where they bottom springs and lift wheels."""
    size = car.path_m.size // STEPS
    for start in range(0, unknown(size), group_lanes(car.trace)):
        old, new = Trace(*rows(car.left_trace, start)), Trace(*rows(car.trace, start))
        for step in range(STEPS):
            left_m, entered_m = old.line_m + old.ripple_m, new.line_m + new.ripple_m
            store(car.path_m, step * size + start, where(new.first_step > step, left_m, entered_m))
            old, new = _advanced(old), _advanced(new)
        store_rows(car.left_trace, start, Trace(0.0 * new.turn, *new[1:]))


@inline
def follow_ground(car: Block, terrain: Terrain, ahead_s: float = TICK_S) -> None:
    """Find the ground where the wheels will be, and lay `path_m` to it from the last `ground_m`."""
    spec, lap_m = car.spec, course_length_m(terrain.pieces)
    turn_rad = car.yaw_rate_rad_s * ahead_s
    forward_m = spec.wheel_x_m + car.speed_x_m_s * ahead_s - turn_rad * spec.wheel_y_m
    left_m = spec.wheel_y_m + car.speed_y_m_s * ahead_s + turn_rad * spec.wheel_x_m
    station_m, offset_m = to_track(car, forward_m, left_m, lap_m)
    left_segment = Span(*rows(car.span)).segment
    hold_rows(car.span, terrain.spans, (station_m, offset_m), station_m == station_m)
    span = Span(*rows(car.span))
    beyond_m = abs(offset_m) - car.half_width_m
    zone = where(beyond_m > span.border_m, 2.0, where(beyond_m > 0.0, 1.0, 0.0))
    _enter_strips(car, terrain, span.strip + zone)
    strip = surface(car)

    along_m, banked_m = station_m - span.from_m, car.half_width_m + beyond_m * strip.follows_banking
    car.climb = span.climb + span.bank_per_m * banked_m
    outwards = (span.bank + span.bank_per_m * along_m) * strip.follows_banking + strip.kerb_slope
    car.lean = outwards * span.side
    ground_m = span.height_m + span.bank * banked_m + car.climb * along_m
    ground_m += strip.kerb_slope * beyond_m

    moved_m = shortest_m(station_m - car.wheel_station_m, lap_m)
    drifted_m = offset_m - car.wheel_offset_m
    onwards, sideways = span.segment != left_segment, zone != car.zone
    past_m = where(
        onwards,
        where(moved_m > 0.0, along_m, station_m - span.to_m),
        minimum(abs(beyond_m), abs(beyond_m - span.border_m)),
    )
    since = minimum(abs(past_m / where(onwards, moved_m, drifted_m)), 1.0)
    crossing_step = where(onwards | sideways, STEPS - STEPS * since, 0.0)
    car.zone, car.wheel_station_m, car.wheel_offset_m = zone, station_m, offset_m

    ripple_m, before_m, turn = _ripples(car, along_m, moved_m)
    end_m, car.ground_m = ground_m - car.ground_m, ground_m
    start_m = where(
        onwards | sideways,
        end_m - car.climb * moved_m - car.lean * drifted_m,
        ripple_heights_m(car) - ripple_m,
    )
    rise_m = (end_m - start_m) * (1 / STEPS)
    store_rows(car.trace, 0, Trace(start_m, rise_m, ripple_m, before_m, turn, crossing_step))
    _lay_path(car)


@inline
def slopes(car: Block) -> tuple[Vector, Vector]:
    """How the ground under each wheel rises forwards and to the left, along its segment's chord."""
    span, strip = Span(*rows(car.span)), surface(car)
    length_m = span.to_m - span.from_m
    climb = car.climb + car.ripple_height_m * wave(strip.ripples_per_m * length_m) / length_m
    climb /= maximum(1.0 - car.curvature_per_m * car.wheel_offset_m, 0.25)
    return (
        climb * car.angle_cos - car.lean * car.angle_sin,
        climb * car.angle_sin + car.lean * car.angle_cos,
    )
