// Asking the server, and telling the visitor when that fails.

const toast = document.querySelector(".toast");
const warnings = new Map(); // By who gave them, so that one that is over hides no other.
const TIMEOUT_MS = 15000;
const UNREACHABLE = "The studio does not answer.";

export function warn(source, message) {
  if (message) warnings.set(source, message);
  else warnings.delete(source);
  toast.textContent = warnings.get("votes") ?? [...warnings.values()][0] ?? "";
  toast.hidden = !warnings.size;
}

export const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));

// Throws an error whose message is a sentence for the visitor. It `isFinal` if the studio has
// refused for good. After any other, the request may or may not have been carried out.
export async function ask(url, options = {}, timeout_ms = TIMEOUT_MS) {
  const headers = { Accept: "application/json" };
  const signal = AbortSignal.timeout(timeout_ms);
  const response = await fetch(url, { ...options, headers, signal }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (response?.ok && (answer || response.status === 204)) return answer;
  const isFinal = response?.status >= 400 && response.status < 500 && ![408, 429].includes(response.status);
  const unexplained = isFinal ? "The studio has refused it. Load the page again." : UNREACHABLE;
  throw Object.assign(new Error(answer?.error ?? unexplained), { isFinal });
}

// Shows the page as it is now. Loading it again would cancel a link that the visitor has just followed.
export async function renew() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(() => null);
  const text = response?.ok && (await response.text().catch(() => null));
  if (!text) throw new Error(UNREACHABLE);
  document.querySelector("main").replaceWith(new DOMParser().parseFromString(text, "text/html").querySelector("main"));
  dispatchEvent(new Event("renewed"));
}
