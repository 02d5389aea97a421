// The connection to a game on the server. It shows when it is lost, and finds the game again.

import { cover, tell } from "./page.js";

const SILENCE_MS = 4000;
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
  #socket; #game; #query; #timer;
  #failures = 0;
  #isWaiting = false;

  // `form` holds the game's choices, and starts a new one when it is sent.
  constructor(kind, form, onScene, onView) {
    Object.assign(this, { kind, form, onScene, onView });
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.start();
    });
    addEventListener("pagehide", () => this.#hangUp(GOODBYE));
    addEventListener("pageshow", (event) => event.persisted && this.start());
    this.start();
  }

  start() {
    this.#hangUp(GOODBYE);
    this.#game = null;
    this.#query = new URLSearchParams(new FormData(this.form));
    tell(null);
    cover("Starting… A server's first game compiles for up to a minute.", { busy: true });
    this.#connect();
  }

  send(order) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(order));
  }

  // For an order that stops the game until it is answered.
  ask(order, message) {
    if (this.#isWaiting || this.#socket?.readyState !== WebSocket.OPEN) return;
    this.#isWaiting = true;
    tell(message, { busy: true });
    this.send(order);
  }

  #connect() {
    const query = new URLSearchParams(this.#query);
    if (this.#game) query.set("game", this.#game);
    this.#socket = new WebSocket(`${location.origin.replace("http", "ws")}/live/${this.kind}?${query}`);
    this.#socket.onmessage = (event) => this.#hear(JSON.parse(event.data));
    this.#socket.onclose = () => this.#recover();
  }

  #hangUp(code) {
    clearTimeout(this.#timer);
    if (this.#isWaiting) tell(null);
    this.#isWaiting = false;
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

  #hear(message) {
    // Even a paused game sends views, so silence means a broken line.
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#isWaiting || this.#recover(), SILENCE_MS);
    if (message.view) {
      this.onView(message.view);
    } else if (message.scene) {
      if (this.#game && message.new) tell("The server no longer had your game, so this is a new one.");
      this.#game = message.game;
      this.#failures = 0;
      cover(null);
      this.onScene(message.scene);
    } else if (message.error) {
      this.#hangUp(GOODBYE);
      cover(message.error, { retry: () => this.start() });
    } else {
      this.#isWaiting = false;
      tell(message.refusal ?? message.notice, { failed: Boolean(message.refusal), link: linkTo(message) });
      if (message.file) save(message.file);
    }
  }
}
