// Getting scores to the server. Each is sent until it is confirmed, refused, or replaced by a later one.

import { ask, sleep, warn } from "./requests.js";

const RETRY_MS = [500, 1000, 2000, 4000];
const SLOW_MS = 2000;

export class Votes {
  #open = new Map(); // Each card's latest vote, until it is settled.
  #refusals = new Map();
  #ahead_s;
  #last_s = 0;

  // `onRefusal` is given a card whose score the server would not take.
  constructor(serverTime_s, onSaved, onRefusal) {
    Object.assign(this, { onSaved, onRefusal });
    this.#ahead_s = serverTime_s - Date.now() / 1000;
    addEventListener("beforeunload", (event) => this.#areInDoubt() && event.preventDefault());
  }

  get areOpen() {
    return this.#open.size > 0;
  }

  // Whether all were saved, once none is open.
  async settled() {
    const before = this.#refusals.size;
    while (this.areOpen) await sleep(20);
    return this.#refusals.size <= before;
  }

  cast(card, score) {
    // By the server's clock, so that a vote which is held up cannot replace a later one.
    this.#last_s = Math.max(Date.now() / 1000 + this.#ahead_s, this.#last_s + 0.001);
    const vote = { score, at: this.#last_s, since_ms: performance.now(), trouble: null };
    this.#open.set(card, vote);
    this.#refusals.delete(card);
    this.#deliver(card, vote);
  }

  // A request outlives its page, so only one that has failed or is slow is worth a question.
  #areInDoubt() {
    return [...this.#open.values()].some((vote) => vote.trouble || performance.now() - vote.since_ms > SLOW_MS);
  }

  async #deliver(card, vote) {
    const body = new URLSearchParams({ score: vote.score, at: vote.at });
    const request = { method: "POST", body, keepalive: true };
    for (let tries = 0; this.#open.get(card) === vote; tries++) {
      const error = await ask(`/tracks/${card.dataset.track}/vote`, request).then(() => null, (failure) => failure);
      if (!error) this.onSaved(card, vote);
      if (this.#open.get(card) !== vote) return;
      vote.trouble = error?.message;
      if (!error || error.isFinal) this.#open.delete(card);
      if (error?.isFinal) {
        this.#refusals.set(card, error.message);
        this.onRefusal(card);
      }
      card.classList.toggle("unsaved", Boolean(error));
      this.#report();
      if (this.#open.has(card)) await sleep(RETRY_MS[tries] ?? RETRY_MS.at(-1));
    }
  }

  #report() {
    const waiting = [...this.#open.values()].filter((vote) => vote.trouble);
    const [refusal] = this.#refusals.values();
    const scores = waiting.length > 1 ? `${waiting.length} scores are` : "A score is";
    if (waiting.length) warn("votes", `${scores} not confirmed yet. ${waiting[0].trouble} Trying again…`);
    else warn("votes", refusal && `A score was not saved. ${refusal}`);
  }
}
