// Scoring cards by pointer or keyboard. A score shows at once, and is taken back if it is not saved.

import { ask, warn } from "./requests.js";

const KEYS = { like: { l: 5, d: 1, 5: 5, 1: 1 }, rank: { 1: 1, 2: 2, 3: 3, 4: 4, 5: 5 } };
const saved = new Map(); // Each card's score as the server has it.
let sent = Promise.resolve(); // Votes go in order, so that a change of mind wins.
let unsent = 0;

function show(card, score) {
  card.dataset.score = score;
  for (const button of card.querySelectorAll(".scores button")) {
    button.setAttribute("aria-pressed", button.value === score);
  }
  const rated = document.querySelectorAll('.ballot .card:not([data-score=""])');
  document.querySelector("[data-rated]").textContent = rated.length;
}

async function send(card, score) {
  try {
    const body = new URLSearchParams({ score });
    await ask(`/tracks/${card.dataset.track}/vote`, { method: "POST", body, keepalive: true });
    saved.set(card, score);
    card.classList.remove("unsaved");
    show(card, score);
    if (!document.querySelector(".unsaved")) warn("");
  } catch (error) {
    card.classList.add("unsaved");
    show(card, saved.get(card));
    warn(`A score was not saved. ${error.message}`);
  }
  unsent -= 1;
}

function rate(card, score) {
  show(card, score);
  unsent += 1;
  sent = sent.then(() => send(card, score));
}

function onKey(event, ballot, cards) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  const focused = document.activeElement.closest(".card");
  const card = focused ?? cards.find((each) => !each.dataset.score) ?? cards[0];
  const across = getComputedStyle(ballot).gridTemplateColumns.split(" ").length;
  const score = KEYS[ballot.dataset.scoring][key];
  const step = score ? 1 : { arrowright: 1, arrowleft: -1, arrowdown: across, arrowup: -across }[key];
  if (score) rate(card, String(score));
  if (step) {
    const next = (score || focused) && cards[cards.indexOf(card) + step];
    (next || card).focus({ preventScroll: true });
    (next || card).scrollIntoView({ block: "nearest" });
    event.preventDefault();
  }
  if (key === "e") document.querySelector("[data-evolve]")?.click();
  if (key === "m") focused?.querySelector("form").requestSubmit();
}

// Evolve must not overtake the votes that it is to count.
async function submitAfterVotes(event) {
  if (!unsent) return;
  event.preventDefault();
  await sent;
  if (!document.querySelector(".unsaved")) event.target.requestSubmit(event.submitter);
}

export function startRating(ballot) {
  const cards = [...ballot.querySelectorAll(".card")];
  for (const card of cards) saved.set(card, card.dataset.score);
  ballot.addEventListener("click", ({ target }) => {
    if (target.matches(".scores button")) rate(target.closest(".card"), target.value);
  });
  document.addEventListener("keydown", (event) => onKey(event, ballot, cards));
  document.addEventListener("submit", submitAfterVotes);
  addEventListener("beforeunload", (event) => unsent > 1 && event.preventDefault());
}
