"""What a learning car is paid for each decision, and what PPO is told of it.

Rewards are reckoned in metres of progress. They and the critic may read the cars' true places,
which the driver never does.
"""

from typing import Any, NamedTuple

from hotlap.compiled.kernel import inline, kernel
from hotlap.compiled.records import Array, Flag, Float32, Float64, Record
from hotlap.optimise.gradients import ppo
from hotlap.policies.aids import IDLE
from hotlap.policies.dense.control import PEDAL_OUTPUT, STEERING_OUTPUT
from hotlap.policies.dense.inputs import GRIP_INPUT, INPUTS
from hotlap.training.general.circuits import CELL_M, FRICTION, ROAD_COLUMNS, USUAL_FRICTION

# The critic's inputs follow the driver's: the road, the nearest cars ahead and behind, and more.
_RIVALS = INPUTS + ROAD_COLUMNS
_OWN = _RIVALS + 6
CRITIC_INPUTS = _OWN + 2

_PER_M = 0.01
_MOST_PROGRESS_M, _MOST_DAMAGE = 20.0, 2000.0
_TOUCHING_M, _PASSING_M, _RACING_M = 7.0, 12.0, 120.0


class Prices(NamedTuple):
    """In metres, unless they say otherwise."""

    margin_m: float = 0.4  # From the car's outermost corner to the road's edge.
    edge_per_m2: float = 2.0  # A share of the progress, for the square of how far it is in that.
    fault: float = 500.0  # Leaving the road, or touching a wall.
    bump: float = 120.0  # Hitting the ground, which a driver can seldom foresee.
    # So on a hilly track it keeps a share of each spring's travel in hand for the next dip.
    spare_travel: float = 0.45
    travel: float = 400.0  # For the square of how much less it has.
    recovery: float = 600.0  # The run ends there too, with all that it would have earned.
    contact: float = 30.0
    contact_damage: float = 0.35
    crowding: float = 1.5
    overtake: float = 50.0  # For drawing level, and as much again for pulling clear.
    jerk: float = 2.0  # For the square of a change in steering.
    free_slide_rad: float = 0.15
    slide: float = 10.0  # For the square of the rest.


class Account(Record):
    """One car's standing after its last decision, and its sums since they were last cleared."""

    is_learner: Flag
    is_driving: Flag
    is_off_track: Flag
    distance_m: Float64
    damage: Float32
    lead: Float32
    steering: Float32
    friction: Float32
    driven_m: Float32
    decisions: Float32
    faults: Float32
    contact_damage: Float32


class Traffic(NamedTuple):
    lead: float  # Over all the other cars, from -1 to 1 for each.
    crowding: float  # 1 for each car that it overlaps, and less for one that it nearly does.
    may_touch: bool


@inline
def _survey_rivals(race: Array, own: int, lane: int, lap_m: float, told: Array) -> Traffic:
    """This also tells the critic of the nearest cars ahead and behind."""
    car, lead, crowding, may_touch = race[own], 0.0, 0.0, False
    nearest_ahead_m = nearest_behind_m = _RACING_M
    for index in range(_RIVALS, _OWN):
        told[0, index] = told[1, index] = 0.0
    for index in range(len(race)):
        other = race[index]
        ahead_m = other.station_m[lane] - car.station_m[lane]
        ahead_m = min(max(ahead_m - lap_m * round(ahead_m / lap_m), -_RACING_M), _RACING_M)
        aside_m, gap_m = other.offset_m[lane] - car.offset_m[lane], abs(ahead_m)
        lead -= ahead_m / (gap_m + _PASSING_M)
        if index == own:
            continue
        lengthwise = 1.0 - (gap_m - 2 * car.spec.half_length_m[lane]) / 2.0
        sideways = 1.0 - (abs(aside_m) - 2 * car.spec.half_width_m[lane]) / 0.8
        crowding += min(max(lengthwise, 0.0), 1.0) * min(max(sideways, 0.0), 1.0)
        may_touch |= gap_m < _TOUCHING_M
        if gap_m < (nearest_ahead_m if ahead_m > 0 else nearest_behind_m):
            at, nearness = _RIVALS + 3 * (ahead_m <= 0), 10.0 / (gap_m + 10.0)
            closing_m_s = car.speed_x_m_s[lane] - other.speed_x_m_s[lane]
            told[0, at], told[0, at + 1] = 3.0 * nearness, 0.3 * closing_m_s * nearness
            told[0, at + 2] = min(0.05 * closing_m_s, 3.0)
            told[1, at], told[1, at + 1] = 0.5 * aside_m * nearness, 0.2 * aside_m
            told[1, at + 2] = -10.0 * other.angle_sin[lane] * nearness
            nearest_ahead_m = gap_m if ahead_m > 0 else nearest_ahead_m
            nearest_behind_m = nearest_behind_m if ahead_m > 0 else gap_m
    return Traffic(lead, crowding, may_touch)


@inline
def _travel_left(car: Any, lane: int) -> float:
    """The share of its travel at rest that the most compressed spring still has."""
    least = 1.0
    for wheel in range(4):
        stop_m = car.spec.packers_m[wheel, lane]
        usual_m = max(car.spec.ride_height_m[wheel, lane] - stop_m, 1e-3)
        least = min(least, max(car.spring_m[wheel, lane] - stop_m, 0.0) / usual_m)
    return least


