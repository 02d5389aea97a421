import { ACCENT, BAD, blank, BLUE, disc, plot, write } from "./canvas.js";
import { Link } from "./link.js";
import { animate, onFile, show } from "./page.js";

const [GOLD, VETERAN, CHART_S, POINTER_MS, FLASH_S] = ["#fdd53f", "#ffffff", 60, 20, 0.25];
const [stage, chart, form] = ["#stage", "#chart", "#choices"].map((id) => document.querySelector(id));
let scene, view, pending, dragged = null, survival = [], flashes = [], counted = null;

function onView(next) {
  if (view && next.caught > view.caught) flashes.push({ place: next.enemy, at_ms: performance.now() });
  flashes = flashes.filter(({ at_ms }) => performance.now() - at_ms < 1000 * FLASH_S);
  view = next;
  survival = view.survival ?? survival;
  const now_ms = performance.now();
  if (counted && view.steps >= counted.steps && now_ms - counted.at_ms < 2000) return;
  if (counted?.steps <= view.steps) show({ rate: Math.round((1000 * (view.steps - counted.steps)) / (now_ms - counted.at_ms)) });
  counted = { steps: view.steps, at_ms: now_ms };
}

const link = new Link("peons", form, (next) => { scene = next; counted = null; }, onView, ["scenario", "enemy", "evolving", "speed"]);
document.querySelector("#save").onclick = () => link.ask({ save: true }, "Saving…");
onFile(document.querySelector("#load"), 150_000, (text) => link.ask({ load: text }, "Loading…"));

function placeOf(event) {
  const { left, bottom, width } = stage.getBoundingClientRect();
  return [event.clientX - left, bottom - event.clientY].map((at) => Math.min(Math.max(at / width, 0), 1));
}

function follow(event) {
  pending = dragged === null ? { pointer: placeOf(event) } : { mine: [dragged, ...placeOf(event)] };
}

stage.addEventListener("pointerdown", (event) => {
  if (!view) return;
  const [x, y] = placeOf(event);
  const mine = view.mines.findIndex((place) => Math.hypot(place[0] - x, place[1] - y) < 1.7 * scene.mine_radius);
  dragged = mine < 0 ? null : mine;
  stage.setPointerCapture(event.pointerId);
  follow(event);
});
stage.addEventListener("pointermove", follow);
stage.addEventListener("lostpointercapture", () => (dragged = null));
setInterval(() => {
  if (pending) link.send(pending);
  pending = null;
}, POINTER_MS);

function drawField() {
  const [pen, size] = blank(stage);
  const spot = ([x, y], radius, colour) => disc(pen, x * size, (1 - y) * size, radius * size, colour);
  spot([scene.base, scene.base], scene.base_radius, "#6cb6ff26");
  write(pen, "BASE", scene.base * size, (1 - scene.base + scene.base_radius) * size + 10, BLUE, "center");
  for (const mine of view.mines) {
    spot(mine, 1.5 * scene.mine_radius, "#fdd53f1c");
    spot(mine, scene.mine_radius, GOLD);
    spot(mine, 0.55 * scene.mine_radius, "#c99a12");
  }
  for (const { place, at_ms } of flashes) {
    const age = Math.min((performance.now() - at_ms) / 1000 / FLASH_S, 1);
    spot(place, scene.catch_radius * (1 + 0.7 * age), `rgb(255 107 122 / ${0.2 * (1 - age)})`);
  }
  spot(view.enemy, scene.catch_radius, "#ff6b7a50");
  spot(view.enemy, 0.45 * scene.catch_radius, BAD);
  // A peon that has paid for its birth is white.
  for (const [x, y, found] of view.peons) spot([x, y], 0.008, found >= 10 ? VETERAN : BLUE);
}

animate(() => {
  if (!view) return;
  drawField();
  const [now_s, rate] = survival.at(-1) ?? [0, null];
  const xs = [Math.max(now_s - CHART_S, 0), Math.max(now_s, CHART_S)];
  const points = survival.filter(([at_s]) => at_s >= xs[0]).map(([at_s, share]) => [at_s, 100 * share]);
  plot(chart, { xs, ys: [0, 100], unit: "by second", series: [{ points, colour: ACCENT, label: "Survival, %" }] });
  const { mines_found, caught, starved, steps } = view;
  show({ mines_found, caught, starved, steps, survival: rate === null ? "–" : `${Math.round(100 * rate)}%` });
});
