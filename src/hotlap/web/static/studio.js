import { startRating } from "./rating.js";
import { startWatching } from "./watching.js";

const ballot = document.querySelector(".ballot");
const watched = document.querySelector("[data-watch]");
if (ballot) startRating(ballot);
if (watched) startWatching(watched);
