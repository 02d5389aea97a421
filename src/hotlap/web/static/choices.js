// A game's form, and the page's address, which holds the choices that the game was started with.

export const choicesOf = (form) => new URLSearchParams(new FormData(form));

export function keepInAddress(choices) {
  history.replaceState(null, "", `?${choices}`);
}

// The forms ask the browser to restore nothing after Back, since it would do so too late.
export function fillFromAddress(form) {
  const given = new URLSearchParams(location.search);
  for (const control of form.elements) {
    const values = given.getAll(control.name);
    if (!values.length || ["hidden", "file"].includes(control.type)) continue;
    if (control.type === "checkbox") control.checked = values.includes(control.value);
    else if (control.type === "radio") control.checked ||= values[0] === control.value;
    else if (!control.options || [...control.options].some(({ value }) => value === values[0])) control.value = values[0];
  }
}
