// Scoring cards by pointer or keyboard. A score shows at once, and is taken back if it is refused.

import { Votes } from "./votes.js";

const KEYS = { like: { l: 5, d: 1, 5: 5, 1: 1 }, rank: { 1: 1, 2: 2, 3: 3, 4: 4, 5: 5 } };
const saved = new Map(); // Each card's vote as the server has it.
let ballot, cards, votes, heldBack;

const isUnrated = (card) => !card.dataset.score;

function show(card, score) {
  card.dataset.score = score;
  for (const button of card.querySelectorAll(".scores button")) {
    button.setAttribute("aria-pressed", button.value === score);
  }
  const count = document.querySelector("[data-rated]");
  if (count) count.textContent = cards.length - cards.filter(isUnrated).length;
}

// The keys then go to `next`, or to a card with no score, or to none: never to this one again.
function rate(card, score, next) {
  show(card, score);
  votes.cast(card, score);
  next ??= cards.slice(cards.indexOf(card)).find(isUnrated) ?? cards.find(isUnrated);
  if (next) next.focus({ preventScroll: true });
  else document.activeElement.blur();
  return next;
}

// Where a keyboard gives no Latin letter or digit, the key's place counts.
function keyOf({ key, code }) {
  return (/^(\w|Arrow\w+)$/.test(key) ? key : code.replace(/^(Key|Digit)/, "")).toLowerCase();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  const key = keyOf(event);
  const focused = document.activeElement.closest("[data-scoring]");
  const card = focused ?? (cards.length > 1 ? cards.find(isUnrated) : cards[0]);
  const across = getComputedStyle(ballot).gridTemplateColumns.split(" ").length;
  const step = cards.length > 1 && { arrowright: 1, arrowleft: -1, arrowdown: across, arrowup: -across }[key];
  const score = card && KEYS[card.dataset.scoring][key];
  let next;
  if (step) {
    next = (focused && cards[cards.indexOf(card) + step]) ?? card ?? cards[0];
    next.focus({ preventScroll: true });
  }
  if (step || score) event.preventDefault();
  if (!event.repeat) {
    if (score) next = rate(card, String(score), cards[cards.indexOf(card) + 1]);
    if (key === "e") document.querySelector("[data-evolve]")?.click();
    if (key === "m") focused?.querySelector("form")?.requestSubmit();
  }
  next?.scrollIntoView({ block: "nearest" });
}

// Evolve must not overtake the votes that it is to count.
async function submitAfterVotes(event) {
  if (!votes.areOpen || event.target.method !== "post") return;
  event.preventDefault();
  heldBack = event;
  const areSaved = await votes.settled();
  if (areSaved && heldBack === event) event.target.requestSubmit(event.submitter);
}

export function startRating(section) {
  [ballot, cards] = [section, [...section.querySelectorAll("[data-scoring]")]];
  for (const card of cards) saved.set(card, { score: card.dataset.score, at: 0 });
  const onSaved = (card, vote) => vote.at > saved.get(card).at && saved.set(card, vote);
  votes = new Votes(Number(ballot.dataset.now), onSaved, (card) => show(card, saved.get(card).score));
  ballot.addEventListener("click", ({ target }) => {
    if (target.matches(".scores button")) rate(target.closest("[data-scoring]"), target.value);
  });
  document.addEventListener("keydown", onKey);
  document.addEventListener("submit", submitAfterVotes);
}
