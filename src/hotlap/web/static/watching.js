// Following a generation that is on order, and the votes on the shared one.

import { ask, sleep, warn } from "./requests.js";

const PENDING_MS = 200;
const IDLE_MS = 1000;
const SLOW_MS = 3000;

function showVotes(votes) {
  document.querySelector("[data-votes]").textContent = votes;
  document.querySelector("progress").value = votes;
}

// A visitor who is rating is offered the new generation, not taken to it.
function offer(status) {
  const news = document.querySelector("[data-news]");
  const label = { pending: "Breeding a new generation…", failed: "Breeding failed; votes are kept" };
  news.textContent = label[status.state] ?? "See the new generation";
  news.hidden = false;
  for (const stale of document.querySelectorAll(".tally, .notice")) stale.hidden = true;
}

export async function startWatching(bar) {
  const { watch, generation, state } = bar.dataset;
  const started = performance.now();
  let wasLost = false;
  for (;;) {
    const isSlow = performance.now() - started > SLOW_MS;
    await sleep(state === "pending" && !isSlow ? PENDING_MS : IDLE_MS);
    if (document.hidden) continue;
    try {
      const status = await ask(watch);
      if (wasLost) warn("");
      wasLost = false;
      if (status.generation !== Number(generation) || status.state !== state) {
        if (!document.querySelector(".ballot")) return location.reload();
        offer(status);
      } else if (state === "ready") {
        showVotes(status.votes);
      } else if (state === "pending") {
        document.querySelector("[data-slow]").hidden = status.begun || !isSlow;
      }
    } catch (error) {
      wasLost = true;
      warn(`${error.message} Trying again…`);
    }
  }
}
