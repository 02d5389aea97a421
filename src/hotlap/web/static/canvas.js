// Canvases that are sharp at any size, and charts on them.

const style = getComputedStyle(document.documentElement);
export const [INK, MUTED, LINE, ACCENT, GOOD, BAD] = ["ink", "muted", "line", "accent", "good", "bad"].map(
  (name) => style.getPropertyValue(`--${name}`),
);
export const BLUE = "#6cb6ff";

// A cleared context that draws in CSS pixels, and its size.
export function blank(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const pixels = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== pixels[0] || canvas.height !== pixels[1]) [canvas.width, canvas.height] = pixels;
  const pen = canvas.getContext("2d");
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: "11px system-ui, sans-serif", lineJoin: "round", textBaseline: "middle" });
  return [pen, width, height];
}

export function disc(pen, x, y, radius, colour) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fillStyle = colour;
  pen.fill();
}

export function stroke(pen, points, colour, width) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  Object.assign(pen, { strokeStyle: colour, lineWidth: width });
  pen.stroke();
}

export function write(pen, text, x, y, colour, align = "left") {
  Object.assign(pen, { fillStyle: colour, textAlign: align });
  pen.fillText(text, x, y);
}

function ticks([low, high], count) {
  const rough = (high - low) / count;
  const step = [1, 2, 5, 10].map((k) => k * 10 ** Math.floor(Math.log10(rough))).find((k) => k >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, k) => Number(((first + k) * step).toFixed(6)));
}

// Each series has `points`, a `colour`, and perhaps a `label` or `dots`. Points off the chart go to its edge.
export function plot(canvas, { xs, ys, unit, series, cursor }) {
  const [pen, width, height] = blank(canvas);
  const [left, right, top, bottom] = [32, width - 14, 24, height - 18];
  const share = (value, [low, high]) => Math.min(Math.max((value - low) / (high - low), 0), 1);
  const place = ([x, y]) => [left + (right - left) * share(x, xs), bottom + (top - bottom) * share(y, ys)];
  for (const y of ticks(ys, 4)) {
    stroke(pen, xs.map((x) => place([x, y])), LINE, 1);
    write(pen, y, left - 5, place([0, y])[1], MUTED, "right");
  }
  for (const x of ticks(xs, 5)) write(pen, x, place([x, 0])[0], height - 6, MUTED, "center");
  write(pen, unit, right, 7, MUTED, "right");
  let labelX = left;
  for (const { points, colour, label, dots } of series) {
    if (dots) for (const point of points) disc(pen, ...place(point), points.length > 100 ? 1.2 : 2.5, colour);
    else stroke(pen, points.map(place), colour, 1.8);
    if (label) write(pen, label, labelX, 7, colour);
    if (label) labelX += pen.measureText(label).width + 12;
  }
  if (cursor !== undefined) stroke(pen, ys.map((y) => place([cursor, y])), INK, 1);
}
