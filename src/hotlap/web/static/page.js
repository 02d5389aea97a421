// Small things that every game's page does.

const notice = document.querySelector("#notice");
const [answer, dismiss] = notice.children;
const curtain = document.querySelector(".curtain");
dismiss.onclick = () => tell(null);

export function show(values) {
  for (const [name, value] of Object.entries(values)) {
    const element = document.querySelector(`[data-show="${name}"]`);
    if (element.textContent !== String(value)) element.textContent = value;
  }
}

// Covers the stage, or with no message uncovers it.
export function cover(message, { busy = false, retry = null } = {}) {
  const [text, button] = curtain.children;
  curtain.hidden = !message;
  text.textContent = message ?? "";
  text.classList.toggle("busy", busy);
  button.hidden = !retry;
  button.onclick = retry;
}

export function tell(message, { failed = false, busy = false, link = null } = {}) {
  notice.hidden = !message;
  answer.textContent = message ?? "";
  notice.classList.toggle("failed", failed);
  answer.classList.toggle("busy", busy);
  if (link) answer.append(" ", Object.assign(document.createElement("a"), link));
}

// On a small screen the controls are far below it.
export function showStage() {
  curtain.parentElement.scrollIntoView({ block: "nearest" });
}

export function clock(time_s, decimals = 2) {
  if (!time_s) return "–";
  const rounded = Number(time_s.toFixed(decimals));
  return `${Math.floor(rounded / 60)}:${(rounded % 60).toFixed(decimals).padStart(3 + decimals, "0")}`;
}

export function showDashboard(car) {
  show({ speed: Math.round(Math.abs(car.speed_x_m_s) * 3.6) });
  document.querySelector("#throttle").value = car.throttle;
  document.querySelector("#brake").value = car.brake;
  const wheel = document.querySelector("#steer");
  wheel.setAttribute("aria-valuenow", car.steer);
  // At speed a little lock is a lot.
  wheel.style.setProperty("--right", (1 - Math.sign(car.steer) * Math.sqrt(Math.abs(car.steer))) / 2);
}

// Calls `draw` for each frame of the display, with the seconds since the last.
export function animate(draw) {
  let last_ms = performance.now();
  requestAnimationFrame(function frame(now_ms) {
    requestAnimationFrame(frame);
    draw(Math.min(Math.max(now_ms - last_ms, 0) / 1000, 0.25));
    last_ms = now_ms;
  });
}

export function onFile(input, limitBytes, use) {
  input.addEventListener("change", async () => {
    const [file] = input.files;
    if (file?.size > limitBytes) tell(`${file.name} is larger than ${limitBytes / 1e6} MB.`, { failed: true });
    else if (file) use(await file.text(), file.name);
    input.value = "";
  });
}
