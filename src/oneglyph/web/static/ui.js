// Small parts that every view uses. Text only ever becomes a text node.

export const $ = (selector, within = document) => within.querySelector(selector);
export const percent = (share) => `${Math.round(100 * share)}%`;
export const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const button = (text, action, properties = {}) =>
  element("button", { type: "button", onclick: guarded(action), ...properties }, text);

export const thumbnail = (src) => element("img", { className: "thumb", src, alt: "", loading: "lazy" });

// Errors stay until they are dismissed.
export function tell(text, { isError = false, undo = null } = {}) {
  for (const old of $("#messages").querySelectorAll(isError ? "div" : "div:not(.error)")) old.remove();
  const message = element("div", { className: isError ? "card error" : "card" }, element("span", {}, text));
  if (isError) message.role = "alert";
  if (undo) message.append(button("Undo", () => (message.remove(), undo())));
  message.append(button("×", () => message.remove(), { ariaLabel: "Dismiss" }));
  $("#messages").append(message);
  if (!isError) setTimeout(() => message.remove(), 8000);
}

export function tellErrors(errors) {
  const more = errors.length > 20 ? [`and ${errors.length - 20} more`] : [];
  if (errors.length) tell([...errors.slice(0, 20), ...more].join("\n"), { isError: true });
}

// An event handler that shows what goes wrong.
export const guarded = (action) => async (...values) => {
  try {
    await action(...values);
  } catch (error) {
    tell(error.message, { isError: true });
  }
};

let running = 0;

// Show progress while `work` runs. It gets a function that takes a text and a share done.
export async function working(text, work) {
  const report = (now, share) => {
    $("#work span").textContent = now;
    if (share === undefined) $("#work progress").removeAttribute("value");
    else $("#work progress").value = share;
  };
  report(text);
  running += 1;
  const showing = setTimeout(() => ($("#work").hidden = false), 200);
  try {
    return await work(report);
  } finally {
    clearTimeout(showing);
    if (--running === 0) $("#work").hidden = true;
  }
}

// With a `value`, asks for text. Gives null if the user cancels.
export function ask(question, confirmation, value) {
  const dialog = $("#question"), input = $("input", dialog);
  $("span", dialog).textContent = question;
  $(".primary", dialog).textContent = confirmation;
  input.hidden = input.disabled = value === undefined;
  input.value = value ?? "";
  dialog.returnValue = "";
  dialog.showModal();
  input.select();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue ? input.value : null);
  });
}