@inline
def _pay(
    account: Account, car: Any, seen: Any, lane: int, traffic: Traffic, prices: Prices
) -> float:
    """What the last decision earned, but for its steering and any need of recovery."""
    progress_m = min(seen.distance_m[lane] - account.distance_m, _MOST_PROGRESS_M)
    reach_m = abs(car.angle_sin[lane]) * car.spec.half_length_m[lane] + abs(car.offset_m[lane])
    beyond_m = reach_m + car.spec.half_width_m[lane] - car.half_width_m[lane]
    over_m = min(max(beyond_m + prices.margin_m, 0.0), 2.0)
    cost_m = prices.edge_per_m2 * over_m * over_m * abs(progress_m)
    slide_rad = abs(car.speed_y_m_s[lane]) / (abs(car.speed_x_m_s[lane]) + 5.0)
    cost_m += prices.slide * min(max(slide_rad - prices.free_slide_rad, 0.0), 0.5) ** 2
    cost_m += prices.crowding * traffic.crowding
    cost_m += prices.travel * max(prices.spare_travel - _travel_left(car, lane), 0.0) ** 2

    damage = min(seen.damage[lane] - account.damage, _MOST_DAMAGE)
    is_off_track, is_hurt = (
        abs(seen.track_position[lane]) > 1.0,
        damage > 0 and not traffic.may_touch,
    )
    is_fault = (is_off_track and not account.is_off_track) or (is_hurt and beyond_m > -0.2)
    cost_m += prices.fault if is_fault else prices.bump * is_hurt
    if damage > 0 and traffic.may_touch:
        cost_m += prices.contact + prices.contact_damage * damage
    if account.is_learner and account.is_driving:
        account.driven_m += progress_m
        account.decisions += 1
        account.faults += is_fault
        account.contact_damage += damage * traffic.may_touch
    # A car half a lap away goes from ahead to behind in one step.
    gain = traffic.lead - account.lead if abs(traffic.lead - account.lead) < 1.0 else 0.0
    return progress_m + prices.overtake * gain - cost_m


@inline
def _tell_critic(
    told: Array, road: Array, car: Any, lane: int, throttle: float, lead: float
) -> None:
    ahead = road[min(max(int(car.station_m[lane] / CELL_M), 0), len(road) - 1)]
    for index in range(ROAD_COLUMNS):
        told[0, INPUTS + index], told[1, INPUTS + index] = ahead[0, index], ahead[1, index]
    friction = (0.1 * ahead[0, FRICTION] + USUAL_FRICTION) * car.grip[lane]
    told[0, INPUTS + FRICTION] = 10.0 * (friction - USUAL_FRICTION)
    told[0, _OWN], told[0, _OWN + 1] = 4.0 * (1.0 - throttle), 0.5 * lead
    told[1, _OWN], told[1, _OWN + 1] = 2.0 * car.yaw_rate_rad_s[lane], 0.0


class HeatArrays(NamedTuple):
    """A heat's cars, block by block, and their accounts."""

    blocks: Array
    observations: Array
    aids: Array
    params: Array
    states: Array
    accounts: Array


@kernel
def take_notes(
    cars: HeatArrays,
    road: Array,
    prices: Prices,
    lap_m: float,
    size: int,
    inputs: Array,
    notes: Array,
    step: int,
) -> None:
    """Note the decision of this `step`, which has just been driven, and prepare the next one.
    Step -1 only prepares. Races have `size` cars."""
    lanes = len(cars.blocks[0].gear)
    for agent in range(len(cars.accounts)):
        block, lane = agent // lanes, agent % lanes
        car, seen, state = cars.blocks[block], cars.observations[block], cars.states[block]
        account, steering = cars.accounts[agent], state.values[STEERING_OUTPUT, lane]
        first, told = block - block % size, inputs[min(step + 1, len(inputs) - 1), agent]
        is_running = not car.retired[lane]
        is_driving = is_running and cars.aids[block].recovery.mode[lane] == IDLE
        traffic = _survey_rivals(
            cars.blocks[first : first + size], block - first, lane, lap_m, told
        )
        if step >= 0:
            sensed, note = inputs[step, agent], notes[step, agent]
            for index in range(INPUTS):
                sensed[0, index] = state.values[index, lane]
                sensed[1, index] = state.values[INPUTS + index, lane]
            note[ppo.MEAN], note[ppo.ODD_MEAN] = state.values[PEDAL_OUTPUT, lane], steering
            note[ppo.ESTIMATE] = account.friction - sensed[0, GRIP_INPUT]
            note[ppo.IS_LESSON] = account.is_learner and account.is_driving and is_running
            note[ppo.IS_END] = not is_driving
            cost_m = prices.jerk * min((steering - account.steering) ** 2, 4.0)
            cost_m += prices.recovery * (not is_driving)
            earned_m = _pay(account, car, seen, lane, traffic, prices) if is_running else 0.0
            note[ppo.REWARD] = _PER_M * (earned_m - cost_m)
        _tell_critic(told, road, car, lane, cars.params[block].most_throttle[lane], traffic.lead)
        account.is_driving, account.is_off_track = is_driving, abs(seen.track_position[lane]) > 1.0
        account.distance_m, account.damage = seen.distance_m[lane], seen.damage[lane]
        account.lead, account.steering = traffic.lead, steering
        account.friction = told[0, INPUTS + FRICTION]
        following = notes[min(step + 1, len(notes) - 1), agent]
        state.pedal_nudge[lane] = following[ppo.NUDGE]
        state.steering_nudge[lane] = following[ppo.ODD_NUDGE]
