import { ACCENT } from "./canvas.js";
import { Link } from "./link.js";
import { animate, clock, show, showDashboard, showStage } from "./page.js";
import { CAR_COLOURS, glide, RoadView } from "./road.js";

const KEYS = { ArrowUp: "up", KeyW: "up", ArrowDown: "down", KeyS: "down", ArrowLeft: "left", KeyA: "left", ArrowRight: "right", KeyD: "right" };
const [stage, form, keep, standings] = ["#stage", "#choices", "#keep", "tbody"].map((id) => document.querySelector(id));
const held = new Map(); // The action of each key or finger that is down.
let scene, road, view, cars = [], listed = "", isTabbing = false;

function onScene(next) {
  [scene, road, view, cars] = [next, new RoadView(stage, next.road), null, []];
  held.clear();
}

const link = new Link("race", form, onScene, (next) => (view = next));
form.addEventListener("submit", () => document.activeElement.blur());
addEventListener("pointerdown", () => (isTabbing = false));
// Whoever sets its skill or its number wants it in the race.
form.addEventListener("change", ({ target }) => {
  if (["skill", "aces"].includes(target.name)) form.querySelector("[name=opponent][value=ace]").checked = true;
});

function hold(source, action) {
  if (held.get(source) === action || link.isStarting) return;
  if (action) held.set(source, action);
  else held.delete(source);
  link.send({ keys: [...held.values()] });
}

function pause() {
  held.clear();
  link.send({ keys: [], pause: true });
}

addEventListener("keydown", (event) => {
  isTabbing ||= event.key === "Tab";
  // Someone who has reached a list by Tab needs its keys. For anyone else they drive.
  const isChoosing = isTabbing && event.target.matches("select, [type=number]");
  if (isChoosing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.code === "KeyR" && !event.repeat) link.send({ rescue: true });
  if (event.code === "KeyP") pause();
  if (!KEYS[event.code]) return;
  event.preventDefault();
  if (event.target.matches("select, [type=number]")) event.target.blur();
  if (!event.repeat) showStage();
  hold(event.code, KEYS[event.code]);
});
addEventListener("keyup", (event) => hold(event.code, undefined));
addEventListener("blur", pause);
for (const pad of document.querySelectorAll("[data-key]")) {
  pad.addEventListener("pointerdown", (event) => {
    pad.setPointerCapture(event.pointerId);
    hold(event.pointerId, pad.dataset.key);
  });
  pad.addEventListener("lostpointercapture", (event) => hold(event.pointerId, undefined));
  pad.addEventListener("contextmenu", (event) => event.preventDefault());
}
document.querySelector("#rescue").onclick = () => link.send({ rescue: true });
keep.onclick = () => link.ask({ keep: true }, "Saving…");

function progress(learning) {
  if (!learning) return "";
  const aim = learning.target_lap_s ? `, aiming for ${clock(learning.target_lap_s, 1)}` : "";
  return `Practises at ${clock(learning.leader_lap_s, 1)}${aim}. Generation ${learning.generation}.`;
}

function list() {
  const rows = cars.map((car, k) => [car.position, scene.names[k], clock(car.best_lap_s), clock(car.finish_s), progress(car.learning), car.colour]);
  if (listed === (listed = JSON.stringify(rows))) return;
  standings.replaceChildren();
  for (const [position, name, best, finish, note, colour] of rows.sort((a, b) => a[0] - b[0])) {
    const row = standings.insertRow();
    for (const text of [position, name, best, finish]) row.insertCell().textContent = text;
    row.cells[1].style.color = colour;
    row.cells[1].append(Object.assign(document.createElement("small"), { textContent: note }));
  }
}

function banner(own) {
  if (view.state === "over") return own.position === 1 ? "You win!" : `You finish in place ${own.position}`;
  if (view.state === "paused") return `Press ▲ to ${view.countdown_s ? "start" : "go on"}`;
  return view.countdown_s ? Math.ceil(view.countdown_s) : "";
}

animate((time_s) => {
  // Until the start there is nothing to lose, so the grid follows the form.
  if (link.isStale && !link.isStarting && !view?.begun && form.checkValidity()) link.start();
  if (!view) return;
  cars = view.cars.map((car, k) => ({ ...glide(cars[k], car, time_s), colour: k === view.cars.length - 1 ? ACCENT : CAR_COLOURS[k] }));
  const own = cars.at(-1);
  road.draw(cars, own, time_s);
  showDashboard(own);
  show({
    position: `${own.position}/${cars.length}`,
    lap: `${Math.min(own.laps + 1, scene.laps)}/${scene.laps}`,
    clock: clock(own.finish_s ?? own.lap_time_s, 1),
    banner: banner(own),
  });
  keep.hidden = view.state !== "over";
  list();
});
