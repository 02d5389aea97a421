// A track from above, with cars on it. The world is in metres, with y upwards.

import { ACCENT, blank, disc, INK, stroke } from "./canvas.js";

export const CAR_COLOURS = ["#6cb6ff", "#3ddc97", "#d98bff", "#fdd53f", "#ff6b9d", "#5ee7e7", "#c5ced9"];
const [GRASS_MARK, TARMAC, KERB] = ["#1b2d25", "#2f3642", "#d5dbe5"];
const [CAR_LENGTH_M, CAR_WIDTH_M, MARKS_M] = [4.6, 2, 20];

export const turnBetween = (from, to) => Math.atan2(Math.sin(to - from), Math.cos(to - from));

// Views come 50 times a second, out of step with the display. This glides after them.
export function glide(shown, car, time_s) {
  if (!shown || Math.hypot(car.x_m - shown.x_m, car.y_m - shown.y_m) > 30) return car;
  const share = 1 - Math.exp(-time_s / 0.03);
  return {
    ...car,
    x_m: shown.x_m + share * (car.x_m - shown.x_m),
    y_m: shown.y_m + share * (car.y_m - shown.y_m),
    yaw_rad: shown.yaw_rad + share * turnBetween(shown.yaw_rad, car.yaw_rad),
  };
}

function loop(path, points) {
  path.moveTo(...points[0]);
  for (const point of points) path.lineTo(...point);
  path.closePath();
}

function drawCar(pen, car, scale) {
  const size = Math.max(1, 14 / (CAR_LENGTH_M * scale));
  pen.save();
  pen.translate(car.x_m, car.y_m);
  pen.rotate(car.yaw_rad);
  pen.scale(size, size);
  pen.globalAlpha = car.isGhost ? 0.45 : 1;
  const part = (colour, x, length, width) => {
    pen.beginPath();
    pen.roundRect(x - length / 2, -width / 2, length, width, Math.min(length, width) / 3);
    pen.fillStyle = colour;
    pen.fill();
  };
  part(car.colour ?? ACCENT, 0, CAR_LENGTH_M, CAR_WIDTH_M);
  part("#0c0f14c0", 0.45, 0.9, 1.55);
  part(car.brake > 0.05 ? "#ff2a3c" : "#0c0f1490", -2.05, 0.5, 2.1);
  pen.restore();
}

export class RoadView {
  #heading_rad = null;

  constructor(canvas, { left_m, right_m }) {
    Object.assign(this, { canvas, line: [left_m[0], right_m[0]], edges: new Path2D(), middle: new Path2D() });
    // Opposite ways round, so that only the road is filled, even where it crosses itself.
    loop(this.edges, left_m);
    loop(this.edges, right_m.toReversed());
    loop(this.middle, left_m.map((point, k) => point.map((value, axis) => (value + right_m[k][axis]) / 2)));
    const ends = (axis, pick) => left_m.reduce((end, point) => pick(end, point[axis]), left_m[0][axis]);
    this.centre = [0, 1].map((axis) => (ends(axis, Math.max) + ends(axis, Math.min)) / 2);
    this.size_m = [0, 1].map((axis) => ends(axis, Math.max) - ends(axis, Math.min) + 40);
  }

  #fit(pen, x, y, width, height) {
    const scale = Math.min(width / this.size_m[0], height / this.size_m[1]);
    pen.translate(x + width / 2, y + height / 2);
    pen.scale(scale, -scale);
    pen.translate(-this.centre[0], -this.centre[1]);
    return scale;
  }

  #chase(pen, width, height, car, time_s) {
    this.#heading_rad ??= car.yaw_rad;
    this.#heading_rad += (1 - Math.exp(-time_s / 0.35)) * turnBetween(this.#heading_rad, car.yaw_rad);
    const scale = height / 135;
    pen.translate(width / 2, 0.76 * height);
    pen.scale(scale, -scale);
    pen.rotate(Math.PI / 2 - this.#heading_rad);
    pen.translate(-car.x_m, -car.y_m);
    // Marks on the grass show speed where the road is straight.
    const reach = Math.ceil(Math.hypot(width / 2, height) / scale / MARKS_M);
    const [column, row] = [car.x_m, car.y_m].map((at_m) => Math.round(at_m / MARKS_M));
    pen.fillStyle = GRASS_MARK;
    for (let x = column - reach; x <= column + reach; x++) {
      for (let y = row - reach; y <= row + reach; y++) pen.fillRect(x * MARKS_M, y * MARKS_M, 1.2, 1.2);
    }
    return scale;
  }

  #drawMap(pen, width, cars) {
    const size = Math.min(170, width / 4.2);
    pen.fillStyle = "#0c0f14c0";
    pen.beginPath();
    pen.roundRect(width - size - 11, 11, size, 0.75 * size, 10);
    pen.fill();
    const scale = this.#fit(pen, width - size - 5, 17, size - 12, 0.75 * size - 12);
    Object.assign(pen, { strokeStyle: "#66738a", lineWidth: 2 / scale });
    pen.stroke(this.middle);
    for (const car of cars) disc(pen, car.x_m, car.y_m, 3.5 / scale, car.colour ?? ACCENT);
  }

  // With no car to follow it shows the whole track. A beam is a pair of points.
  draw(cars, followed, time_s, beams = []) {
    const [pen, width, height] = blank(this.canvas);
    pen.save();
    const scale = followed ? this.#chase(pen, width, height, followed, time_s) : this.#fit(pen, 10, 60, width - 20, height - 120);
    Object.assign(pen, { fillStyle: TARMAC, strokeStyle: KERB, lineWidth: Math.max(0.35, 0.8 / scale) });
    pen.fill(this.edges);
    pen.stroke(this.edges);
    pen.setLineDash([4, 8]);
    Object.assign(pen, { strokeStyle: "#ffffff30", lineWidth: 0.25 });
    pen.stroke(this.middle);
    pen.setLineDash([]);
    stroke(pen, this.line, INK, Math.max(1, 2 / scale));
    for (const beam of beams) {
      stroke(pen, beam, "#fdd53f90", 1 / scale);
      disc(pen, ...beam[1], 2 / scale, "#fdd53f");
    }
    for (const car of cars) drawCar(pen, car, scale);
    pen.restore();
    if (followed) this.#drawMap(pen, width, cars);
  }
}
