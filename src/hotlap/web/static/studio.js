import { startRating } from "./rating.js";
import { startUploading } from "./uploading.js";
import { startWatching } from "./watching.js";

const starts = { ".ballot": startRating, "[data-watch]": startWatching, "[data-upload]": startUploading };

function startAll() {
  for (const [selector, start] of Object.entries(starts)) {
    const element = document.querySelector(selector);
    if (element) start(element);
  }
}

startAll();
addEventListener("renewed", startAll);
// This word is for the page that followed the order, and not for a later load of it.
if (location.search === "?stale") history.replaceState(null, "", location.pathname);
