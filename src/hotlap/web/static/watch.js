import { ACCENT, BAD, blank, BLUE, disc, GOOD, INK, LINE, MUTED, plot, stroke, write } from "./canvas.js";
import { Link } from "./link.js";
import { animate, clock, show, showDashboard } from "./page.js";
import { glide, RoadView } from "./road.js";

const WHEELS = { trial: "a network on trial", known: "a tried network", recovery: "the recovery driver" };
const [MAX_CHASE_SPEED, MAX_DOTS] = [4, 1500];
const [stage, chart, diagram, form] = ["#stage", "#chart", "#network", "#choices"].map((id) => document.querySelector(id));
let scene, road, view, network, car, laps_s = [], best_s, isCharted = false;

function onScene(next) {
  [scene, road, view, laps_s, best_s, isCharted] = [next, new RoadView(stage, next.road), null, [], Infinity, false];
  form.elements.seed.placeholder = scene.seed;
}

function onView(next) {
  view = next;
  network = view.network ?? network;
  for (const lap_s of view.lap_times_s) {
    laps_s.push(lap_s);
    best_s = Math.min(best_s, lap_s);
    isCharted = false;
  }
}

const link = new Link("watch", form, onScene, onView, ["speed"]);
document.querySelector("#keep").onclick = () => link.ask({ keep: true }, "Choosing the champion…");
addEventListener("resize", () => (isCharted = false));

function beams() {
  return scene.beam_angles_deg.map((right_deg, k) => {
    const [turn_rad, reach_m] = [view.car.yaw_rad - (right_deg * Math.PI) / 180, Math.max(view.beams_m[k], 0)];
    return [[car.x_m, car.y_m], [view.car.x_m + reach_m * Math.cos(turn_rad), view.car.y_m + reach_m * Math.sin(turn_rad)]];
  });
}

function drawNetwork() {
  const [pen, width, height] = blank(diagram);
  const sensors = scene.inputs.length;
  const places = network.places.map(([x, y]) => [128 + x * (width - 188), (1 - y) * height]);
  const strongest = Math.max(...network.weights.flat().map(Math.abs), 1e-9);
  network.weights.forEach((row, neuron) => row.forEach((weight, source) => {
    pen.globalAlpha = (view.wheel === "recovery" ? 0.3 : 1) * (0.2 + 0.7 * Math.min(Math.abs(view.values[source]), 1));
    if (weight) stroke(pen, [places[source], places[sensors + neuron]], weight > 0 ? BLUE : BAD, 0.4 + (3 * Math.abs(weight)) / strongest);
  }));
  pen.globalAlpha = 1;
  places.forEach((place, node) => {
    disc(pen, ...place, 7, LINE);
    disc(pen, ...place, 1 + 6 * Math.min(Math.abs(view.values[node]), 1), INK);
  });
  scene.inputs.forEach((label, k) => write(pen, label, places[k][0] - 12, places[k][1], MUTED, "right"));
  scene.outputs.forEach((label, k) => write(pen, label, places[sensors + k][0] + 12, places[sensors + k][1], MUTED));
}

function drawChart() {
  const [stride, span] = [Math.ceil(laps_s.length / MAX_DOTS), Math.ceil(laps_s.length / 40)];
  const dots = laps_s.map((lap_s, k) => [k + 1, lap_s]).filter((_, k) => k % stride === 0);
  const means = [];
  for (let first = 0; first < laps_s.length; first += span) {
    const part = laps_s.slice(first, first + span);
    means.push([first + (part.length + 1) / 2, part.reduce((sum, each) => sum + each) / part.length]);
  }
  const xs = [0, Math.max(laps_s.length, 10)];
  const target_s = scene.target_lap;
  const shown_s = [...means.map(([, mean_s]) => mean_s), ...(laps_s.length ? [best_s] : [60, 200]), ...(target_s ? [target_s] : [])];
  const series = [{ points: dots, colour: "#6cb6ffa0", dots: true, label: "Lap time, s" }, { points: means, colour: ACCENT, label: "Mean" }];
  if (target_s) series.push({ points: xs.map((x) => [x, target_s]), colour: GOOD, label: "Target" });
  plot(chart, { xs, ys: [0.9 * Math.min(...shown_s), 1.1 * Math.max(...shown_s)], unit: "by lap", series });
  isCharted = true;
}

animate((time_s) => {
  if (!view) return;
  const speed = Number(form.elements.speed.value);
  car = speed > MAX_CHASE_SPEED ? view.car : glide(car, view.car, time_s);
  road.draw([car], speed > MAX_CHASE_SPEED ? null : car, time_s * Math.max(speed, 1), beams());
  drawNetwork();
  if (!isCharted) drawChart();
  showDashboard(car);
  const minutes = Math.floor(view.simulated_s / 60);
  show({
    lap: view.finished ? `${car.laps}, the last` : car.laps + 1,
    last: clock(car.last_lap_s),
    best: clock(Math.min(best_s, car.last_lap_s)),
    wheel: view.finished ? "nobody" : WHEELS[view.wheel],
    generation: view.generation,
    species: view.species,
    driven: minutes < 60 ? `${minutes} min` : `${(minutes / 60).toFixed(1)} h`,
  });
});
