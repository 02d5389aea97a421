// Reading a replay: where a car is at a time, and its laps.

import { turnBetween } from "./road.js";

const SERIES = ["x_m", "y_m", "yaw_rad", "throttle", "brake", "steer", "speed_x_m_s", "distance_m"];
const [STANDING_M_S, STOPPED_M_S, AT_THE_END_S] = [1, 5, 1];
const [NEAR_M, ASTRAY_M, PAST_THE_LINE_M] = [0.5, 20, 50];

// Throws an error whose message is a sentence for the visitor.
export function parseReplay(text, name) {
  try {
    const replay = JSON.parse(text);
    const numbers = (values, count) => values.length >= count && values.every(Number.isFinite);
    const isWhole = ({ track, time_s, cars }) =>
      ["left_m", "right_m"].every((side) => replay.roads[track][side].every((point) => numbers(point, 2))) &&
      replay.roads[track].left_m.length === replay.roads[track].right_m.length && replay.roads[track].left_m.length &&
      numbers(time_s, 1) && cars.length &&
      cars.every((car) => numbers(car.lap_times_s, 0) && SERIES.every((key) => numbers(car[key], time_s.length)));
    if (replay.format === 1 && replay.races.length && replay.races.every(isWhole)) return replay;
  } catch {
    // Whatever is missing, the answer is the same.
  }
  throw new Error(`${name} is not a whole replay that this Hotlap can read.`);
}

// The fractional index at which rising values reach `wanted`, between two indices.
function indexOf(values, wanted, low = 0, high = values.length - 1) {
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (values[middle] <= wanted) low = middle;
    else high = middle;
  }
  return low + Math.min(Math.max((wanted - values[low]) / (values[high] - values[low]) || 0, 0), high - low);
}

function valueAt(values, index, between = (from, to) => to - from) {
  const from = values[Math.floor(index)];
  return from + (index % 1) * between(from, values[Math.ceil(index)]);
}

export function carAt(race, car, time_s) {
  const index = indexOf(race.time_s, time_s);
  return Object.fromEntries(SERIES.map((key) => [key, valueAt(car[key], index, key === "yaw_rad" ? turnBetween : undefined)]));
}

export class Lap {
  // `line_m` is the distance that the car had driven at this lap's start line.
  constructor(race, car, number, start_s, time_s, line_m) {
    const end_s = time_s ? start_s + time_s : race.time_s.at(-1);
    Object.assign(this, { race, car, number, start_s, time_s, end_s, line_m });
    [this.first, this.last] = [Math.floor(indexOf(race.time_s, start_s)), Math.ceil(indexOf(race.time_s, end_s))];
    this.isStanding = number === 1 && Math.abs(car.speed_x_m_s[0]) < STANDING_M_S;
    const stations_m = car.distance_m.slice(this.first, this.last + 1).map((each_m) => each_m - line_m);
    this.reach_m = [Math.min, Math.max].map((pick) => stations_m.reduce((most, each) => pick(most, each)));
  }

  // How far this lap is behind the other, at a place that it reaches `lap_s` into it.
  // Null where the other never was.
  gapTo(other, station_m, lap_s) {
    if (this.time_s && other.time_s && lap_s >= this.time_s) return this.time_s - other.time_s;
    const [from_m, to_m] = other.reach_m;
    const isCovered = station_m >= from_m - NEAR_M && (other.time_s || station_m <= to_m + NEAR_M);
    return isCovered ? lap_s - other.timeAt(station_m, lap_s) : null;
  }

  // The time into this lap at which the car was this far past the line.
  // A car that backs up passes a place again, and then the pass nearest to `near_s` counts.
  timeAt(station_m, near_s) {
    const [distances_m, place_m] = [this.car.distance_m, this.line_m + station_m];
    const timeOf = (index) => valueAt(this.race.time_s, index) - this.start_s;
    let best_s = timeOf(indexOf(distances_m, place_m, this.first, this.last));
    for (let k = this.first; k < this.last; k++) {
      const [before_m, after_m] = [distances_m[k] - place_m, distances_m[k + 1] - place_m];
      if (before_m * after_m > 1e-12) continue;
      const isStanding = before_m === after_m;
      const pass_s = isStanding ? Math.min(Math.max(near_s, timeOf(k)), timeOf(k + 1)) : timeOf(k + before_m / (before_m - after_m));
      if (Math.abs(pass_s - near_s) < Math.abs(best_s - near_s)) best_s = pass_s;
    }
    return best_s;
  }

