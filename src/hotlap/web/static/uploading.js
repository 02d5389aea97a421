// Sending a circuit without leaving the page, so that after a refusal its file is still chosen.

import { ask, renew } from "./requests.js";

const PATIENCE_MS = 600_000;

export function startUploading(form) {
  const [answer, button, limitBytes] = [form.querySelector(".notice"), form.querySelector("button"), Number(form.dataset.upload)];

  function tell(message, isBusy) {
    Object.assign(answer, { textContent: message, hidden: false, className: `notice ${isBusy ? "busy" : "failed"}` });
    answer.scrollIntoView({ block: "nearest" });
    button.disabled = isBusy;
  }

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const [file] = form.elements.file.files;
    if (file.size > limitBytes) return tell(`${file.name} is larger than ${limitBytes / 1e6} MB.`, false);
    tell(`Reading and test-driving ${file.name}…`, true);
    try {
      const { id } = await ask(form.action, { method: "POST", body: new FormData(form) }, PATIENCE_MS);
      await renew();
      const card = document.getElementById(`circuit-${id}`);
      card?.classList.add("new");
      card?.scrollIntoView({ block: "nearest" });
    } catch (error) {
      tell(error.message, false);
    }
  });
}
