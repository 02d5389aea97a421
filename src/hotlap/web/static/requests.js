// Asking the server, and telling the visitor when that fails.

const toast = document.querySelector(".toast");
const TIMEOUT_MS = 15000;
const UNREACHABLE = "The studio does not answer.";

export function warn(message) {
  toast.textContent = message;
  toast.hidden = !message;
}

export const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));

// Throws an error whose message is a sentence for the visitor.
export async function ask(url, options = {}, timeout_ms = TIMEOUT_MS) {
  const headers = { Accept: "application/json" };
  const signal = AbortSignal.timeout(timeout_ms);
  const response = await fetch(url, { ...options, headers, signal }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (!response?.ok) throw new Error(answer?.error ?? UNREACHABLE);
  return answer;
}