  points(valueOf) {
    const indices = Array.from({ length: this.last - this.first + 1 }, (_, k) => this.first + k);
    return indices.map((k) => [this.car.distance_m[k] - this.line_m, valueOf(this.car, k)]);
  }
}

// The points of a road's middle, each with its distance from the start line. The first comes again at the end.
export function centreLine({ left_m, right_m }) {
  const middle = left_m.map(([x, y], k) => [(x + right_m[k][0]) / 2, (y + right_m[k][1]) / 2]);
  let station_m = 0;
  return [...middle, middle[0]].map(([x, y], k) => [x, y, (station_m += k && Math.hypot(x - middle[k - 1][0], y - middle[k - 1][1]))]);
}

// How far a car starts behind the line. On a road that crosses itself, its heading tells the level.
function runUp(race, car) {
  const [x, y, yaw_rad] = [car.x_m[0], car.y_m[0], car.yaw_rad[0]];
  let [least_m, found_m] = [Infinity, 0];
  race.centre.slice(1).forEach(([toX, toY, to_m], k) => {
    const [fromX, fromY, from_m] = race.centre[k];
    const [east, north] = [(toX - fromX) / (to_m - from_m), (toY - fromY) / (to_m - from_m)];
    const along_m = Math.min(Math.max((x - fromX) * east + (y - fromY) * north, 0), to_m - from_m);
    const astray_m = ASTRAY_M * Math.abs(turnBetween(yaw_rad, Math.atan2(north, east)));
    const apart_m = Math.hypot(fromX + along_m * east - x, fromY + along_m * north - y) + astray_m;
    if (apart_m < least_m) [least_m, found_m] = [apart_m, from_m + along_m];
  });
  return found_m < Math.min(PAST_THE_LINE_M, race.length_m / 4) ? -found_m : race.length_m - found_m;
}

// The laps after which cars took the flag. A replay does not say, but a race ends only as its last
// car finishes or comes to grief. Any other was cut short, and has no flag.
function raceLaps(race) {
  const most = Math.max(...race.cars.map((car) => car.lap_times_s.length));
  const endsIt = ({ lap_times_s, speed_x_m_s }) => lap_times_s.length === most
    ? race.time_s.at(-1) - lap_times_s.reduce((sum, each) => sum + each, 0) < AT_THE_END_S
    : Math.abs(speed_x_m_s.at(-1)) < STOPPED_M_S;
  return most && race.cars.some(endsIt) ? most : Infinity;
}

// Its whole laps, and what it drove after them unless it had taken the flag.
export function lapsOf(race, car) {
  let [start_s, line_m] = [0, runUp(race, car)];
  const laps = car.lap_times_s.map((time_s, k) => {
    const lap = new Lap(race, car, k + 1, start_s, time_s, line_m);
    start_s += time_s;
    line_m = carAt(race, car, start_s).distance_m;
    return lap;
  });
  const goesOn = laps.length < raceLaps(race) && race.time_s.at(-1) - start_s > AT_THE_END_S;
  if (!laps.length || goesOn) laps.push(new Lap(race, car, laps.length + 1, start_s, null, line_m));
  return laps;
}

// The lap among `laps` to set against `own`: the same one, or else the best that began as it did.
export function likeLap(laps, own) {
  const alike = laps.filter((lap) => lap.isStanding === own.isStanding);
  const best = (some) => some.filter((lap) => lap.time_s).sort((a, b) => a.time_s - b.time_s)[0];
  const same = alike.find((lap) => lap.number === own.number);
  return (same?.time_s || !own.time_s ? same : null) ?? best(alike) ?? same ?? best(laps) ?? laps[0];
}
