import { ACCENT, BAD, BLUE, GOOD, MUTED, plot } from "./canvas.js";
import { animate, clock, cover, onFile, show, showDashboard, tell } from "./page.js";
import { ask } from "./requests.js";
import { CAR_COLOURS, RoadView } from "./road.js";
import { carAt, lapsOf, parseReplay, roadLength } from "./traces.js";

const [LIMIT_BYTES, PATIENCE_MS, MAX_GHOSTS] = [200e6, 300_000, 500];
const element = (id) => document.getElementById(id);
const [stage, scrubber, play, races, followed, lapList, ghostList] = ["stage", "scrubber", "play", "race", "car", "lap", "ghost"].map(element);
let replay, race, road, laps, ghost, ghosts = [], time_s = 0, isPlaying = false;

const lapLabel = (lap) => `lap ${lap.number}, ${lap.time_s ? clock(lap.time_s) : "unfinished"}`;
const fill = (list, labels) => list.replaceChildren(...labels.map((label, k) => new Option(label, k)));

function setPlaying(wanted) {
  if (wanted && race && time_s >= race.time_s.at(-1)) time_s = 0;
  isPlaying = wanted;
  play.textContent = wanted ? "Pause" : "Play";
}

function chooseGhost(index) {
  ghost = ghosts[index]?.lap;
  ghostList.value = ghost ? index : "";
}

// Offers the whole laps of some races as ghosts, and returns the index of the best.
function addGhosts(someRaces, engine) {
  const found = someRaces.flatMap((each) => each.cars.flatMap((car) => lapsOf(each, car)));
  const whole = found.filter((lap) => lap.time_s).sort((a, b) => a.time_s - b.time_s).slice(0, MAX_GHOSTS);
  const best = whole.length ? ghosts.length : null;
  ghosts.push(...whole.map((lap) => ({ lap, label: `${lap.car.driver} on ${engine}, ${lapLabel(lap)}` })));
  fill(element("ghost-laps"), ghosts.map(({ label }) => label));
  return best;
}

function chooseCar() {
  laps = lapsOf(race, race.cars[followed.value]);
  fill(lapList, laps.map(lapLabel));
}

function chooseRace() {
  race = replay.races[races.value];
  road = new RoadView(stage, replay.roads[race.track]);
  [ghosts, time_s, scrubber.max] = [[], 0, race.time_s.at(-1)];
  fill(followed, race.cars.map((car) => car.driver));
  chooseCar();
  addGhosts([race], replay.engine);
  chooseGhost(null);
  show({ about: `on ${race.track}, engine ${replay.engine}` });
}

function measured(loaded) {
  const lengths_m = new Map(Object.entries(loaded.roads).map(([track, edges]) => [track, roadLength(edges)]));
  for (const each of loaded.races) each.length_m = lengths_m.get(each.track);
  return loaded;
}

function open(loaded) {
  replay = measured(loaded);
  fill(races, replay.races.map((each, k) => `${k + 1}: ${each.track}`));
  races.parentElement.hidden = replay.races.length < 2;
  chooseRace();
  cover(null);
  setPlaying(true);
}

function openGhost(loaded) {
  const same = measured(loaded).races.filter((each) => each.track === race?.track && Math.abs(each.length_m - race.length_m) < 1);
  if (!same.length) throw new Error("A ghost must be from the track that is shown.");
  const best = addGhosts(same, loaded.engine);
  if (best === null) throw new Error("That car finished no lap, so it has no ghost.");
  chooseGhost(best);
}

async function attempt(message, work) {
  tell(message, { busy: true });
  try {
    await work();
    tell(null);
  } catch (error) {
    chooseGhost(ghosts.findIndex(({ lap }) => lap === ghost));
    tell(error.message, { failed: true });
  }
}

async function start(address) {
  if (!address) return cover("Open a file from hotlap drive or hotlap race with --replay.");
  cover("Loading, or driving it…", { busy: true });
  await ask(address, {}, PATIENCE_MS).then(open, (error) => cover(error.message, { retry: () => start(address) }));
}

races.onchange = chooseRace;
followed.onchange = chooseCar;
lapList.onchange = () => (time_s = laps[lapList.value].start_s);
ghostList.onchange = ({ target: { value } }) => {
  if (value.startsWith("/")) attempt("Loading the ghost…", async () => openGhost(await ask(value, {}, PATIENCE_MS)));
  else chooseGhost(value);
};
play.onclick = () => setPlaying(!isPlaying);
scrubber.oninput = () => {
  setPlaying(false);
  time_s = Number(scrubber.value);
};
onFile(element("open"), LIMIT_BYTES, (text, name) => attempt("Opening…", () => open(parseReplay(text, name))));
onFile(element("open-ghost"), LIMIT_BYTES, (text, name) => attempt("Opening…", () => openGhost(parseReplay(text, name))));

function drawCharts(lap, cursor) {
  const speeds = (each) => each.points((car, k) => 3.6 * car.speed_x_m_s[k]);
  const series = [{ points: speeds(lap), colour: ACCENT, label: "Speed, km/h" }];
  if (ghost) series.push({ points: speeds(ghost), colour: MUTED, label: "Ghost" });
  const top_kmh = series.flatMap(({ points }) => points).reduce((most, [, kmh]) => Math.max(most, kmh), 50);
  const common = { xs: [0, race.length_m], unit: "by metre", cursor };
  plot(element("speeds"), { ...common, ys: [0, 1.05 * top_kmh], series });
  const controls = [["throttle", 1, GOOD, "Throttle"], ["brake", -1, BAD, "Brake"], ["steer", 1, BLUE, "Steering left"]];
  const lines = controls.map(([key, sign, colour, label]) => ({ points: lap.points((car, k) => sign * car[key][k]), colour, label }));
  plot(element("controls"), { ...common, ys: [-1, 1], series: lines });
}

animate((frame_s) => {
  if (!race) return;
  const speed = isPlaying ? Number(document.querySelector("[name=speed]:checked").value) : 0;
  time_s = Math.min(time_s + frame_s * speed, race.time_s.at(-1));
  if (isPlaying && time_s >= race.time_s.at(-1)) setPlaying(false);
  const cars = race.cars.map((car, k) => ({ ...carAt(race, car, time_s), colour: CAR_COLOURS[k % CAR_COLOURS.length] }));
  const own = Object.assign(cars[followed.value], { colour: ACCENT });
  const lap = laps.findLast(({ start_s }) => start_s <= time_s) ?? laps[0];
  const [lap_s, station_m] = [time_s - lap.start_s, own.distance_m - lap.line_m];
  if (ghost) cars.unshift({ ...carAt(ghost.race, ghost.car, Math.min(ghost.start_s + lap_s, ghost.end_s)), colour: "#fff", isGhost: true });
  road.draw(cars, own, frame_s * (speed || 4));
  drawCharts(lap, station_m);
  showDashboard(own);
  const gap_s = ghost && lap_s - ghost.timeAt(station_m, lap_s);
  show({ lap: lap.number, clock: clock(lap_s, 1), gap: ghost ? `${gap_s < -0.005 ? "−" : "+"}${Math.abs(gap_s).toFixed(2)} s` : "–" });
  scrubber.value = time_s;
  if (document.activeElement !== lapList) lapList.value = lap.number - 1;
});

start(element("player").dataset.address);
