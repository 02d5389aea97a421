// Following a generation that is on order, and the votes on the shared one.

import { ask, renew, sleep, warn } from "./requests.js";

const PENDING_MS = 200;
const IDLE_MS = 1000;
const SLOW_MS = 3000;

function showVotes(votes) {
  document.querySelector("[data-votes]").textContent = votes;
  document.querySelector("progress").value = votes;
}

function showOrder(status, isSlow) {
  document.querySelector("[data-breeding]").hidden = !status.workers;
  document.querySelector("[data-unattended]").hidden = Boolean(status.workers);
  document.querySelector("[data-slow]").hidden = status.begun || !isSlow;
}

// A visitor who is rating is offered the new generation, not taken to it.
function offer(status) {
  const news = document.querySelector("[data-news]");
  const pending = status.workers ? "Breeding a new generation…" : "The new generation waits: no worker is running";
  news.textContent = { pending, failed: "Breeding failed; votes are kept" }[status.state] ?? "See the new generation";
  news.hidden = false;
  for (const stale of document.querySelectorAll(".tally, .notice")) stale.hidden = true;
}

export async function startWatching(bar) {
  const { watch, generation, state } = bar.dataset;
  const started = performance.now();
  for (;;) {
    const isSlow = performance.now() - started > SLOW_MS;
    await sleep(state === "pending" && !isSlow ? PENDING_MS : IDLE_MS);
    if (document.hidden) continue;
    try {
      const status = await ask(watch);
      warn("status", null);
      if (status.generation !== Number(generation) || status.state !== state) {
        if (!document.querySelector(".ballot")) return await renew();
        offer(status);
      } else if (state === "ready") {
        showVotes(status.votes);
      } else if (state === "pending") {
        showOrder(status, isSlow);
      }
    } catch (error) {
      if (error.isFinal) return warn("status", error.message);
      warn("status", `${error.message} Trying again…`);
    }
  }
}
