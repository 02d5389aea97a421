// The connection to a game on the server. It shows when it is lost, and finds the game again.

import { choicesOf, fillFromAddress, keepInAddress } from "./choices.js";
import { cover, show, showStage, tell } from "./page.js";

const [SILENCE_MS, ANSWER_MS] = [4000, 180_000];
const RETRY_MS = [300, 1000, 2000, 4000];
const GOODBYE = 1000;
const GIVEN_UP = 4000; // The server then keeps the game.

function save({ name, text }) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function linkTo({ run, replay }) {
  if (run) return { href: `/runs/${encodeURIComponent(run)}`, textContent: "Open the run" };
  return replay && { href: `/replay?file=${encodeURIComponent(replay)}`, textContent: "Watch it" };
}

export class Link {
  #socket; #game; #choices; #timer;
  #failures = 0;
  #asked = []; // Orders that wait for their answers. The first has been sent, if the line is up.
  #isUp = false;
  isStarting = false;
  isStale = false; // Whether the form has choices that only a new game can take.

  // `form` holds the game's choices, and starts a new one when it is sent. Those named in `live`
  // are also orders, which change the game as it runs.
  constructor(kind, form, onScene, onView, live = []) {
    Object.assign(this, { kind, form, onScene, onView, live });
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      if (this.isStale || !this.isStarting) this.start();
      showStage();
    });
    addEventListener("change", ({ target }) => target.form === form && this.#change(target));
    addEventListener("pagehide", () => this.#hangUp(GOODBYE));
    addEventListener("pageshow", (event) => event.persisted && this.start());
    fillFromAddress(form);
    this.start();
  }

  start() {
    this.#hangUp(GOODBYE);
    [this.#game, this.#asked, this.#choices, this.isStarting] = [null, [], choicesOf(this.form), true];
    this.#noteChoices();
    tell(null);
    cover("Starting… A server's first game compiles for up to a minute.", { busy: true });
    this.#connect();
  }

  // For an order of the moment, which is no use later.
  send(order) {
    if (this.#isUp) this.#socket.send(JSON.stringify(order));
  }

  // For an order that stops the game until it is answered. It outlasts a broken line.
  ask(order, message) {
    if (!this.#socket && !this.#timer) return tell("No game is running. Start one first.", { failed: true });
    if (this.#asked.some((each) => JSON.stringify(each.order) === JSON.stringify(order))) return;
    if (this.#asked.push({ order, message }) === 1) this.#askNext();
  }

  #askNext() {
    if (!this.#asked.length) return;
    tell(this.#asked[0].message, { busy: true });
    this.send(this.#asked[0].order);
    if (this.#isUp) this.#expect();
  }

  #change({ name, value }) {
    if (this.live.includes(name)) {
      this.#choices.set(name, value);
      this.send({ [name]: value });
    }
    this.#noteChoices();
  }

  #noteChoices() {
    keepInAddress(this.#choices);
    this.isStale = String(choicesOf(this.form)) !== String(this.#choices);
    this.form.querySelector("[data-stale]").hidden = !this.isStale;
  }

  #connect() {
    const query = new URLSearchParams(this.#choices);
    if (this.#game) query.set("game", this.#game);
    this.#socket = new WebSocket(`${location.origin.replace("http", "ws")}/live/${this.kind}?${query}`);
    this.#socket.onmessage = (event) => this.#hear(JSON.parse(event.data));
    this.#socket.onclose = () => this.#recover();
  }

  #hangUp(code) {
    clearTimeout(this.#timer);
    [this.#timer, this.#isUp] = [null, false];
    if (!this.#socket) return;
    const socket = this.#socket;
    this.#socket = socket.onmessage = socket.onclose = null;
    if (socket.readyState === WebSocket.CONNECTING) socket.onopen = () => socket.close(code);
    else socket.close(code);
  }

  #recover() {
    this.#hangUp(GIVEN_UP);
    cover("The connection is lost. Reconnecting…", { busy: true });
    this.#timer = setTimeout(() => this.#connect(), RETRY_MS[this.#failures++] ?? RETRY_MS.at(-1));
  }

  // Even a paused game sends views, so silence means a broken line.
  #expect() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#recover(), this.#asked.length ? ANSWER_MS : SILENCE_MS);
  }

  #resume({ scene, game, new: isNew }) {
    const isLost = this.#game && isNew;
    [this.#game, this.#failures, this.#isUp, this.isStarting] = [game, 0, true, false];
    cover(null);
    if (scene.track) show({ venue: `This is ${scene.track}, in ${scene.car}.` });
    this.onScene(scene);
    // Any of these may have been changed while the line was down, or lost with it.
    if (this.live.length) this.send(Object.fromEntries(this.live.map((name) => [name, this.#choices.get(name)])));
    if (isLost) {
      const wanted = this.#asked.length;
      this.#asked = this.#asked.filter(({ order }) => "load" in order);
      const failed = this.#asked.length < wanted;
      tell(`The server no longer had your game, so this is a new one.${failed ? " The old one may not have been kept." : ""}`, { failed });
    }
    this.#askNext();
  }

  #hear(message) {
    if (message.view) {
      this.onView(message.view);
    } else if (message.scene) {
      this.#resume(message);
    } else if (message.error) {
      this.#hangUp(GOODBYE);
      if (this.#asked.length) tell(null);
      [this.#asked, this.isStarting] = [[], false];
      cover(message.error, { retry: () => this.start() });
      return showStage();
    } else {
      this.#asked.shift();
      tell(message.refusal ?? message.notice, { failed: Boolean(message.refusal), link: linkTo(message) });
      if (message.file) save(message.file);
      this.#askNext();
    }
    this.#expect();
  }
}
