import { ACCENT, BAD, BLUE, GOOD, MUTED, plot } from "./canvas.js";
import { animate, clock, cover, onFile, show, showDashboard, showStage, tell } from "./page.js";
import { ask } from "./requests.js";
import { CAR_COLOURS, RoadView } from "./road.js";
import { carAt, centreLine, lapsOf, likeLap, parseReplay } from "./traces.js";

const [LIMIT_BYTES, PATIENCE_MS, MAX_GHOSTS] = [200e6, 300_000, 500];
const PLAYER = "You"; // The name of the person's car in a live race.
const element = (id) => document.getElementById(id);
const [stage, scrubber, play, races, followed, lapList, ghostList] = ["stage", "scrubber", "play", "race", "car", "lap", "ghost"].map(element);
let replay, race, road, laps, main, ghost, ghosts = [], time_s = 0, isPlaying = false;

const lapLabel = (lap) => `lap ${lap.number}, ${lap.time_s ? clock(lap.time_s) : "unfinished"}`;
const fill = (list, labels) => list.replaceChildren(...labels.map((label, k) => new Option(label, k)));

function setPlaying(wanted) {
  if (wanted && race && time_s >= race.time_s.at(-1)) time_s = 0;
  isPlaying = wanted;
  play.textContent = wanted ? "Pause" : "Play";
}

function chooseGhost(index) {
  ghost = ghosts[index];
  ghostList.value = ghost ? index : "";
}

// Offers the cars of some races as ghosts, and their whole laps. Returns the index of the best car.
function addGhosts(someRaces, engine) {
  const best_s = (own) => Math.min(...own.map((lap) => lap.time_s ?? 1e9));
  const cars = someRaces.flatMap((each) => each.cars.map((car) => lapsOf(each, car))).sort((a, b) => best_s(a) - best_s(b));
  const whole = cars.flat().filter((lap) => lap.time_s).sort((a, b) => a.time_s - b.time_s);
  const [first, named] = [ghosts.length, (lap, which) => `${lap.car.driver} on ${engine}, ${which}`];
  ghosts.push(...cars.slice(0, MAX_GHOSTS).map((own) => ({ laps: own, label: named(own[0], "lap for lap") })));
  ghosts.push(...whole.slice(0, MAX_GHOSTS).map((lap) => ({ laps: [lap], label: named(lap, lapLabel(lap)) })));
  fill(element("ghost-laps"), ghosts.map(({ label }) => label));
  return first;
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
  followed.value = main = Math.max(race.cars.findIndex((car) => car.driver === PLAYER), 0);
  chooseCar();
  addGhosts([race], replay.engine);
  chooseGhost(null);
  show({ about: `on ${race.track}, engine ${replay.engine}` });
}

function measured(loaded) {
  const centres = new Map(Object.entries(loaded.roads).map(([track, edges]) => [track, centreLine(edges)]));
  for (const each of loaded.races) {
    each.centre = centres.get(each.track);
    each.length_m = each.centre.at(-1)[2];
  }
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
  chooseGhost(addGhosts(same, loaded.engine));
}

function openFile(text, name) {
  open(parseReplay(text, name));
  // The address, like the heading, would still name what the server had sent.
  history.replaceState(null, "", location.pathname);
  element("source").textContent = name;
  element("player").dataset.address = "";
}

async function attempt(message, work) {
  tell(message, { busy: true });
  try {
    await work();
    tell(null);
    showStage();
  } catch (error) {
    chooseGhost(ghosts.indexOf(ghost));
    tell(error.message, { failed: true });
  }
}

async function start(address) {
  if (!address) return cover("Open a file from hotlap drive or hotlap race with --replay.");
  cover("Loading, or driving it…", { busy: true });
  const onFailure = (error) => cover(error.message, { retry: () => start(address) });
  const next = await ask(address, {}, PATIENCE_MS).then((loaded) => () => open(loaded), (error) => () => onFailure(error));
  // A file may have been opened meanwhile.
  if (element("player").dataset.address) next();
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
onFile(element("open"), LIMIT_BYTES, (text, name) => attempt("Opening…", () => openFile(text, name)));
onFile(element("open-ghost"), LIMIT_BYTES, (text, name) => attempt("Opening…", () => openGhost(parseReplay(text, name))));

function drawCharts(lap, rival, cursor) {
  const speeds = (each) => each.points((car, k) => 3.6 * car.speed_x_m_s[k]);
  const series = [{ points: speeds(lap), colour: ACCENT, label: "Speed, km/h" }];
  if (rival) series.push({ points: speeds(rival), colour: MUTED, label: "Ghost" });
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
  // A car keeps its colour whichever is followed, as in the live race.
  const colourOf = (k) => (k === main ? ACCENT : CAR_COLOURS[(k - (k > main)) % CAR_COLOURS.length]);
  const cars = race.cars.map((car, k) => ({ ...carAt(race, car, time_s), colour: colourOf(k) }));
  const own = cars[followed.value];
  const lap = laps.findLast(({ start_s }) => start_s <= time_s) ?? laps[0];
  const rival = ghost && likeLap(ghost.laps, lap);
  // After the flag, the clock and the gap stand at those of the last lap.
  const [lap_s, station_m] = [Math.min(time_s - lap.start_s, lap.time_s ?? Infinity), own.distance_m - lap.line_m];
  if (rival) cars.unshift({ ...carAt(rival.race, rival.car, Math.min(rival.start_s + lap_s, rival.end_s)), colour: "#fff", isGhost: true });
  road.draw(cars, own, frame_s * (speed || 4));
  drawCharts(lap, rival, station_m);
  showDashboard(own);
  const gap_s = rival ? lap.gapTo(rival, station_m, lap_s) : null;
  const gap = gap_s === null ? "–" : `${gap_s < -0.005 ? "−" : "+"}${Math.abs(gap_s).toFixed(2)} s`;
  show({ lap: lap_s === lap.time_s ? `${lap.number}, finished` : lap.number, clock: clock(lap_s, 1), gap });
  scrubber.value = time_s;
  if (document.activeElement !== lapList) lapList.value = lap.number - 1;
});

start(element("player").dataset.address);
