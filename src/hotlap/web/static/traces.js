// Reading a replay: where a car is at a time, and its laps.

import { turnBetween } from "./road.js";

const SERIES = ["x_m", "y_m", "yaw_rad", "throttle", "brake", "steer", "speed_x_m_s", "distance_m"];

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
  constructor(race, car, number, start_s, time_s) {
    const end_s = time_s ? start_s + time_s : race.time_s.at(-1);
    Object.assign(this, { race, car, number, start_s, time_s, end_s });
    [this.first, this.last] = [Math.floor(indexOf(race.time_s, start_s)), Math.ceil(indexOf(race.time_s, end_s))];
    // A first lap includes the run from the grid, so laps are lined up by their ends.
    const endOfFirst_m = car.lap_times_s.length && carAt(race, car, time_s ? end_s : start_s).distance_m;
    this.line_m = time_s ? endOfFirst_m - race.length_m : endOfFirst_m;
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

// Its whole laps, and what it drove after them.
export function lapsOf(race, car) {
  let start_s = 0;
  const laps = car.lap_times_s.map((time_s, k) => new Lap(race, car, k + 1, (start_s += time_s) - time_s, time_s));
  if (!laps.length || race.time_s.at(-1) - start_s > 1) laps.push(new Lap(race, car, laps.length + 1, start_s, null));
  return laps;
}

export function roadLength({ left_m, right_m }) {
  const middle = left_m.map(([x, y], k) => [(x + right_m[k][0]) / 2, (y + right_m[k][1]) / 2]);
  return middle.reduce((sum, [x, y], k) => sum + Math.hypot(x - middle.at(k - 1)[0], y - middle.at(k - 1)[1]), 0);
}
